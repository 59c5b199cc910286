"""bci-zs demo"""

from bci_zs.cli.options import Headless, Out, Top
from bci_zs.lsl.local import stay_local


def demo(headless: Headless = False, out: Out = None, top: Top = 10) -> None:
    """Simulate a calibration, train, and decode unseen classes live. Needs no hardware or network."""
    stay_local()
    import multiprocessing
    import os

    from bci_zs.io.tables.attributes import read_attributes
    from bci_zs.online.events import Event
    from bci_zs.online.scoring import Scorer
    from bci_zs.session.broadcast import marker_stream_name
    from bci_zs.session.live import live_session
    from bci_zs.session.outputs import Outputs
    from bci_zs.session.terminal import say
    from calibration.demo import calibrate, stream_unseen, unseen_classes

    name = f"Simulated ECoG {os.getpid()}"
    sender = multiprocessing.get_context("spawn").Process(target=stream_unseen, args=(name,), daemon=True)
    sender.start()
    say("Simulating a calibration and training on it. The first run also compiles, which takes a while.")
    attributes = read_attributes()
    scorer = Scorer(calibrate(attributes), top)
    unseen = unseen_classes(attributes)
    scorer.set_candidates(unseen)
    say(scorer.model.describe())
    print(
        f"Simulated ECoG, live over LSL on this computer: {len(unseen)} classes that were never trained on."
    )

    def stop_at_the_end(_: Event) -> None:
        if scorer.ranked + scorer.rejected >= len(unseen) or not sender.is_alive():
            session.source.ended = True

    with (
        Outputs(headless, out) as outputs,
        live_session(
            scorer,
            outputs,
            stream=name,
            markers=marker_stream_name(name),
            outlet="bci-zs",
            record=None,
            wait_s=30,
        ) as session,
    ):
        outputs.listeners.append(stop_at_the_end)
        outputs.run(session)
        outputs.end(session)
