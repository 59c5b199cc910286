"""What each marker means."""

import re
from collections import Counter
from collections.abc import Iterable, Mapping

from bci_zs.names import name_key

TRIAL = "trial"  # a trial of unknown class
BAD = "bad"  # training drops the trial before it
MAX_IGNORED_NAMES = 1000
BRAINVISION = re.compile(r"^(?:stimulus|comment)/(?:s ?(?=\d))?")
WHOLE_NUMBER = re.compile(r"(-?)0*(\d+)(?:\.0*)?")


def plain_code(key: str) -> str:
    """One spelling for 7, 07, 7.0 and BrainVision's Stimulus/S  7."""
    key = BRAINVISION.sub("", key)
    match = WHOLE_NUMBER.fullmatch(key)
    return match[1] + match[2] if match else key


class Vocabulary:
    def __init__(self, classes: Iterable[str], mapping: Mapping[str, str]) -> None:
        self.ignored: Counter[str] = Counter()  # how often each marker that means nothing has come
        self._classes = {TRIAL: TRIAL}
        self._mapping = {plain_code(name_key(code)): name for code, name in mapping.items()}
        self.add(classes)

    def add(self, classes: Iterable[str]) -> None:
        self._classes |= {name_key(name): name for name in classes}

    @property
    def codes(self) -> set[int]:
        """The numbers that mean something on a trigger channel."""
        return {int(key) for key in (*self._classes, *self._mapping) if key.isdecimal()}

    def translate(self, text: str) -> str:
        """The marker after the mapping, as a key."""
        return name_key(self._mapping.get(plain_code(name_key(text)), text))

    def label(self, text: str) -> str | None:
        """The class that a marker names, `TRIAL`, or None if it starts no trial."""
        key = self.translate(text)
        return self._classes.get(key) or self._classes.get(plain_code(key))

    def ignore(self, text: str) -> None:
        has_room = text in self.ignored or len(self.ignored) < MAX_IGNORED_NAMES
        self.ignored[text if has_room else "(others)"] += 1
