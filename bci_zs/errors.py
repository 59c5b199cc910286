"""The one error that users are meant to see."""

from collections.abc import Iterable


class InputError(ValueError):
    """Bad input. The message says what was found and what to do, and is shown with no traceback."""


def listing(names: Iterable[object], most: int = 8) -> str:
    """Names joined for a message, with a count in place of a long tail."""
    texts = [str(name) for name in names]
    rest = f" and {len(texts) - most} more" if len(texts) > most else ""
    return ", ".join(texts[:most]) + rest if texts else "none"
