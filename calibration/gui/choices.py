"""The part of the flow that needs no worker: the plan, and the intents that edit it."""

import secrets
from collections.abc import Callable
from contextlib import suppress
from functools import wraps
from pathlib import Path
from typing import Any, Concatenate, ParamSpec, TypeVar

from bci_zs.errors import InputError
from bci_zs.io.settings_file import load_settings
from bci_zs.io.tables.attributes import read_attributes
from bci_zs.settings import Settings
from calibration.gui.plan import Plan
from calibration.protocol import Protocol, default_classes, find_pictures

State = TypeVar("State", bound="Choices")
Arguments = ParamSpec("Arguments")


def intent(
    method: Callable[Concatenate[State, Arguments], None],
) -> Callable[Concatenate[State, Arguments], None]:
    """An intent clears the last problem, and bad input becomes the new one."""

    @wraps(method)
    def guarded(state: State, /, *arguments: Arguments.args, **options: Arguments.kwargs) -> None:
        state.problem = None
        try:
            method(state, *arguments, **options)
        except InputError as error:
            state.problem = str(error)

    return guarded


class Choices:
    def __init__(self, settings: Settings, attributes: Path | None) -> None:
        self.problem: str | None = None
        self.plan = Plan(settings=settings, protocol=Protocol(seed=secrets.randbelow(2**31)))
        self.classes: tuple[str, ...] = ()  # of the attribute table
        self.pictures: dict[str, Path] = {}  # of the classes being shown
        self._use_table(attributes)

    @intent
    def choose_codes(self, path: Path) -> None:
        settings = self.plan.with_setting("markers", map={}).settings
        self._keep(self.plan.changed(settings=load_settings(None, [f"markers.map={path}"], settings)))

    @intent
    def choose_pictures(self, folder: Path | None) -> None:
        self.edit_protocol(pictures=folder)
        self._find_pictures(self.plan.protocol.shown + self.plan.protocol.unseen)

    @intent
    def choose_screen(self, number: int) -> None:
        self._keep(self.plan.changed(screen=number))

    @intent
    def choose_markers(self, outside: bool, stream: str | None) -> None:
        self._keep(self.plan.changed(outside=outside, markers=stream))

    @intent
    def edit_marker_settings(self, **changes: Any) -> None:
        self._keep(self.plan.with_setting("markers", **changes))

    @intent
    def edit_epoch(self, key: str, seconds: float) -> None:
        settings = load_settings(None, [f"epoch.{key}={seconds}"], self.plan.settings)
        self._keep(self.plan.changed(settings=settings))

    @intent
    def edit_protocol(self, **changes: Any) -> None:
        protocol = self.plan.protocol.edited(**changes)
        if self.plan.done and not self.plan.outside and protocol.shown != self.plan.protocol.shown:
            raise InputError("That class is being shown in this calibration, so it cannot be kept unseen.")
        self._keep(self.plan.changed(protocol=protocol))

    def _keep(self, plan: Plan) -> None:
        self.plan = plan
        if plan.under_way:
            with suppress(InputError):  # the recorder shares the disk, and says what is wrong with it
                plan.save()

    def _use_table(self, path: Path | None) -> None:
        self.classes = tuple(read_attributes(path).index)
        shown, unseen = default_classes(self.classes)
        protocol = self.plan.protocol.edited(shown=shown, unseen=unseen)
        self._keep(self.plan.changed(attributes=path and path.resolve(), protocol=protocol))

    def _find_pictures(self, classes: tuple[str, ...]) -> None:
        folder = self.plan.protocol.pictures
        self.pictures = find_pictures(folder, classes) if folder else {}
