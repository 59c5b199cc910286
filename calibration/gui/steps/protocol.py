"""Step 3: the classes, how they are shown, and where markers come from."""

from functools import partial
from pathlib import Path

from PySide6.QtCore import QSignalBlocker
from PySide6.QtGui import QGuiApplication
from PySide6.QtWidgets import QBoxLayout, QCheckBox, QDoubleSpinBox, QFileDialog

from bci_zs.display.candidates import TABLES
from bci_zs.display.class_list import ClassList
from bci_zs.display.parts import button, card, choice, column, form, label, line, offer, row
from bci_zs.errors import listing
from calibration.gui.file_markers import markers_text
from calibration.gui.flow import Flow
from calibration.gui.order import Step
from calibration.gui.plan import Plan
from calibration.gui.steps.markers import from_option, marker_options, to_option
from calibration.gui.steps.page import Page
from calibration.protocol import duration_text

BROWSE = "\0browse"
OUTSIDE = (
    "Send one marker at each stimulus onset: the name of its class, or a code that a two-column table "
    "maps to one. The marker 'bad' drops the trial before it. Other markers are ignored.\n\n"
    "Show at least eight classes, each once in every block."
)
TIMING = {
    "blocks": "&Blocks",
    "stimulus_s": "St&imulus",
    "fixation_min_s": "&Fixation, from",
    "fixation_max_s": "Fixation, to",
}


