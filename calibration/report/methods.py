"""A paragraph that says what `evaluate` did, to paste into a manuscript."""

from importlib.metadata import version

from calibration.validation import paper
from calibration.validation.accuracy import MIN_CLASSES_FOR_INTERVAL
from calibration.validation.evaluation import Evaluation, Problem


def methods_paragraph(evaluation: Evaluation) -> str:
    problem = evaluation.problem
    sentences = [_data(problem), _features(problem), _decoder(problem)]
    for measure, accuracy in evaluation.accuracies.items():
        low, high = accuracy.interval
        p_value = f", p = {evaluation.p_values[measure]:.2g}" if evaluation.p_values else ""
        sentences.append(
            f"{_split(measure, problem)}, rank accuracy was {accuracy.rank_accuracy:.1f} (95% interval "
            f"{low:.1f}–{high:.1f}, {accuracy.candidates} candidates, chance 50{p_value})."
        )
    enough = evaluation.accuracies[evaluation.headline].classes >= MIN_CLASSES_FOR_INTERVAL
    sentences.append(
        "Rank accuracy is 100 (K − rank) / (K − 1) among K candidates, averaged within, then over, classes. "
        f"Intervals are Wilson intervals from the variance between {'classes' if enough else 'trials'}, "
        f"doubled{' (quadrupled when leaving one class out)' * ('paper' in evaluation.accuracies)} "
        "because folds share training data."
    )
    if evaluation.p_values:
        sentences.append(
            f"P-values come from repeating the whole procedure {evaluation.permutations} times, with names "
            "permuted between classes when classes were held out, and labels within blocks when blocks were."
        )
    return " ".join(sentences)


def _data(problem: Problem) -> str:
    trials, blocks = problem.trials, len(set(problem.trials.blocks))
    described = f", each described by {problem.attributes.shape[1]} attributes," if problem.zero_shot else ""
    return (
        f"We analysed {len(trials.labels)} trials of {len(set(trials.labels))} classes{described} in "
        f"{blocks} block{'s' * (blocks > 1)} with bci-zs {version('bci-zs')}."
    )


def _features(problem: Problem) -> str:
    layout, epoch = problem.trials.layout, problem.settings.epoch
    if not layout.channels:
        unit = "features" if layout.voxels is None else "voxels"
        return f"Each trial had {problem.trials.features.shape[1]} {unit}."
    kinds = []
    if layout.bands_hz:
        low, high = layout.bands_hz[0][0], layout.bands_hz[-1][1]
        kinds.append(
            f"short-time Fourier magnitudes in {len(layout.bands_hz)} bands ({low:.0f}–{high:.0f} Hz)"
        )
    if layout.times_s:
        kinds.append(f"the waveform at {len(layout.times_s)} times")
    reference = " average-referenced" * (problem.settings.signal.reference == "average")
    return (
        f"From {len(layout.channels)}{reference} channels, {epoch.start_s:g}–{epoch.stop_s:g} s after onset, "
        f"we computed {' and '.join(kinds)}, using causal filters only."
    )


def _decoder(problem: Problem) -> str:
    settings = problem.settings.decoder.model_dump(exclude_defaults=True)
    fixed = ", ".join(f"{name} = {value}" for name, value in settings.items())
    return (
        "Scaling, feature selection and the decoder were fitted on each fold's training trials only, and "
        f"its settings{f' other than {fixed}' if fixed else ''} were tuned within those trials."
    )


def _split(measure: str, problem: Problem) -> str:
    if measure == "unseen":
        return f"Ranking held-out classes among each other ({len(problem.folds[measure])} folds)"
    if measure == "seen":
        return f"Ranking held-out blocks among the trained classes ({len(problem.folds[measure])} folds)"
    selects = paper.SELECTOR in problem.paper_input.selectors
    features = (
        f"at most {paper.N_FEATURES} features by attribute/feature correlation" if selects else "all features"
    )
    return (
        f"With the ridge decoder of Caceres et al. (2017; {features}, penalty {paper.PENALTY:g}), leaving "
        "one class out and ranking it among all classes"
    )
