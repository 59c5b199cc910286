"""The dialog that changes the candidates while decoding goes on."""

from collections.abc import Callable, Collection

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QDialog, QFileDialog, QWidget

from bci_zs.display.class_list import ClassList
from bci_zs.display.parts import button, column, label, row
from bci_zs.display.state import LiveState
from bci_zs.online.messages import Intent, SetCandidates

TABLES = "Tables and lists (*.csv *.tsv *.txt *.xlsx);;All files (*)"


class CandidatesDialog(QDialog):
    def __init__(self, state: LiveState, send: Callable[[Intent], object], parent: QWidget) -> None:
        super().__init__(parent)
        self.send = send
        self.known = list(state.setup.classes or state.setup.candidates)
        self.classes = ClassList("Candidates")
        self.classes.edited.connect(self._count)
        self.count = label(style="muted")
        self.apply = button(
            "&Rank these", lambda: self._finish(SetCandidates(self.classes.ticked())), "primary"
        )
        self.apply.setDefault(True)
        trained = state.setup.trained
        layout = column(
            row(
                button("&All", lambda: self.tick(self.known)),
                button("&Unseen", lambda: self.tick(set(self.known) - trained)),
                button("&Trained", lambda: self.tick(trained)),
                button("&None", lambda: self.tick(())),
            ),
            self.classes,
            self.count,
            row(button("From a &file…", self._browse), None, button("Cancel", self.reject), self.apply),
        )
        layout.setContentsMargins(16, 16, 16, 16)
        self.setLayout(layout)
        self.setWindowTitle("Candidates")
        self.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        self.resize(440, 560)
        self.tick(state.setup.candidates)

    def tick(self, names: Collection[str]) -> None:
        self.classes.display(self.known, names)
        self._count()

    def _count(self) -> None:
        count = len(self.classes.ticked())
        self.count.setText(f"{count} of {len(self.known)} ticked" + ": tick at least two" * (count < 2))
        self.apply.setEnabled(count >= 2)

    def _browse(self) -> None:
        if path := QFileDialog.getOpenFileName(self, "Candidates", filter=TABLES)[0]:
            self._finish(SetCandidates(path=path))

    def _finish(self, intent: SetCandidates) -> None:
        self.send(intent)
        self.accept()
