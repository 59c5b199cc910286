"""The one error that users are meant to see."""

from collections.abc import Iterable

LONGEST_NAME = 100


class InputError(ValueError):
    """Bad input. The message says what was found and what to do, and is shown with no traceback."""


def listing(names: Iterable[object], most: int = 8) -> str:
    """Names joined for a message, with a count in place of a long tail."""
    texts = [text if len(text) <= LONGEST_NAME else f"{text[:LONGEST_NAME]}..." for text in map(str, names)]
    rest = f" and {len(texts) - most} more" if len(texts) > most else ""
    return ", ".join(texts[:most]) + rest if texts else "none"
