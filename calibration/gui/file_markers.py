"""Whether the markers of an opened recording name classes, so that a wrong table shows before training."""

from collections.abc import Iterable, Mapping

from bci_zs.errors import listing
from bci_zs.online.vocabulary import BAD, Vocabulary


def markers_text(counts: Mapping[str, int], classes: Iterable[str], codes: Mapping[str, str]) -> str:
    if not counts:
        return "The first recording lists no markers. If they are on a trigger channel, training finds them."
    vocabulary = Vocabulary(classes, codes)
    strays = [text for text in counts if not vocabulary.label(text) and vocabulary.translate(text) != BAD]
    trials = sum(count for text, count in counts.items() if vocabulary.label(text))
    found = f"In the first recording, {trials} of {sum(counts.values())} markers name a class."
    if not strays:
        return found
    if trials:
        return f"{found} These are ignored: {listing(strays)}."
    return f"▲ {found} They say: {listing(strays)}. Choose your attribute table, or a table of marker codes."
