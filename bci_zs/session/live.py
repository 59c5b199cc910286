"""A live run, from finding the streams to closing the recording."""

import gc
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path

from bci_zs.io.recorder import Recorder
from bci_zs.lsl.discovery import Directory
from bci_zs.lsl.source import LiveSource
from bci_zs.online.engine import Engine, warm_up
from bci_zs.online.scoring import Scorer
from bci_zs.session.loop import Session
from bci_zs.session.outputs import Outputs
from bci_zs.session.terminal import say


@contextmanager
def live_session(
    scorer: Scorer,
    outputs: Outputs,
    *,
    stream: str | None,
    markers: str | None,
    outlet: str,
    record: Path | None,
    every_s: float | None = None,
    wait_s: float = 10.0,
    directory: Directory | None = None,
) -> Iterator[Session]:
    """A session that is ready to run. The outlet opens last, so a reader that finds it will miss nothing."""
    directory = directory or Directory()  # streams answer while the kernels load
    warm_up(scorer.model)
    gc.collect()
    gc.freeze()  # a collection that walks through the imported libraries takes tens of milliseconds
    with ExitStack() as stack:
        source = stack.enter_context(LiveSource(stream, markers, wait_s, directory))
        signal = source.signal
        engine = Engine(scorer, signal, every_s)
        recorder = stack.enter_context(Recorder(record, signal, source.dtype)) if record else None
        outputs.open_outlet(outlet)
        say(
            f"Ready: '{signal.name}', {len(signal.channels)} channels at {signal.rate_hz:g} Hz, "
            f"{len(scorer.ranker.candidates)} candidates, outlet '{outlet}'. "
            + (f"Recording to {record}." if record else "Not recording.")
        )
        yield Session(
            source, scorer, engine, recorder=recorder, listeners=outputs.listeners, display=outputs.window,
            title=signal.name,
        )  # fmt: skip
