"""Step 4: the operator's view of the recording."""

from PySide6.QtWidgets import QProgressBar

from bci_zs.display.parts import button, card, column, label, line, row
from bci_zs.display.traces import Traces
from calibration.gui.flow import Flow
from calibration.gui.link import Phase
from calibration.gui.stage import Stage
from calibration.gui.steps.curve import LearningCurve
from calibration.gui.steps.page import Page


class RecordPage(Page):
    name = "Record"
    title = "Record"

    def __init__(self, flow: Flow) -> None:
        super().__init__(flow)
        self.count, self.left, self.last = line("title"), label(style="muted"), line()
        self.bar = QProgressBar(textVisible=False)
        self.pause = button("&Pause", lambda: flow.pause(not flow.paused))
        self.pause.setMinimumWidth(90)
        self.bad = button("Last trial was &bad", flow.mark_bad)
        self.stop = button("S&top", flow.stop)
        self.stage, self.traces, self.curve = Stage(flow), Traces(rows=16), LearningCurve("heading")
        self.stage_card = card("What the participant sees", (self.stage, 1))
        self.setLayout(
            column(
                card(
                    row((self.count, 1), self.left),
                    self.bar,
                    row((self.last, 1), self.pause, self.bad, self.stop),
                ),
                (
                    row(
                        (column((self.stage_card, 1), (card(self.curve), 1)), 1),
                        (card("Signal", (self.traces, 1)), 1),
                    ),
                    1,
                ),
            )
        )

    def lead(self) -> str:
        if self.flow.plan.outside:
            return "Start recording here, and then start your stimulus program. Stop when it has finished."
        return (
            "If the stimuli cover this window, Space pauses, B marks the last trial bad, and Esc comes back."
        )

    def refresh(self) -> None:
        flow, plan = self.flow, self.flow.plan
        running = flow.recording and flow.phase is Phase.RUNNING
        count, left = plan.progress_text()
        self.count.setText(count + "  ·  paused" * (running and flow.paused))
        self.left.setText(left)
        self.bar.setRange(0, plan.protocol.trials)
        self.bar.setValue(min(plan.done, plan.protocol.trials))
        self.last.setText(flow.log.text())
        self.pause.setText("G&o on" if running and flow.paused else "&Pause")
        self.pause.setEnabled(running)
        self.stop.setEnabled(running)
        self.bad.setEnabled(flow.recording and flow.log.can_mark_bad)
        for widget in (self.pause, self.bar, self.stage_card):
            widget.setHidden(plan.outside)
        self.curve.display(flow.learning, plan.protocol.blocks)
        if channels := flow.channels:
            self.traces.display(channels.scroll, channels.names, channels.left_out(plan))

    def way_on(self) -> tuple[str, str | None]:
        flow, plan = self.flow, self.flow.plan
        if flow.recording:
            waits = {Phase.STARTING: "Starting…", Phase.STOPPING: "Closing the recording…"}
            return "&Next", waits.get(flow.phase, "Recording…")
        if self._complete():
            return super().way_on()
        if flow.phase in (Phase.CLOSED, Phase.CONNECTING):
            return "&Reconnect", "Connecting…" if flow.phase is Phase.CONNECTING else None
        text = "Go on &recording" if plan.done else "Start &recording"
        return text, None if flow.ready else "Stop decoding first."

    def proceed(self) -> None:
        if self._complete():
            super().proceed()
        elif self.flow.phase is Phase.CLOSED:
            self.flow.connect(self.flow.plan.stream)
        else:
            self.flow.record()

    def _complete(self) -> bool:
        return not self.flow.plan.outside and self.flow.plan.done >= self.flow.plan.protocol.trials
