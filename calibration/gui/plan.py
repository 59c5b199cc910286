"""Every choice of one calibration, and how far it has come. It is kept on disk, to go on after a crash."""

from contextlib import suppress
from pathlib import Path
from typing import Any, Self

from pydantic import ValidationError

from bci_zs.io.atomic import atomic_path
from bci_zs.settings import Section, Settings
from calibration.gui.messages import BlockScore
from calibration.protocol import Protocol, duration_text

SUFFIX = ".plan.json"
MARGIN_S = 0.5


class Plan(Section):
    stream: str | None = None  # the amplifier's id
    practice: bool = False  # the simulated amplifier
    attributes: Path | None = None  # the built-in table if None
    settings: Settings = Settings()
    protocol: Protocol = Protocol()
    screen: int | None = None  # the participant's, from 1; 0 for the preview alone; None until chosen
    outside: bool = False  # another program shows the stimuli
    markers: str | None = None  # its marker stream; None if its markers are on a trigger channel
    recordings: tuple[Path, ...] = ()
    done: int = 0  # trials so far
    heard: frozenset[str] = frozenset()  # the classes of those trials
    curve: tuple[BlockScore, ...] = ()  # the accuracy after each block
    finished: bool = False  # trained on or dismissed, so not offered again

    def changed(self, **changes: Any) -> Self:
        return self.model_copy(update=changes)

    def with_setting(self, section: str, **changes: Any) -> Self:
        values = getattr(self.settings, section).model_copy(update=changes)
        return self.changed(settings=self.settings.model_copy(update={section: values}))

    @property
    def has_amplifier(self) -> bool:
        return self.practice or self.stream is not None

    @property
    def under_way(self) -> bool:
        """Whether it has made a recording of its own."""
        return self.has_amplifier and bool(self.recordings)

    @property
    def blocks_done(self) -> int:
        """Another program's block is taken to end when its classes start to repeat."""
        if not self.outside:
            return self.done // max(1, len(self.protocol.shown))
        return self.done // len(self.heard) if 0 < len(self.heard) < self.done else 0

    @property
    def tail_s(self) -> float:
        """How long recording goes on after the last marker."""
        return max(0.0, self.settings.epoch.stop_s + self.settings.markers.delay_s) + MARGIN_S

    def progress_text(self) -> tuple[str, str]:
        """How far the recording is, and how much is left."""
        if self.outside:
            return f"{self.done} trials of {len(self.heard)} classes", ""
        protocol, block = self.protocol, min(self.blocks_done + 1, self.protocol.blocks)
        if self.done >= protocol.trials:
            return f"All {self.done} trials are recorded", ""
        left = duration_text((protocol.trials - self.done) * protocol.trial_s)
        return f"{self.done} of {protocol.trials} trials", f"block {block} of {protocol.blocks}, {left} to go"

    def save(self) -> None:
        """Beside its first recording."""
        with atomic_path(self.recordings[0].with_suffix(SUFFIX)) as scratch:
            scratch.write_text(self.model_dump_json(indent=1), encoding="utf-8")


def unfinished_plan(folder: Path) -> Plan | None:
    """The latest calibration in the folder that has trials and was neither trained on nor dismissed."""
    for path in sorted(folder.glob(f"*{SUFFIX}"), reverse=True):
        with suppress(OSError, ValidationError):
            plan = Plan.model_validate_json(path.read_bytes())
            recordings = tuple(path.with_name(recording.name) for recording in plan.recordings)
            if plan.done and recordings and not plan.finished and all(map(Path.exists, recordings)):
                return plan.changed(recordings=recordings)
    return None
