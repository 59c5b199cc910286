"""Step 5: the accuracy after each block."""

from PySide6.QtWidgets import QHeaderView, QTreeWidgetItem

from bci_zs.display.parts import button, card, label, row, table
from calibration.gui.flow import Flow
from calibration.gui.link import Phase
from calibration.gui.messages import BlockScore
from calibration.gui.order import Step, obstacle
from calibration.gui.steps.curve import LearningCurve
from calibration.gui.steps.page import Page

MEANING = (
    "Classes are left out of training in turn, and ranked among each other. At 100% the true class is "
    "always first; 50% is chance."
)


class EnoughPage(Page):
    name = "Enough data?"
    title = "Is there enough data?"

    def __init__(self, flow: Flow) -> None:
        super().__init__(flow)
        self.shown: tuple[BlockScore, ...] = ()
        self.curve = LearningCurve("title")
        self.list = table("Blocks", "Trials", "Accuracy", "Candidates")
        self.list.setAccessibleName("Accuracy after each block")
        self.list.header().setSectionResizeMode(QHeaderView.ResizeMode.ResizeToContents)
        self.list.setStyleSheet("QTreeView::item { padding: 4px; }")
        self.more = button("", flow.add_block)
        self.stop = button("S&top recording", flow.stop)
        side = card(
            "Rank accuracy", label(MEANING, "muted", wrap=True), (self.list, 1), row(self.more, self.stop)
        )
        self.setLayout(row((card(self.curve), 2), (side, 1)))

    def lead(self) -> str:
        return "  ·  ".join(filter(None, self.flow.plan.progress_text()))

    def refresh(self) -> None:
        flow, plan = self.flow, self.flow.plan
        running = flow.recording and flow.phase is Phase.RUNNING
        self.curve.display(flow.learning, plan.protocol.blocks)
        unfinished = not running and (plan.outside or plan.done < plan.protocol.trials)
        self.more.setText("Go on &recording" if unfinished else "&Add a block")
        self.more.setEnabled(flow.ready or (running and not plan.outside))
        self.stop.setVisible(running)
        if flow.learning.curve != self.shown:
            self.shown = flow.learning.curve
            self.list.clear()
            self.list.addTopLevelItems([QTreeWidgetItem(_cells(point)) for point in self.shown])

    def way_on(self) -> tuple[str, str | None]:
        return "Trai&n", obstacle(self.flow, Step.TRAIN)


def _cells(point: BlockScore) -> list[str]:
    cells = [str(point.blocks), str(point.trials)]
    if score := point.unseen:
        cells += [f"{score.value:.0f}% ({score.low:.0f}–{score.high:.0f})", str(score.candidates)]
    return cells
