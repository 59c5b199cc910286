"""bci-zs run"""

from pathlib import Path
from typing import Annotated

from typer import Option

from bci_zs.cli.options import Candidates, Config, Every, Headless, Local, ModelFile, Out, Overrides, Top
from bci_zs.errors import InputError
from bci_zs.lsl.local import stay_local


def run(
    model: ModelFile,
    stream: Annotated[
        str | None, Option(metavar="NAME", help="The signal's name or id, if there are several.")
    ] = None,
    markers: Annotated[str | None, Option(metavar="NAME", help="The same for the marker stream.")] = None,
    outlet: Annotated[str, Option(metavar="NAME", help="The name of the stream of events.")] = "bci-zs",
    every: Every = None,
    record: Annotated[Path | None, Option(metavar="FILE", help="Record here, not in recordings/.")] = None,
    no_record: Annotated[bool, Option("--no-record", help="Record nothing.")] = False,
    wait: Annotated[float, Option(min=0, metavar="SECONDS", help="How long to wait for a stream.")] = 10.0,
    candidates: Candidates = None,
    config: Config = None,
    overrides: Overrides = None,
    headless: Headless = False,
    out: Out = None,
    top: Top = 10,
    local: Local = False,
) -> None:
    """Decode live LSL streams, and record them, until Ctrl-C."""
    if record and no_record:
        raise InputError("Give either --record or --no-record.")
    if record and record.exists():
        raise InputError(f"{record} exists, and is never overwritten. Choose another name.")
    if not outlet:
        raise InputError("--outlet needs a name.")
    if local:
        stay_local()
    from bci_zs.lsl.discovery import Directory

    directory = Directory()  # streams answer while the rest loads

    from bci_zs.io.recorder import new_recording_path
    from bci_zs.session.live import live_session
    from bci_zs.session.outputs import Outputs
    from bci_zs.session.preparation import prepare_scorer

    scorer = prepare_scorer(model, config, overrides, candidates, top)
    with (
        Outputs(headless, out) as outputs,
        live_session(
            scorer, outputs, stream=stream, markers=markers, outlet=outlet, every_s=every, wait_s=wait,
            record=None if no_record else record or new_recording_path(), directory=directory,
        ) as session,
    ):  # fmt: skip
        outputs.run(session)
        outputs.end(session)
