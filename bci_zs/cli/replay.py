"""bci-zs replay"""

from typing import Annotated

from typer import Option

from bci_zs.cli.options import (
    Candidates,
    Config,
    Data,
    Every,
    Headless,
    Local,
    ModelFile,
    Out,
    Overrides,
    Top,
)
from bci_zs.lsl.local import stay_local

READER_WAIT_S = 10.0


def replay(
    model: ModelFile,
    data: Data,
    speed: Annotated[
        float | None, Option(min=0.01, metavar="X", help="Times real time: 1 in a window, else full speed.")
    ] = None,
    outlet: Annotated[
        str | None,
        Option(metavar="NAME", help="Also send the events on LSL, after a short wait for a reader."),
    ] = None,
    every: Every = None,
    candidates: Candidates = None,
    config: Config = None,
    overrides: Overrides = None,
    headless: Headless = False,
    out: Out = None,
    top: Top = 10,
    local: Local = False,
) -> None:
    """Decode files, exactly as a live run would."""
    from bci_zs.session.outputs import Outputs
    from bci_zs.session.preparation import prepare_scorer
    from bci_zs.session.replay import replay_files

    if local:
        stay_local()
    scorer = prepare_scorer(model, config, overrides, candidates, top)
    with Outputs(headless, out) as outputs:
        if outlet:
            outputs.open_outlet(outlet, READER_WAIT_S)
        replay_files(scorer, data, outputs, speed or (1.0 if outputs.window else None), every)
