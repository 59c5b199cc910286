"""Step 1: an amplifier, the simulated one, or recordings."""

from pathlib import Path

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QFileDialog, QHeaderView, QTreeWidgetItem

from bci_zs.display.parts import button, card, column, label, row, say, table
from calibration.gui.flow import Flow
from calibration.gui.link import Phase
from calibration.gui.steps.page import Page

PRACTICE = "A simulated participant responds to the stimuli, so you can try every step with no hardware."
FILES = "Train from files that hold a signal and its markers: XDF, EDF, BrainVision, FIF and others."


class ConnectPage(Page):
    name = "Connect"
    title = "Choose a signal"

    def __init__(self, flow: Flow) -> None:
        super().__init__(flow)
        self.listed: list[str] = []
        self.heading = label(style="heading")
        self.earlier = label(wrap=True)
        self.go_on = button("&Go on from it", flow.accept_offer, "primary")
        self.afresh = button("Start &afresh", flow.start_afresh)
        self.unfinished = card(self.heading, row((self.earlier, 1), self.go_on, self.afresh))
        self.list = table("Name", "Type", "Channels", "Rate", "Computer", "Id")
        self.list.setAccessibleName("Amplifiers")
        self.list.setStyleSheet("QTreeView::item { padding: 7px 18px 7px 4px; }")
        self.list.header().setSectionResizeMode(QHeaderView.ResizeMode.ResizeToContents)
        self.list.itemActivated.connect(self.proceed)
        self.none = label(style="muted", wrap=True)
        self.none.setAlignment(Qt.AlignmentFlag.AlignCenter)
        self.none.setMargin(60)
        self.practice = button("Use the &simulated amplifier", lambda: flow.connect(None))
        self.files = button("&Open recordings…", self._browse)
        self.setLayout(
            column(
                self.unfinished,
                (card("Amplifiers on the network", (self.list, 1), (self.none, 1)), 1),
                row(
                    (card("Practise", label(PRACTICE, "muted", wrap=True), row(self.practice, None)), 1),
                    (card("Already recorded?", label(FILES, "muted", wrap=True), row(self.files, None)), 1),
                ),
            )
        )

    def lead(self) -> str:
        if self.flow.phase is Phase.CONNECTING:
            return "Opening the signal. The first time after an install, this can take half a minute."
        return "Start your amplifier's LSL stream. It appears here by itself."

    def refresh(self) -> None:
        flow, amplifiers = self.flow, self.flow.streams.amplifiers()
        if list(amplifiers) != self.listed:
            chosen, self.listed = self._chosen(), list(amplifiers)
            self.list.clear()
            for key, found in amplifiers.items():
                cells = [
                    found.name,
                    found.type,
                    str(found.channels),
                    f"{found.rate_hz:g} Hz",
                    found.host,
                    key,
                ]
                item = QTreeWidgetItem(self.list, cells)
                if key == chosen or len(amplifiers) == 1:
                    self.list.setCurrentItem(item)
        self.list.setVisible(bool(amplifiers))
        say(self.none, None if amplifiers else f"No amplifier found yet.\n\n{flow.streams.advice}")
        plan = flow.plan if flow.plan.under_way else flow.offer
        self.unfinished.setVisible(plan is not None)
        self.go_on.setVisible(plan is flow.offer)
        if plan:
            self.heading.setText("An unfinished calibration" if plan is flow.offer else "This calibration")
            kind = "Practice" if plan.practice else "Calibration"
            how = "" if plan is flow.offer else " Connecting goes on with it."
            self.earlier.setText(f"{kind} {plan.recordings[0].stem} has {plan.done} trials.{how}")

    def way_on(self) -> tuple[str, str | None]:
        if self.flow.phase is Phase.CONNECTING:
            return "Co&nnect", "One moment…"
        return "Co&nnect", None if self._chosen() else "Choose an amplifier."

    def proceed(self) -> None:
        if chosen := self._chosen():
            self.flow.connect(chosen)

    def _chosen(self) -> str | None:
        items = self.list.selectedItems()
        return items[0].text(self.list.columnCount() - 1) if items else None

    def _browse(self) -> None:
        if paths := QFileDialog.getOpenFileNames(self, "Open recordings")[0]:
            self.flow.open_recordings([Path(path) for path in paths])
