"""Ticking some classes out of many."""

from collections.abc import Collection, Sequence

from PySide6.QtCore import Qt, Signal
from PySide6.QtWidgets import QLineEdit, QListWidget, QListWidgetItem, QWidget

from bci_zs.display.parts import ELIDE, column
from bci_zs.names import name_key


class ClassList(QWidget):
    edited = Signal()

    def __init__(self, name: str) -> None:
        super().__init__()
        self.given: Sequence[str] = ()
        self.names: Sequence[str] = ()  # in the order shown
        self.search = QLineEdit(placeholderText="Find a class", clearButtonEnabled=True)
        self.search.textChanged.connect(self._filter)
        self.list = QListWidget()
        self.list.setUniformItemSizes(True)
        self.list.setTextElideMode(ELIDE)
        self.list.setAccessibleName(name)
        self.list.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.list.itemChanged.connect(self.edited)
        self.setLayout(column(self.search, self.list))

    def display(self, names: Sequence[str], ticked: Collection[str]) -> None:
        """A new list starts with the ticked names. After that, no name moves under the user's hand."""
        chosen = set(ticked)
        self.list.blockSignals(True)
        if names is not self.given:
            self.given, self.names = names, sorted(names, key=lambda name: name not in chosen)
            self.list.clear()
            self.list.addItems(self.names)
            self._filter(self.search.text())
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
