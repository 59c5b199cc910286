"""Work in another process, at the far end of a pipe. Each end notices at once when the other has gone."""

import multiprocessing
import signal
import threading
from collections.abc import Callable, Iterator
from contextlib import suppress
from multiprocessing.connection import Connection
from queue import SimpleQueue
from typing import Any

from bci_zs.errors import InputError
from bci_zs.online.messages import Stop
from calibration.gui.messages import Failure

STOP_S = 10.0
KEPT = "What was recorded is kept."


class Line:
    """The worker's end. A thread does the sending, so that a frozen window never holds the worker up."""

    def __init__(self, connection: Connection) -> None:
        self._connection = connection
        self._unsent: SimpleQueue[object] = SimpleQueue()
        self._sender = threading.Thread(target=self._keep_sending)
        self._sender.start()

    def send(self, message: object) -> None:
        self._unsent.put(message)

    def receive(self) -> object:
        """Wait for the next command, which is `Stop` if the window has gone."""
        try:
            return self._connection.recv()
        except (EOFError, OSError):
            return Stop()

    def close(self) -> None:
        self._unsent.put(None)
        self._sender.join()

    def _keep_sending(self) -> None:
        with suppress(OSError):
            while (message := self._unsent.get()) is not None:
                self._connection.send(message)


class Worker:
    """The window's end: runs `job(line, *arguments)`."""

    def __init__(self, job: Callable[..., None], *arguments: object) -> None:
        context = multiprocessing.get_context("spawn")
        self._connection, far_end = context.Pipe()
        self.process = context.Process(target=_work, args=(far_end, job, arguments), daemon=True)
        self.process.start()
        far_end.close()
        self.ended = False

    def send(self, command: object) -> None:
        with suppress(OSError):  # `messages` reports that it has gone
            self._connection.send(command)

    def messages(self) -> Iterator[Any]:
        """What has come. If the process died, the last of them is a `Failure`."""
        while not self.ended:
            try:
                if not self._connection.poll():
                    return
                message = self._connection.recv()
            except (EOFError, OSError):
                self.stop()
                if not self.process.exitcode:
                    return
                message = Failure(f"A background process failed (code {self.process.exitcode}). {KEPT}")
            yield message

    def stop(self, wait_s: float = STOP_S) -> None:
        """Ask it to end, and kill it if it has not after `wait_s`."""
        self.ended = True
        self.send(Stop())
        self._connection.close()
        self.process.join(wait_s)
        self.process.kill()
        self.process.join()


def _work(connection: Connection, job: Callable[..., None], arguments: tuple[object, ...]) -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C is the window's to answer
    line = Line(connection)
    try:
        job(line, *arguments)
    except InputError as error:
        line.send(Failure(str(error)))
    finally:
        line.close()
