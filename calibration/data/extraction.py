"""From recordings to trials, along the same causal path that a live run takes."""

from collections import Counter
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np
import pandas as pd

from bci_zs.dsp.features import Features
from bci_zs.dsp.filters import feature_rate
from bci_zs.errors import InputError, listing
from bci_zs.io.recording import Recording
from bci_zs.online.channels import match_channels
from bci_zs.online.epochs import Epoch, Epochs
from bci_zs.online.inputs import Montage
from bci_zs.online.quality import OTHER_UNITS_RATIO, Quality, channel_levels
from bci_zs.online.vocabulary import Vocabulary
from bci_zs.settings import Settings
from bci_zs.stream import Marker
from calibration.data.marked_classes import check_markers, marked_classes
from calibration.data.montage import choose_montage, drop_unreliable
from calibration.data.trials import Trials, assign_blocks


class Cut(NamedTuple):
    file: int
    label: str
    rows: np.ndarray


def recording_trials(
    recordings: Sequence[Recording], attributes: pd.DataFrame | None, settings: Settings
) -> Trials:
    """Without `attributes`, the markers themselves are the classes."""
    notes = [f"{recording.signal.name}: {note}" for recording in recordings for note in recording.notes]
    classes = marked_classes(recordings, settings) if attributes is None else list(attributes.index)
    vocabulary = Vocabulary(classes, settings.markers.map)
    montage, left_out = choose_montage(recordings, settings)
    cuts, rejected = _cut_epochs(recordings, montage, vocabulary, settings)
    ignored = vocabulary.ignored
    try:
        check_markers(len(cuts) + rejected.total(), ignored, classes)
    except InputError as error:  # the cause is often in a reader's note, such as a missing marker file
        raise InputError(" ".join([str(error), *notes])) from None
    if not cuts:
        raise InputError(" ".join([f"No trial is usable. Rejected: {_counted(rejected)}.", *notes]))
    if len(recordings) > 1:
        _check_scales(recordings, cuts)
    montage, kept, unreliable = drop_unreliable(montage, [cut.rows for cut in cuts], settings)
    left_out |= unreliable

    extractor = Features(settings, feature_rate(montage.rate_hz), montage.names, montage.groups)
    quality = Quality(montage.levels, settings.rejection)
    features = np.empty((len(cuts), len(extractor.vector)), np.float32)
    good: list[Cut] = []
    for cut in cuts:
        rows = cut.rows.compress(kept, axis=1)
        if quality.judge(rows):
            rejected["an artefact"] += 1
            continue
        extractor.load(rows, quality.usable)
        extractor.compute_bands()
        extractor.compute_waveform()
        extractor.blank(~quality.usable)
        features[len(good)] = extractor.vector
        good.append(cut)
    if not good:
        raise InputError("Every trial has an artefact. Check the signal, or relax the rejection settings.")

    if left_out:
        notes.append(f"Channels left out: {', '.join(f'{name} ({why})' for name, why in left_out.items())}.")
    if rejected:
        notes.append(f"Trials rejected: {_counted(rejected)}.")
    if ignored:
        notes.append(f"Markers that name no class: {_counted(ignored)}.")
    labels = np.array([cut.label for cut in good])
    blocks = assign_blocks(labels, np.array([cut.file for cut in good]))
    return Trials(
        _fill_missing(features[: len(good)]), labels, blocks, extractor.layout, montage, tuple(notes)
    )


def _cut_epochs(
    recordings: Sequence[Recording], montage: Montage, vocabulary: Vocabulary, settings: Settings
) -> tuple[list[Cut], Counter[str]]:
    """The labelled epochs, and the reasons why others are lost."""
    cuts: list[Cut] = []
    rejected: Counter[str] = Counter()
    for file, recording in enumerate(recordings):
        columns = match_channels(recording.signal, montage.labels, montage.columns, montage.rate_hz)
        epochs = Epochs(recording.signal, columns, settings, vocabulary, montage.rate_hz)
        found = [
            Epoch(trial, rows if rows is None else rows.copy()) for trial, rows in _feed(epochs, recording)
        ]
        for place, (trial, rows) in enumerate(found):
            if trial.number in epochs.retracted:
                rejected["marked bad"] += 1
            elif any(trial.repeats(other) for other, _ in found[max(0, place - 4) : place]):
                rejected["marked twice"] += 1  # it would be tested on itself
            elif rows is None or trial.label is None:
                rejected[trial.problem or "its class is unknown"] += 1
            else:
                cuts.append(Cut(file, trial.label, rows))
    return cuts, rejected


def _check_scales(recordings: Sequence[Recording], cuts: Sequence[Cut]) -> None:
    """A file in other units than the rest would otherwise be dropped as one long artefact."""
    files = np.array([cut.file for cut in cuts])
    sizes = np.array([np.median(np.nan_to_num(channel_levels(cut.rows)[0])) for cut in cuts], float)
    usual = {file: size for file in np.unique(files) if (size := np.median(sizes[files == file]))}
    if usual and (ratio := max(usual.values()) / min(usual.values())) > OTHER_UNITS_RATIO:
        by_size = [recordings[file].signal.name for file in sorted(usual, key=usual.__getitem__)]
        raise InputError(
            f"{by_size[-1]} is about {ratio:.1g} times the size of {by_size[0]}, so their units differ. "
            "Declare the true units in the files, or train on one kind."
        )


def _feed(epochs: Epochs, recording: Recording) -> Iterator[Epoch]:
    for item in recording.stream():
        yield from epochs.mark(*item) if isinstance(item, Marker) else epochs.push(*item)
    yield from epochs.finish()


def _fill_missing(features: np.ndarray) -> np.ndarray:
    """A channel that is unusable in one trial counts as its mean there, as it does when decoding."""
    missing = np.isnan(features)
    features[missing] = 0
    means = features.sum(axis=0) / np.maximum(1, (~missing).sum(axis=0))
    np.copyto(features, means, where=missing, casting="same_kind")
    return features


def _counted(counts: Counter[str]) -> str:
    return listing(f"{text} ({count})" for text, count in counts.most_common())
