"""Turning whatever goes wrong inside a file reader into one plain message."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from bci_zs.errors import InputError

TEXT_SUFFIXES = {".csv", ".tsv", ".txt", ".toml", ".json", ""}


def require_file(path: Path) -> None:
    if path.is_dir():
        raise InputError(f"{path} is a folder. Name a file inside it.")
    if not path.exists():
        raise InputError(f"There is no file {path}.")
    if path.is_file() and path.stat().st_size == 0:
        raise InputError(f"{path} is empty.")


@contextmanager
def reading(path: Path, kind: str) -> Iterator[None]:
    """Blame the file for any failure in the block: parsers raise every kind of error on damaged input.

    `kind` is what the file should be, such as "an EDF recording".
    """
    require_file(path)
    try:
        yield
    except InputError:
        raise
    except PermissionError as error:
        raise InputError(f"Cannot read {error.filename or path}: permission denied.") from error
    except FileNotFoundError as error:
        raise InputError(f"{path} needs a file that is missing: {error.filename or error}") from error
    except Exception as error:
        if isinstance(error, UnicodeDecodeError) and path.suffix.lower() in TEXT_SUFFIXES:
            raise InputError(f"{path} is not UTF-8 text. Save it again as UTF-8 ('CSV UTF-8').") from error
        # Only the first sentence: the rest is advice for the library's own users.
        cause = re.split(r"\. |, please|\n", str(error))[0][:200].rstrip(".") or type(error).__name__
        raise InputError(f"{path} is damaged, cut off or not {kind} ({cause}).") from error
