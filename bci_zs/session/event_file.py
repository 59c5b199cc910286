"""The file of `--out`."""

import json
from io import FileIO
from pathlib import Path
from typing import Self

from bci_zs.errors import InputError
from bci_zs.io.atomic import append_whole
from bci_zs.online.events import Event
from bci_zs.session.terminal import say

EVENTS_START = b'{"event"'


class EventFile:
    """Rankings, rejections and decisions as JSON lines. It may replace older events, and no other file."""

    def __init__(self, path: Path) -> None:
        self._path = path
        try:
            if path.is_file():
                with path.open("rb") as old:
                    if old.read(len(EVENTS_START)) not in (b"", EVENTS_START):
                        raise InputError(f"{path} exists and holds no events, so it is not overwritten.")
            path.parent.mkdir(parents=True, exist_ok=True)
            path.touch(0o600)
        except OSError as error:
            raise InputError(f"Cannot write {path}: {error.strerror}.") from error
        self._file: FileIO | None = None
        self._failed = False

    def __call__(self, event: Event) -> None:
        try:  # older events stay until the session is under way
            self._file = self._file or self._path.open("wb", buffering=0)
            if event["event"] != "status":
                append_whole(self._file, json.dumps(event).encode() + b"\n")
        except OSError as error:
            if not self._failed:
                say(f"Cannot write {self._path}: {error.strerror}. Decoding goes on.")
            self._failed = True

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        if self._file:
            self._file.close()
