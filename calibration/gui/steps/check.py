"""Step 2: the traces, the spectrum, and which channels to use."""

from PySide6.QtCore import Qt
from PySide6.QtGui import QColor
from PySide6.QtWidgets import QAbstractItemView, QLineEdit, QTreeWidgetItem

from bci_zs.display import theme
from bci_zs.display.parts import button, card, choice, column, line, offer, row, table
from bci_zs.display.spectrum import SpectrumPlot
from bci_zs.display.traces import Traces
from calibration.gui.channels import ChannelRow, Channels
from calibration.gui.flow import Flow
from calibration.gui.steps.page import Page

ROWS = (16, 32, 64, 128)


class CheckPage(Page):
    name = "Check"
    title = "Check the channels"

    def __init__(self, flow: Flow) -> None:
        super().__init__(flow)
        self.shown: tuple[list[ChannelRow], int] = ([], 0)
        self.left_out: list[int] = []
        self.traces = Traces(rows=32)
        self.traces.clicked.connect(self._click)
        self.rows = choice(lambda rows: setattr(self.traces, "rows", rows))
        self.rows.setAccessibleName("Traces at a time")
        offer(self.rows, {rows: f"{rows} at a time" for rows in ROWS}, self.traces.rows)
        self.heading, self.count, self.spectrum_heading = line("heading"), line("heading"), line("heading")
        self.list = table("Use", "Group", "Quality")
        self.list.setAccessibleName("Channels")
        self.list.setSelectionMode(QAbstractItemView.SelectionMode.ExtendedSelection)
        self.list.header().resizeSection(1, 70)
        self.list.itemChanged.connect(lambda item: flow.toggle_channel(self.list.indexOfTopLevelItem(item)))
        self.list.currentItemChanged.connect(lambda: self.traces.reveal(self._current()))
        self.group = QLineEdit(placeholderText="Group for the selected rows")
        self.group.returnPressed.connect(self._regroup)
        self.regroup = button("Set &group", self._regroup)
        self.spectrum = SpectrumPlot()
        side = column(
            (card(self.count, (self.list, 1), row((self.group, 1), self.regroup)), 5),
            (card(self.spectrum_heading, (self.spectrum, 1)), 3),
        )
        self.setLayout(row((card(row((self.heading, 1), self.rows), (self.traces, 1)), 2), (side, 1)))

    def lead(self) -> str:
        if self.flow.busy and not self.flow.recording:
            return "The traces stand still while decoding is live. Stop it in step 7 to see them move."
        return "Click a trace to leave it out. Each electrode group is referenced to its own average."

    def refresh(self) -> None:
        if (channels := self.flow.channels) is None:
            return
        rows = channels.rows(self.flow.plan)
        if rows is not self.shown[0] or self._current() != self.shown[1]:
            self.shown = rows, self._current()
            self._show_channels(channels)
        self.traces.display(channels.scroll, channels.names, self.left_out)
        self.regroup.setEnabled(bool(self.list.selectedItems()))

    def _show_channels(self, channels: Channels) -> None:
        rows, signal = channels.rows(self.flow.plan), channels.signal
        self.left_out = channels.left_out(self.flow.plan)
        name = "Simulated amplifier" if self.flow.plan.practice else signal.name
        self.heading.setText(f"{name}, {signal.rate_hz:g} Hz")
        self.count.setText(f"{len(rows) - len(self.left_out)} of {len(rows)} channels in use")
        self.list.blockSignals(True)
        if self.list.topLevelItemCount() != len(rows):
            self.list.clear()
            self.list.addTopLevelItems([QTreeWidgetItem() for _ in rows])
        for index, channel in enumerate(rows):
            if item := self.list.topLevelItem(index):
                _fill(item, channel)
        self.list.blockSignals(False)
        self.spectrum_heading.setText(f"Spectrum of {rows[self._current()].name}; the median is grey")
        if channels.health:
            self.spectrum.display(channels.health.spectrum, self._current(), self.left_out)

    def _current(self) -> int:
        return max(0, self.list.currentIndex().row())

    def _click(self, channel: int) -> None:
        self.list.setCurrentIndex(self.list.model().index(channel, 0))
        self.flow.toggle_channel(channel)

    def _regroup(self) -> None:
        self.flow.regroup(
            [index.row() for index in self.list.selectionModel().selectedRows()], self.group.text()
        )


def _fill(item: QTreeWidgetItem, channel: ChannelRow) -> None:
    for index, text in enumerate((channel.name, channel.group, "▲ " * channel.faulty + channel.quality)):
        item.setText(index, text)
    item.setCheckState(0, Qt.CheckState.Checked if channel.used else Qt.CheckState.Unchecked)
    item.setForeground(2, QColor(theme.RUST if channel.faulty else theme.MUTED))
