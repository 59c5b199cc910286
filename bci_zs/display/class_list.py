"""Ticking some classes out of many."""

from collections.abc import Collection, Sequence

from PySide6.QtCore import Qt, Signal
from PySide6.QtWidgets import QLineEdit, QListWidget, QListWidgetItem, QWidget

from bci_zs.display.parts import column
from bci_zs.names import name_key


class ClassList(QWidget):
    edited = Signal()

    def __init__(self, name: str) -> None:
        super().__init__()
        self.names: Sequence[str] = ()
        self.search = QLineEdit(placeholderText="Find a class", clearButtonEnabled=True)
        self.search.textChanged.connect(self._filter)
        self.list = QListWidget(uniformItemSizes=True)
        self.list.setAccessibleName(name)
        self.list.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.list.itemChanged.connect(self.edited)
        self.setLayout(column(self.search, self.list))

    def display(self, names: Sequence[str], ticked: Collection[str]) -> None:
        self.list.blockSignals(True)
        if list(names) != self.names:
            self.names = list(names)
            self.list.clear()
            self.list.addItems(self.names)
            self._filter(self.search.text())
        chosen = set(ticked)
        for name, item in self._items():
            item.setCheckState(Qt.CheckState.Checked if name in chosen else Qt.CheckState.Unchecked)
        self.list.blockSignals(False)

    def ticked(self) -> tuple[str, ...]:
        return tuple(name for name, item in self._items() if item.checkState() == Qt.CheckState.Checked)

    def _items(self) -> list[tuple[str, QListWidgetItem]]:
        return [(name, self.list.item(index)) for index, name in enumerate(self.names)]

    def _filter(self, text: str) -> None:
        wanted = name_key(text)
        for name, item in self._items():
            item.setHidden(wanted not in name_key(name))
