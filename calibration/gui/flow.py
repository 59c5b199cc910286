"""The seven steps as one state, which the window shows, and the intents that change it. There is no Qt."""

from collections.abc import Callable, Sequence
from pathlib import Path

from bci_zs.errors import InputError, listing
from bci_zs.io.recorder import new_recording_path
from bci_zs.io.tables.attributes import read_attributes
from bci_zs.online.messages import Intent
from bci_zs.settings import Settings
from calibration.gui.channels import Channels
from calibration.gui.choices import Choices, intent
from calibration.gui.learning import Learning
from calibration.gui.link import Link, Phase
from calibration.gui.log import TrialLog
from calibration.gui.messages import (
    Captured,
    Connected,
    Decode,
    Failure,
    Record,
    Resting,
    Started,
    Strays,
    Trained,
)
from calibration.gui.order import Step, obstacle
from calibration.gui.plan import Plan, unfinished_plan
from calibration.gui.review import Review
from calibration.gui.streams import Streams
from calibration.protocol import QUICK, Presentation

LOST_IN_A_ROW = 3  # trials, after which the stimuli pause


class Flow(Choices):
    def __init__(self, settings: Settings, attributes: Path | None, folder: Path) -> None:
        """Recordings, plans and models go to `folder`."""
        super().__init__(settings, attributes)
        self.folder = folder
        self.step = Step.CONNECT
        self.offer = unfinished_plan(folder)
        self.link: Link | None = None
        self.review: Review | None = None
        self.learning = Learning()
        self.log = TrialLog()
        self.streams = Streams()
        self._trouble: str | None = None  # at the last poll
        self._blank = self.plan, self.classes

    # What can be done now

    @property
    def phase(self) -> Phase:
        return self.link.phase if self.link else Phase.CLOSED

    @property
    def busy(self) -> bool:
        return self.link is not None and self.link.busy

    @property
    def recording(self) -> bool:
        return self.link is not None and self.link.busy and not self.link.decoding

    @property
    def ready(self) -> bool:
        """Whether an amplifier is connected and has no task."""
        return self.phase is Phase.RESTING and self.plan.has_amplifier

    @property
    def channels(self) -> Channels | None:
        return self.link.channels if self.link else None

    @property
    def presentation(self) -> Presentation | None:
        return self.link.presentation if self.link else None

    @property
    def paused(self) -> bool:
        return self.presentation is not None and self.presentation.paused

    @property
    def news(self) -> str | None:
        """What the session has to say, unless the live display is showing it."""
        return self.link.watch.notice if self.link and not (self.step is Step.LIVE and self.busy) else None

    @property
    def trained(self) -> Trained | None:
        return self.review.trained if self.review else None

    @intent
    def go(self, step: Step) -> None:
        if reason := obstacle(self, step):
            raise InputError(reason)
        if step is Step.RECORD and not self.plan.outside:
            self._find_pictures(self.plan.protocol.shown)
        self.step = step
        if step is Step.TRAIN and not (self.review and self.review.is_of(self.plan)):
            self.train()

    # 1. Connect

    @intent
    def connect(self, stream: str | None) -> None:
        """None is the simulated amplifier. A calibration that is under way goes on with the new stream."""
        practice = stream is None
        if self.trained and not (self.plan.has_amplifier or practice):  # to go live with a model from files
            self.plan = self.plan.changed(recordings=(), outside=False)
        elif not (self.plan.has_amplifier and self.plan.practice == practice):
            self._start_afresh()
            if practice:
                self.edit_protocol(**QUICK)
        elif stream != self.plan.stream and not self.plan.under_way:
            self.plan = self.plan.with_setting("channels", **dict(self._blank[0].settings.channels))
        self._open(self.plan.changed(stream=stream, practice=practice))

    @intent
    def open_recordings(self, paths: Sequence[Path]) -> None:
        self._start_afresh()
        self._open(self.plan.changed(recordings=tuple(paths), outside=True))

    @intent
    def accept_offer(self) -> None:
        if plan := self.offer:
            classes = tuple(read_attributes(plan.attributes).index)
            self._start_afresh()
            self.classes, self.offer = classes, None
            self._open(plan)
            self.learning = Learning(plan.curve)
            self.learning.block_ended(plan.blocks_done, plan.done)

    @intent
    def start_afresh(self) -> None:
        """Dismiss the calibration that is offered or under way. Its recordings stay."""
        plan = self.plan if self.plan.under_way else self.offer
        self._start_afresh()
        self.offer = None
        if plan:
            plan.changed(finished=True).save()

    # 2. Check, and 3. Protocol

    @intent
    def toggle_channel(self, column: int) -> None:
        if self.channels:
            self._keep(self.channels.toggled(self.plan, column))

    @intent
    def regroup(self, columns: Sequence[int], group: str) -> None:
        if self.channels:
            self._keep(self.channels.regrouped(self.plan, columns, group))

    @intent
    def choose_table(self, path: Path | None) -> None:
        self._use_table(path)
        if self.plan.practice:  # the simulated participant is built from the table
            self._open(self.plan)

    # 4. Record, and 5. Enough data?

    @intent
    def record(self) -> None:
        """Start, or go on in a new file: with one more block, if the planned ones are done."""
        if not (self.link and self.ready):
            raise InputError("The amplifier is not connected, or is busy decoding. See steps 1 and 7.")
        presentation = None
        if not self.plan.outside:
            self.edit_protocol(blocks=max(self.plan.protocol.blocks, self.plan.blocks_done + 1))
            protocol = self.plan.protocol
            self._find_pictures(protocol.shown)
            presentation = Presentation(protocol, protocol.shown, protocol.trials, self.plan.done)
        self.link.start(Record(self.plan, new_recording_path(self.folder)), presentation, self.plan.tail_s)
        self.step = Step.RECORD

    @intent
    def add_block(self) -> None:
        if self.link and self.link.presentation and self.phase is Phase.RUNNING and self.recording:
            self.edit_protocol(blocks=self.plan.protocol.blocks + 1)
            self.link.presentation.total = self.plan.protocol.trials
        else:
            self.record()

    def pause(self, paused: bool) -> None:
        """Only going on clears a problem: on one screen, the operator has to pause to read it."""
        if self.link and self.link.presentation and self.link.phase is Phase.RUNNING:
            if not paused:
                self.problem = self.link.trouble
            self.link.presentation.paused = paused or bool(self.link.trouble)

    def mark_bad(self) -> None:
        if self.link and self.recording and self.log.can_mark_bad:
            self.link.mark_bad()
            self.log.mark_bad()

    @intent
    def stop(self) -> None:
        if self.link:
            self.link.stop()

    def present(self, draw: Callable[[], None]) -> None:
        """Call this every few milliseconds. See `Link.present`."""
        if self.link and (presentation := self.link.presentation):
            self.link.present(draw)
            if self.recording and presentation.done > self.plan.done:
                self._count_trial(presentation.stimulus)

    # 6. Train, and 7. Go live

    @intent
    def train(self) -> None:
        self.learning.cancel()
        self.cancel_training()
        self.review = Review(self.plan, new_recording_path(self.folder).with_suffix(".npz"))

    @intent
    def cancel_training(self) -> None:
        if self.review:
            self.review.cancel()

    @intent
    def save_copy(self, path: Path) -> None:
        if self.review:
            self.review.save_copy(path)

    @intent
    def go_live(self, outside: bool, markers: str | None) -> None:
        """On cues of the unseen classes, or on another program's markers with every class as a candidate."""
        if not (self.link and self.ready and (trained := self.trained)):
            raise InputError(obstacle(self, Step.LIVE) or "The amplifier is not connected, or is busy.")
        unseen = tuple(name for name in self.plan.protocol.unseen if name not in trained.classes)
        cued = () if outside else unseen
        if not outside and len(cued) < 2:
            raise InputError("Cued trials need at least two unseen classes. Tick them in step 3.")
        self._find_pictures(cued)
        task = Decode(trained.path, new_recording_path(self.folder), markers, cued)
        self.link.start(task, None if outside else Presentation(self.plan.protocol, cued), self.plan.tail_s)
        self.step = Step.LIVE

    def change_candidates(self, change: Intent) -> None:
        if self.link:
            self.link.worker.send(change)

    # What the workers report

    def poll(self) -> None:
        if link := self.link:
            for message in link.poll():
                self._receive(link, message)
            self._follow_trouble(link)
        self.problem = self.learning.poll(self.plan) or self.problem
        if self.learning.curve != self.plan.curve:
            self._keep(self.plan.changed(curve=self.learning.curve))
        if review := self.review:
            self.problem = review.poll() or self.problem
            if review.trained and review.is_of(self.plan) and not (self.plan.finished or self.busy):
                self._keep(self.plan.changed(finished=True))

    def close(self) -> None:
        """Ends every worker. A recording is closed whole."""
        self.learning.cancel()
        if self.review:
            self.review.cancel()
        if self.link:
            self.link.close()

    def _receive(self, link: Link, message: object) -> None:
        match message:
            case Failure(text):
                self.problem = text
            case Connected() if link.channels:
                if unknown := link.channels.unknown(self.plan.settings.channels):
                    self.problem = f"The settings name channels that this signal lacks: {listing(unknown)}."
                if self.step is Step.CONNECT:
                    self.step = Step.LIVE if self.trained else Step.RECORD if self.plan.done else Step.CHECK
            case Started(path) if not link.decoding:
                self.log.can_mark_bad = False
                self._keep(self.plan.changed(recordings=(*self.plan.recordings, path), finished=False))
            case Captured(label, problem):
                if self.plan.outside:
                    self._count_trial(label)
                self.log.captured(lost=bool(problem))
                if problem and link.phase is Phase.RUNNING:
                    self._report_loss(problem)
                self.learning.block_ended(self.plan.blocks_done, self.plan.done)
            case Strays(texts):
                self.log.strays = texts
            case Resting() if not link.decoding and self.plan.done:
                if self.plan.outside:  # a first block shows no repeat to tell that it has ended
                    self.learning.block_ended(1, self.plan.done)
                self.step = Step.ENOUGH if self.step is Step.RECORD else self.step

    def _follow_trouble(self, link: Link) -> None:
        """Trouble pauses the stimuli, and its message goes once it is over."""
        if self._trouble and not link.trouble and self._trouble in (self.problem or ""):
            self.problem = None
        self._trouble = link.trouble
        if link.trouble and link.presentation and not link.presentation.paused:
            link.presentation.paused = True
            self.problem = f"Paused. {link.trouble} Go on once that is mended."

    def _report_loss(self, reason: str) -> None:
        self.problem = f"A trial was lost: {reason}."
        if self.presentation and (count := self.log.lost_in_a_row) >= LOST_IN_A_ROW:
            self.pause(True)
            self.problem = f"Paused, because {count} trials in a row were lost: {reason}."

    def _count_trial(self, label: str | None) -> None:
        self.log.add(label := label or "class unknown")
        self._keep(self.plan.changed(done=self.plan.done + 1, heard=self.plan.heard | {label}))

    def _open(self, plan: Plan) -> None:
        if self.link:
            self.link.close()
        self.plan, self.link = plan, Link(plan)

    def _start_afresh(self) -> None:
        """A calibration that is left unfinished is offered, as it would be at the next start."""
        self.close()
        if self.plan.under_way and self.plan.done and not self.plan.finished:
            self.offer = self.plan
        (self.plan, self.classes), self.link, self.learning = self._blank, None, Learning()
        self.review, self.log = None, TrialLog()
