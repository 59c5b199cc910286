"""Where the events of a command go: an outlet, a file, the terminal and a window."""

import json
import signal
import sys
import time
from collections.abc import Callable
from contextlib import ExitStack
from pathlib import Path
from typing import Self

from bci_zs.display.screen import screen_problem
from bci_zs.online.events import EVENTS_TYPE, Event
from bci_zs.session.event_file import EventFile
from bci_zs.session.loop import Session
from bci_zs.session.terminal import Terminal, say
from bci_zs.session.window import Window

LINGER_S = 0.3  # closing an outlet drops what it has not yet sent


class Outputs(ExitStack):
    def __init__(self, headless: bool, out: Path | None) -> None:
        super().__init__()
        self.listeners: list[Callable[[Event], None]] = [Terminal()]
        self.window: Window | None = None
        self._headless, self._out = headless, out

    def __enter__(self) -> Self:
        if self._out:
            self.listeners.insert(0, self.enter_context(EventFile(self._out)))
        if not self._headless and (problem := screen_problem()):
            say(f"{problem} Using the terminal.")
        elif not self._headless:
            self.window = Window()
            self.callback(self.window.close)
        return self

    def open_outlet(self, name: str, wait_s: float = 0.0) -> None:
        """`wait_s` is how long to wait for a first reader."""
        from bci_zs.lsl.outlets import TextOutlet

        outlet = TextOutlet(name, EVENTS_TYPE)
        outlet.wait_for_reader(wait_s)
        self.listeners.insert(0, lambda event: outlet.push(json.dumps(event)))
        self.callback(time.sleep, LINGER_S)

    def run(self, session: Session) -> None:
        """Ctrl-C lets the step in hand finish, so that no trial or sample is lost halfway."""
        numbers = [signal.SIGINT, signal.SIGTERM]
        if sys.platform != "win32" and signal.getsignal(signal.SIGHUP) != signal.SIG_IGN:
            numbers.append(signal.SIGHUP)  # the terminal was closed
        handlers = {number: signal.signal(number, lambda *_: session.stop()) for number in numbers}
        try:
            session.run()
        finally:
            for number, handler in handlers.items():
                signal.signal(number, handler)

    def end(self, session: Session) -> None:
        """Give the summary. Unless the user ended the session, its window stays until it is closed."""
        session.announce(connection="ended")
        while self.window and self.window.is_open and not session.stopped:
            time.sleep(0.05)