class ProtocolPage(Page):
    name = "Protocol"
    title = "Plan the calibration"

    def __init__(self, flow: Flow) -> None:
        super().__init__(flow)
        self.plan: Plan | None = None
        self.table = choice(self._choose_table)
        self.source = choice(lambda option: flow.choose_markers(*from_option(option)))
        self.trigger = choice(lambda name: flow.edit_marker_settings(channel=name))
        self.codes = choice(self._choose_codes)
        self.photodiode = choice(lambda name: flow.edit_marker_settings(photodiode=name))
        self.epoch = {key: _seconds(-10) for key in ("start_s", "stop_s")}
        self.markers = form(
            ("Attribute &table", self.table), ("Sti&muli", self.source), ("Trigger channel", self.trigger),
            ("Marker codes", self.codes), ("Photodiode", self.photodiode),
            ("&Epoch, from", self.epoch["start_s"]), ("Epoch, to", self.epoch["stop_s"]),
        )  # fmt: skip
        self.pictures = choice(self._choose_pictures)
        self.screens = choice(flow.choose_screen)
        self.patch = QCheckBox("&Photodiode patch, bottom left")
        self.patch.clicked.connect(lambda patch: flow.edit_protocol(patch=patch))
        self.numbers = {key: _seconds(0.05) for key in TIMING if key != "blocks"}
        self.numbers["blocks"] = QDoubleSpinBox(decimals=0, minimum=1, maximum=99)
        for boxes, edit in ((self.numbers, self._edit_timing), (self.epoch, self._edit_epoch)):
            for key, box in boxes.items():
                box.setKeyboardTracking(False)
                box.valueChanged.connect(partial(edit, key))
        self.total, self.sum = label(style="figure"), label(style="muted", wrap=True)
        fields = [(name, self.numbers[key]) for key, name in TIMING.items()]
        self.presentation = card(
            "Presentation",
            form(("Sho&w", self.pictures), ("&Screen", self.screens), ("", self.patch), *fields),
            None,
            row(self.total, (self.sum, 1)),
        )
        self.shown, self.unseen = ClassList("Classes to show"), ClassList("Classes to keep unseen")
        self.shown.edited.connect(lambda: flow.edit_protocol(shown=self.shown.ticked()))
        self.unseen.edited.connect(self._edit_unseen)
        self.shown_count, self.unseen_count = line("heading"), line("heading")
        self.shown_card = card(self.shown_count, (self.shown, 1), self._buttons("shown"))
        unseen_card = card(self.unseen_count, (self.unseen, 1), self._buttons("unseen"))
        self.about_markers = label(wrap=True)
        self.explanation = card("Markers", self.about_markers, None)
        left = column(
            card("Classes and markers", self.markers), (self.presentation, 1), (self.explanation, 1)
        )
        self.setLayout(row((left, 3), (self.shown_card, 2), (unseen_card, 2)))
        self.refresh()

    def lead(self) -> str:
        if self.flow.plan.done:
            return "Recording has begun, so the table, the stimuli and the classes to show are fixed."
        if self.flow.plan.outside:
            return "Each trial needs a marker that names a class in the attribute table."
        timing = "Practice shortens" if self.flow.plan.practice else "The default is"
        return f"Each block shows every class once, shuffled. {timing} the paper's timing."

    def next_step(self) -> Step:
        return Step.RECORD if self.flow.plan.has_amplifier else Step.TRAIN

    def screen_number(self) -> int:
        """The participant's screen, from 1; 0 for none. By default it is not the operator's."""
        screens = QGuiApplication.screens()
        if self.flow.plan.screen is not None:
            return min(self.flow.plan.screen, len(screens))
        others = [number for number, screen in enumerate(screens, 1) if screen is not self.screen()]
        return others[0] if others else int(not self.flow.plan.practice)

    def refresh(self) -> None:
        flow, plan = self.flow, self.flow.plan
        source = to_option(plan.outside, plan.markers)
        offer(self.source, marker_options(flow, "Shown by this application", source), source)
        screens = {
            number: f"Screen {number}, {screen.size().width()} × {screen.size().height()}"
            + " (this one)" * (screen is self.screen())
            for number, screen in enumerate(QGuiApplication.screens(), 1)
        }
        offer(self.screens, screens | {0: "Only the small preview"}, self.screen_number())
        self._offer_files(plan)
        for fixed in (self.table, self.source, self.shown_card):
            fixed.setEnabled(not (plan.done or flow.busy))
        for widget in (self.trigger, self.codes, self.photodiode, self.presentation, *self.epoch.values()):
            widget.setEnabled(not flow.busy)
        if plan is not self.plan:
            self.plan = plan
            self._show_markers(plan)
            self._show_protocol(plan)

    def _offer_files(self, plan: Plan) -> None:
        table, folder, codes = plan.attributes, plan.protocol.pictures, plan.settings.markers.map
        own = {"own": f"{table.name} ({len(self.flow.classes)} classes)"} if table else {}
        offer(self.table, {None: "The built-in table", **own, BROWSE: "Choose a file…"}, "own")
        own = {"own": f"Pictures from {folder.name}"} if folder else {}
        offer(self.pictures, {None: "Words", **own, BROWSE: "Pictures from a folder…"}, "own")
        own = {"own": listing((f"{code} = {name}" for code, name in codes.items()), 2)} if codes else {}
        offer(
            self.codes, {None: "Markers are class names", **own, BROWSE: "Table of codes and classes…"}, "own"
        )

    def _show_markers(self, plan: Plan) -> None:
        names = {name: name for name in self.flow.channels.names} if self.flow.channels else {}
        offer(self.trigger, {None: "Any declared as one"} | names, plan.settings.markers.channel)
        offer(self.photodiode, {None: "None"} | names, plan.settings.markers.photodiode)
        self.markers.setRowVisible(self.source, plan.has_amplifier)
        self.markers.setRowVisible(self.trigger, plan.outside)
        self.markers.setRowVisible(self.codes, plan.outside)
        self.markers.setRowVisible(self.photodiode, not plan.practice)
        self.about_markers.setText(OUTSIDE)
        if self.flow.link and not plan.has_amplifier:
            counts = self.flow.link.file_markers
            self.about_markers.setText(markers_text(counts, self.flow.classes, plan.settings.markers.map))
        self.explanation.setVisible(plan.outside)
        self.presentation.setHidden(plan.outside)
        self.shown_card.setHidden(plan.outside)

    def _show_protocol(self, plan: Plan) -> None:
        protocol = plan.protocol
        for key, box in self.numbers.items():
            _set(box, getattr(protocol, key))
        for key, box in self.epoch.items():
            _set(box, getattr(plan.settings.epoch, key))
        self.patch.setChecked(protocol.patch)
        self.total.setText(duration_text(protocol.trials * protocol.trial_s))
        self.sum.setText(
            f"{protocol.trials} trials, {duration_text(len(protocol.shown) * protocol.trial_s)} a block"
        )
        self.shown_count.setText(f"Show in calibration: {len(protocol.shown)}")
        purpose = "Cue live, unless trained on" if plan.outside else "Keep unseen, to cue live"
        self.unseen_count.setText(f"{purpose}: {len(protocol.unseen)}")
        self.shown.display(self.flow.classes, protocol.shown)
        self.unseen.display(self.flow.classes, protocol.unseen)

    def _edit_unseen(self) -> None:
        self.plan = None  # so that a tick that is refused is taken back
        self.flow.edit_protocol(unseen=self.unseen.ticked())

    def _edit_epoch(self, key: str, seconds: float) -> None:
        self.plan = None  # likewise
        self.flow.edit_epoch(key, seconds)

    def _edit_timing(self, key: str, value: float) -> None:
        self.flow.edit_protocol(**{key: value})

    def _buttons(self, key: str) -> QBoxLayout:
        def tick_the_rest() -> None:
            taken = set(getattr(self.flow.plan.protocol, "unseen" if key == "shown" else "shown"))
            self.flow.edit_protocol(**{key: tuple(name for name in self.flow.classes if name not in taken)})

        return row(
            button("All the rest", tick_the_rest),
            button("None", lambda: self.flow.edit_protocol(**{key: ()})),
        )

    def _choose_table(self, option: str | None) -> None:
        if option is None and self.flow.plan.attributes:
            self.flow.choose_table(None)
        elif option == BROWSE and (
            path := QFileDialog.getOpenFileName(self, "Attribute table", filter=TABLES)[0]
        ):
            self.flow.choose_table(Path(path))

    def _choose_codes(self, option: str | None) -> None:
        if option is None:
            self.flow.edit_marker_settings(map={})
        elif option == BROWSE and (
            path := QFileDialog.getOpenFileName(self, "Codes and classes", filter=TABLES)[0]
        ):
            self.flow.choose_codes(Path(path))

    def _choose_pictures(self, option: str | None) -> None:
        if option is None:
            self.flow.choose_pictures(None)
        elif option == BROWSE and (folder := QFileDialog.getExistingDirectory(self, "Folder of pictures")):
            self.flow.choose_pictures(Path(folder))


def _seconds(lowest: float) -> QDoubleSpinBox:
    return QDoubleSpinBox(decimals=2, minimum=lowest, maximum=30, singleStep=0.1, suffix=" s")


def _set(box: QDoubleSpinBox, value: float) -> None:
    with QSignalBlocker(box):
        box.setValue(value)
