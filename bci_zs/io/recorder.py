"""Recording a live run to a new XDF file, from a thread of its own."""

import itertools
import os
import threading
from collections import deque
from datetime import datetime
from pathlib import Path
from typing import Self

import numpy as np
from numpy.typing import DTypeLike

from bci_zs.errors import InputError
from bci_zs.io.atomic import append_whole
from bci_zs.io.xdf_writer import Entry, XdfEncoder
from bci_zs.stream import Signal

FLUSH_S = 0.4


def new_recording_path(folder: Path = Path("recordings")) -> Path:
    stem = datetime.now().strftime("%Y-%m-%d_%H-%M-%S")
    names = itertools.chain([stem], (f"{stem}_{number}" for number in itertools.count(2)))
    return next(path for name in names if not (path := folder / f"{name}.xdf").exists())


class Recorder:
    """`add` only queues. If the disk refuses a write, `problem` says so, and writing resumes when it can."""

    def __init__(self, path: Path, signal: Signal, dtype: DTypeLike = np.float32) -> None:
        self.path = path
        self.problem: str | None = None
        try:
            path.parent.mkdir(parents=True, exist_ok=True)
            self._file = open(path, "xb", buffering=0, opener=lambda name, flags: os.open(name, flags, 0o600))  # noqa: SIM115
        except FileExistsError as error:
            raise InputError(
                f"{error.filename} exists, and is never overwritten. Choose another name."
            ) from error
        except OSError as error:
            raise InputError(f"Cannot record to {path}: {error.strerror}. Choose another place.") from error
        self._encoder = XdfEncoder(signal, np.dtype(dtype))
        self._queue: deque[Entry] = deque()
        self._closing = threading.Event()
        self._thread = threading.Thread(target=self._keep_writing, name="recorder", daemon=True)
        self._thread.start()

    def add(self, entry: Entry) -> None:
        self._queue.append(entry)

    def close(self) -> None:
        self._closing.set()
        self._thread.join()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def _keep_writing(self) -> None:
        with self._file:
            self._write()
            while not self._closing.wait(FLUSH_S):
                self._write()
            self._write(last=True)

    def _write(self, last: bool = False) -> None:
        """Write all that is queued or none of it, so that the file always ends with a whole chunk."""
        encoder, size = self._encoder, self._file.tell()
        spans = dict(encoder.spans)
        body = encoder.body([self._queue.popleft() for _ in range(len(self._queue))])
        data = (b"" if size else encoder.header()) + body + (encoder.footer() if last else b"")
        if not data:
            return
        try:
            append_whole(self._file, data)
            spans = encoder.spans  # it is in the file now, even if syncing fails
            os.fsync(self._file.fileno())
            self.problem = None
        except OSError as error:
            self.problem = (
                f"Cannot write {self.path}: {error.strerror}. Nothing is being recorded; decoding goes on."
            )
            encoder.spans = spans
