"""Step 6: training, its accuracy, and what the model relies on."""

from pathlib import Path

from PySide6.QtWidgets import QFileDialog, QFrame, QPlainTextEdit, QProgressBar, QSizePolicy

from bci_zs.display.bars import Bars
from bci_zs.display.parts import button, card, column, label, line, row
from bci_zs.display.state import Bar
from calibration.gui.flow import Flow
from calibration.gui.order import Step, obstacle
from calibration.gui.review import Review
from calibration.gui.steps.page import Page

MEASURES = {"unseen": "Rank accuracy on unseen classes", "seen": "Rank accuracy on trained classes"}
SHARES = {"channels": "Influence by channel", "bands": "Influence by band", "times": "Influence by time"}
MOST_BARS = 13


class TrainPage(Page):
    name = "Train"
    title = "Train and review"

    def __init__(self, flow: Flow) -> None:
        super().__init__(flow)
        self.stage, self.bar = line(), QProgressBar(textVisible=False)
        self.cancel = button("&Cancel", flow.cancel_training)
        self.again = button("Train &again", flow.train)
        self.save = button("&Save a copy…", self._save)
        self.figures = {key: label(style="figure") for key in MEASURES}
        self.details = {key: label(style="muted", wrap=True) for key in MEASURES}
        self.about = QPlainTextEdit(readOnly=True, tabChangesFocus=True)
        self.about.setFrameShape(QFrame.Shape.NoFrame)
        self.about.setAccessibleName("About the model")
        self.about.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Ignored)
        self.shares = {
            key: Bars("Shown once the model is trained.", name_share=0.5 if key == "times" else 0.3)
            for key in SHARES
        }
        scores = [(card(MEASURES[key], self.figures[key], self.details[key], None), 1) for key in MEASURES]
        self.setLayout(
            column(
                card(row((self.stage, 2), (self.bar, 1), self.cancel, self.again, self.save)),
                (row(*scores, (card("The model", (self.about, 1)), 1)), 2),
                (row(*[(card(SHARES[key], (self.shares[key], 1)), 1) for key in SHARES]), 4),
            )
        )

    def lead(self) -> str:
        simulated = " These results are simulated." * self.flow.plan.practice
        return f"Accuracy comes from trials that were left out of training.{simulated}"

    def refresh(self) -> None:
        if (review := self.flow.review) is None:
            return
        progress, trained = review.progress, review.trained
        self.stage.setText(review.stage_text())
        self.bar.setVisible(progress is not None)
        self.cancel.setVisible(progress is not None)
        self.again.setVisible(progress is None and len(review.scores) < len(MEASURES))
        self.save.setEnabled(trained is not None)
        if progress:
            self.bar.setRange(0, progress.total)
            self.bar.setValue(progress.done)
        for key in MEASURES:
            figure, detail = review.score_text(key)
            self.figures[key].setText(figure)
            self.details[key].setText(detail)
        about = "\n".join((trained.description, *trained.notes)) if trained else ""
        if about != self.about.toPlainText():
            self.about.setPlainText(about)
        for key, bars in self.shares.items():
            bars.display(_bars(review, key))

    def way_on(self) -> tuple[str, str | None]:
        if not self.flow.plan.has_amplifier:
            return "Co&nnect to go live", None if self.flow.trained else "Train a model first."
        return "Go &live", obstacle(self.flow, Step.LIVE)

    def proceed(self) -> None:
        flow, plan = self.flow, self.flow.plan
        flow.go(Step.LIVE if plan.has_amplifier else Step.CONNECT)
        if flow.ready:
            flow.go_live(plan.outside, plan.markers)

    def _save(self) -> None:
        dialog = QFileDialog(self, "Save the model and its settings", "model.npz", "Models (*.npz)")
        dialog.setAcceptMode(QFileDialog.AcceptMode.AcceptSave)
        dialog.setDefaultSuffix("npz")
        if dialog.exec():
            self.flow.save_copy(Path(dialog.selectedFiles()[0]))


def _bars(review: Review, key: str) -> list[Bar]:
    shares = getattr(review.trained, key) if review.trained else {}
    return [Bar(name, share, f"{share:.0%}") for name, share in list(shares.items())[:MOST_BARS]]
