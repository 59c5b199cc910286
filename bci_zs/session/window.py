"""The session's end of the window, which runs in another process so that drawing never delays decoding."""

import multiprocessing
from multiprocessing.queues import Queue
from queue import Empty

from bci_zs.online.events import Event
from bci_zs.online.messages import Detail, Intent, Setup


class QueueDisplay:
    """A display at the far end of two queues. Sending never waits for it."""

    def __init__(self, messages: Queue, intents: Queue) -> None:
        self._messages, self._intents = messages, intents

    def send(self, message: Setup | Detail | Event) -> None:
        self._messages.put(message)

    def intents(self) -> list[Intent]:
        found = []
        try:
            while True:
                found.append(self._intents.get_nowait())
        except Empty:
            return found


class Window(QueueDisplay):
    def __init__(self) -> None:
        context = multiprocessing.get_context("spawn")
        super().__init__(context.Queue(), context.Queue())
        self._messages.cancel_join_thread()
        self._process = context.Process(target=_show, args=(self._messages, self._intents), daemon=True)
        self._process.start()

    def send(self, message: Setup | Detail | Event) -> None:
        if self.is_open:  # a window that has crashed must not fill the queue, nor end the run
            super().send(message)

    @property
    def is_open(self) -> bool:
        return self._process.is_alive()

    def close(self) -> None:
        self._process.kill()
        self._process.join()


def _show(messages: Queue, intents: Queue) -> None:
    from bci_zs.display.window import show

    show(messages, intents)
