"""The report of `evaluate`."""

from pathlib import Path

import pandas as pd
from matplotlib.figure import Figure

from calibration.report.methods import methods_paragraph
from calibration.report.page import GREY, WIDTH_INCHES, Bars, Headline, Section, figure_style, write_page
from calibration.validation.accuracy import CHANCE
from calibration.validation.evaluation import Evaluation

MEANINGS = {
    "unseen": "classes that were never trained on, ranked among each other",
    "seen": "a left-out block, ranked among the trained classes",
    "paper": "the published decoder, leaving one class out and ranking it among all",
}
MOST_ATTRIBUTES = 20


def write_evaluation_report(evaluation: Evaluation, title: str, path: Path) -> None:
    details, headline = evaluation.details(), evaluation.headline
    sections = [_accuracy(evaluation)]
    if evaluation.warnings:
        sections.append(Section("Drift could explain this result", evaluation.warnings, warning=True))
    classes = details["classes"].query("measure == @headline").set_index("class")
    text = f"The {headline} rank accuracy of each class; the line is chance."
    sections.append(Section("Accuracy per class", [text, Bars(classes["rank_accuracy"], mark=CHANCE)]))
    if "attributes" in details:
        sections.append(_attributes(details["attributes"].set_index("attribute")["r"]))
    with figure_style():
        if evaluation.learning is not None:
            text = (
                f"The {headline} accuracy on the same test trials after training on fewer, and its interval. "
                "If it is still rising at the right, more data should help."
            )
            sections.append(Section("Learning curve", [text, _learning_curve(evaluation.learning)]))
        choices = pd.DataFrame(evaluation.choices(), columns=["decoder", "folds"])
        sections.append(Section("What the folds chose", [choices]))
        if notes := evaluation.problem.trials.notes:
            sections.append(Section("Notes on the data", notes))
        write_page(path, title, [*sections, Section("Methods", [methods_paragraph(evaluation)])])


def _accuracy(evaluation: Evaluation) -> Section:
    cards = [
        (
            f"{name.capitalize()}: {MEANINGS[name]}",
            f"{accuracy.rank_accuracy:.1f}",
            "95% interval {:.1f}–{:.1f} · {} candidates".format(*accuracy.interval, accuracy.candidates),
        )
        for name, accuracy in evaluation.accuracies.items()
    ]
    scale = "Rank accuracy is 100 when the true class always comes first, and 50 by chance."
    return Section("Accuracy", [Headline(cards), scale, evaluation.display_table(), *evaluation.remarks()])


def _attributes(r: pd.Series) -> Section:
    best = r.head(MOST_ATTRIBUTES)
    text = (
        f"The correlation between predicted and true values across unseen classes, for the best "
        f"{len(best)} of {len(r)} attributes (median {r.median():.2f}). The best of many is optimistic."
    )
    return Section("Best-decoded attributes", [text, Bars(best, top=1, decimals=2)])


def _learning_curve(points: pd.DataFrame) -> Figure:
    figure = Figure(figsize=(WIDTH_INCHES, 3))
    axes, trials = figure.subplots(), points["training_trials"]
    axes.fill_between(trials, points["interval_low"], points["interval_high"], alpha=0.15, lw=0)
    axes.plot(trials, points["rank_accuracy"], marker="o")
    axes.axhline(CHANCE, color=GREY, lw=0.8, ls="--", label="chance")
    axes.set(xlabel="Training trials", ylabel="Rank accuracy", xticks=trials, xlim=(0, None))
    axes.set_ylim(min(points["interval_low"].min(), CHANCE) - 5, 101)
    axes.legend(loc="upper left")
    return figure
