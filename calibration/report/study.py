"""The report of `compare`: the paper's figures, for the user's own data."""

from itertools import cycle
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from matplotlib import colormaps
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from bci_zs.errors import listing
from bci_zs.models.selectors import SELECTORS
from calibration.report.page import COLOURS, GREY, WIDTH_INCHES, Section, figure_style, write_page
from calibration.report.places import place_parts
from calibration.study.comparison import Study
from calibration.study.sweep import PENALTIES, Sweep
from calibration.validation.accuracy import CHANCE

COLOUR = dict(zip(SELECTORS, cycle(COLOURS)))
MARKER = dict(zip(SELECTORS, cycle("os*D^vP")))
ACCURACY = "Rank accuracy"


def write_study_report(study: Study, path: Path) -> None:
    with figure_style():
        write_page(path, "Feature selectors compared", _overview(study) + _participants(study))


def _overview(study: Study) -> list[Section]:
    peaks = study.peaks()
    ranked = "the mean of its trials" if study.average else "each of its trials"
    method = (
        "Each class is left out in turn and ranked among all classes; chance is 50. Decoding ranks "
        f"{ranked}. Encoding ranks its predicted pattern against every class's observed mean, so the two "
        "directions are not comparable with each other. The method is that of Caceres et al. (2017)."
    )
    caution = (
        "A peak is the best of up to 2,500 settings, picked on the test folds. Use peaks to compare "
        "selectors, and bci-zs evaluate for an accuracy to report."
    )
    over = [f"Values are means over {listing(study.comparable)}."] if len(study.participants) > 1 else []
    return [
        Section("Data", [method, study.sizes(), *study.notes()]),
        Section("Peaks", [caution, *over, study.display_table(study.comparable)]),
        Section(
            "Accuracy against feature count",
            [
                "At the penalty that gives each participant's peak. A mark shows the top of a curve.",
                _mean_curves(study),
            ],
        ),
        Section("Peak accuracy", [_bars(peaks, "peak", "Peak rank accuracy", CHANCE)]),
        Section("Features needed to reach the peak", [_bars(peaks, "features", "Features", 0)]),
        Section(
            "Accuracy against size",
            [
                "Up and to the left is better. Large marks are means, and faint ones single participants.",
                _trade_off(peaks[peaks["data"].isin(study.comparable)]),
            ],
        ),
    ]


def _participants(study: Study) -> list[Section]:
    return [
        Section(
            one.name,
            [
                *([study.display_table([one.name])] if len(study.participants) > 1 else []),
                "Accuracy against feature count, for every penalty.",
                _every_penalty(study.sweeps[one.name]),
                *place_parts(one, study.selected(one)),
            ],
        )
        for one in study.participants
    ]


def _mean_curves(study: Study) -> Figure:
    figure, panels = _two_directions()
    for direction, axes in panels.items():
        for selector in study.sweeps[study.comparable[0]]:
            grids = [study.sweeps[name][selector].accuracy[direction] for name in study.comparable]
            counts = np.arange(max(grid.shape[1] for grid in grids))
            at_best_penalty = [grid[grid.max(axis=1).argmax()].take(counts, mode="clip") for grid in grids]
            curve = np.mean(at_best_penalty, axis=0)
            axes.plot(counts + 1, curve, lw=1.3, markevery=[int(curve.argmax())], **_look(selector))
        _mark_chance(axes)
        axes.set(xlabel="Features", xlim=(0, None))
    return _finish(figure, ACCURACY)


def _bars(peaks: pd.DataFrame, column: str, label: str, base: float) -> Figure:
    """Grouped by participant. Lollipops rather than bars, so that a shape backs up each colour."""
    names, selectors = pd.Index(peaks["data"].unique()), list(peaks["selector"].unique())
    figure, panels = _two_directions(stacked=len(names) > 3)
    for direction, axes in panels.items():
        for selector, rows in peaks[peaks["direction"] == direction].groupby("selector", sort=False):
            offset = selectors.index(selector) - (len(selectors) - 1) / 2
            x = names.get_indexer(pd.Index(rows["data"])) + 0.14 * offset
            look = _look(str(selector))
            axes.vlines(x, base, rows[column], color=look["color"], lw=2)
            axes.plot(x, rows[column], ls="", **look)
        crowded = len(names) * names.str.len().max() > (110 if len(names) > 3 else 50)
        axes.set_xticks(range(len(names)), names, rotation=25 * crowded, ha="right" if crowded else "center")
        axes.set_xlim(-0.5, len(names) - 0.5)
        axes.axhline(base, color=GREY, lw=0.8)
        axes.grid(False, axis="x")
    return _finish(figure, label)


def _trade_off(peaks: pd.DataFrame) -> Figure:
    figure, panels = _two_directions()
    for direction, axes in panels.items():
        for selector, rows in peaks[peaks["direction"] == direction].groupby("selector", sort=False):
            look = _look(str(selector))
            faint: dict[str, Any] = look | {"label": None}
            axes.plot(rows["features"], rows["peak"], ls="", alpha=0.3, **faint)
            axes.plot(rows["features"].mean(), rows["peak"].mean(), ls="", **look | {"ms": 1.5 * look["ms"]})
        _mark_chance(axes)
        axes.margins(y=0.1)
        axes.set(xlabel="Features at the peak", xlim=(0, 1.08 * peaks["features"].max()))
    return _finish(figure, "Peak rank accuracy")


def _every_penalty(sweeps: dict[str, Sweep]) -> Figure:
    figure = Figure(figsize=(min(WIDTH_INCHES, 3.5 + 2 * len(sweeps)), 4.4))
    grid = figure.subplots(2, len(sweeps), sharey=True, sharex="col", squeeze=False)
    for row, (direction, penalties) in zip(grid, PENALTIES.items(), strict=True):
        for axes, swept in zip(row, sweeps.values(), strict=True):
            axes.set_prop_cycle(color=colormaps["viridis"](np.linspace(0.85, 0, len(penalties))))
            curves = swept.accuracy[direction].T
            axes.plot(
                np.arange(len(curves)) + 1,
                curves,
                lw=0.9,
                label=[f"{value:.3g}" if value < 100 else f"{value:.0f}" for value in penalties],
            )
            _mark_chance(axes)
        row[0].set_ylabel(f"{direction.capitalize()}: rank accuracy")
        row[-1].legend(title="Penalty", loc="center left", bbox_to_anchor=(1, 0.5), handlelength=1)
    for top, bottom, selector in zip(*grid, sweeps, strict=True):
        top.set_title(selector)
        bottom.set_xlabel("Features")
    return figure


def _two_directions(stacked: bool = False) -> tuple[Figure, dict[str, Axes]]:
    figure = Figure(figsize=(WIDTH_INCHES, 5.2 if stacked else 3.4))
    panels = figure.subplots(*((2, 1) if stacked else (1, 2)), sharey=True, sharex=True)
    for axes, direction in zip(panels, PENALTIES, strict=True):
        axes.set_title(direction.capitalize())
    return figure, dict(zip(PENALTIES, panels, strict=True))


def _finish(figure: Figure, label: str) -> Figure:
    figure.supylabel(label, size="medium")
    figure.legend(
        *figure.axes[0].get_legend_handles_labels(), loc="outside lower center", ncols=len(SELECTORS)
    )
    return figure


def _look(selector: str) -> dict[str, Any]:
    marker = MARKER[selector]
    return {"color": COLOUR[selector], "marker": marker, "ms": 11 if marker == "*" else 6, "label": selector}


def _mark_chance(axes: Axes) -> None:
    axes.axhline(CHANCE, color=GREY, lw=0.8, ls="--")
