"""Writing a file, or adding to one, so that the new data is either whole or absent."""

import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from io import FileIO
from pathlib import Path

from bci_zs.errors import InputError


@contextmanager
def atomic_path(path: Path) -> Iterator[Path]:
    """A scratch path with the same file name, which takes the place of `path` once the block succeeds."""
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(dir=path.parent, prefix=".bci-zs-") as folder:
            scratch = Path(folder, path.name)
            yield scratch
            scratch.replace(path)
    except OSError as error:
        raise InputError(f"Cannot write {path}: {error.strerror or error}.") from error


def append_whole(file: FileIO, data: bytes) -> None:
    """Raises OSError, with the file as it was, if the disk takes only a part."""
    size, rest = file.tell(), memoryview(data)
    try:
        while rest:
            rest = rest[file.write(rest) :]
    except OSError:
        with suppress(OSError):
            file.seek(size)
            file.truncate()
        raise
