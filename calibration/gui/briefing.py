"""What the operator is told during a pause, when the participant's window covers the controls."""

from calibration.gui.flow import Flow
from calibration.gui.learning import advice


def briefing(flow: Flow) -> list[str]:
    """It leaves out the last trial's class, which the participant would read."""
    lines = [f"▲ {flow.problem}"] if flow.problem else []
    if flow.recording:
        lines.append("  ·  ".join(filter(None, (*flow.plan.progress_text(), *flow.log.counts()))))
        if (curve := flow.learning.curve) and (score := curve[-1].unseen):
            lines.append(
                f"Rank accuracy {score.value:.0f}% (95% interval {score.low:.0f}–{score.high:.0f})  ·  "
                f"{advice(curve)[0]}"
            )
    elif flow.link and flow.link.live.tally.trials:
        lines.append(flow.link.live.accuracy_line())
    return lines
