"""Whether the markers of recordings fit the classes, and which classes they name when there is no table."""

from collections import Counter
from collections.abc import Sequence

from bci_zs.errors import InputError, listing
from bci_zs.io.recording import Recording
from bci_zs.names import name_key
from bci_zs.online.onsets import Pulses
from bci_zs.online.vocabulary import BAD, TRIAL
from bci_zs.settings import Settings
from bci_zs.stream import Chunk

ODDBALL = "target"  # the default decision marker, but also the usual name of a P300 class
HOUSEKEEPING = ("bad_", "bad ", "edge", "boundary", "new segment")  # what recording programs write themselves


def marked_classes(recordings: Sequence[Recording], settings: Settings) -> list[str]:
    """The classes that `markers.map` names or, without one, every marker that comes more than once."""
    texts = list(settings.markers.map.values()) * 2 or [
        text for recording in recordings for text in _marker_texts(recording, settings)
    ]
    spellings = {_key(text): text.strip() for text in reversed(texts)}
    reserved = {"", TRIAL, BAD, name_key(settings.decision.marker)} - {ODDBALL}
    return sorted(
        spellings[key]
        for key, count in Counter(map(_key, texts)).items()
        if count > 1 and key not in reserved and not key.startswith(HOUSEKEEPING)
    )


def check_markers(n_trials: int, ignored: Counter[str], classes: Sequence[str]) -> None:
    """Refuse markers that mostly name no class.

    A few kinds of marker that come with every trial, such as a fixation's, do not count against it.
    """
    if not n_trials and not ignored:
        raise InputError(
            "There are no markers. If they are on a channel, name it with --set markers.channel=NAME."
        )
    if not classes:
        raise InputError(f"No marker comes twice, so none can be a class. Markers: {listing(ignored)}.")
    strays = sum(count for count in ignored.values() if count < n_trials / 2)
    if not n_trials or strays > n_trials:
        raise InputError(
            f"Most markers name no class ({ignored.total()} of {ignored.total() + n_trials}). "
            f"Markers: {listing(text for text, _ in ignored.most_common())}. Classes: {listing(classes)}. "
            "Give a table of your classes with --attributes, map codes with markers.map, "
            "or classify the markers themselves with --attributes none."
        )


def _key(text: str) -> str:
    return name_key(text).removesuffix(".0")


def _marker_texts(recording: Recording, settings: Settings) -> list[str]:
    texts = [marker.text for marker in recording.markers]
    pulses = Pulses(recording.signal, settings.markers, ())
    if pulses.columns:
        chunks = (item for item in recording.stream() if isinstance(item, Chunk))
        texts += [marker.text for chunk in chunks for _, marker in pulses.push(*chunk)]
    return texts
