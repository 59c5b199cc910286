"""The state of the second step: the signal as it looks now, and which channels are in use."""

from collections.abc import Collection
from typing import NamedTuple

from bci_zs.display.preview import Scroll
from bci_zs.names import name_key
from bci_zs.settings import ChannelSettings
from calibration.gui.messages import Connected, Health
from calibration.gui.plan import Plan


class ChannelRow(NamedTuple):
    name: str
    group: str
    quality: str
    used: bool
    faulty: bool


class Channels:
    """The choices themselves are the plan's settings, which training reads."""

    def __init__(self, connected: Connected) -> None:
        self.signal, self.names, self._guessed = connected.signal, connected.names, connected.groups
        self.scroll = Scroll()
        self.health: Health | None = None
        self._inputs: tuple[object, object] = (None, None)
        self._rows: list[ChannelRow] = []

    def rows(self, plan: Plan) -> list[ChannelRow]:
        """The same list until the settings or the health change."""
        if self._inputs[0] is not plan.settings or self._inputs[1] is not self.health:
            self._inputs, self._rows = (plan.settings, self.health), self._make_rows(plan)
        return self._rows

    def _make_rows(self, plan: Plan) -> list[ChannelRow]:
        chosen, markers = plan.settings.channels, plan.settings.markers
        kept, excluded = (set(map(name_key, names)) for names in (chosen.keep, chosen.exclude))
        sources = {name_key(name) for name in (markers.channel, markers.photodiode) if name}
        groups = {name_key(name): group for group, members in chosen.groups.items() for name in members}
        rows = []
        for column, (name, guess) in enumerate(zip(self.names, self._guessed, strict=True)):
            key = name_key(name)
            fault = "carries markers" if key in sources else self._fault(column)
            used = key not in excluded | sources and (not fault or key in kept)
            rows.append(
                ChannelRow(name, groups.get(key, guess), fault or self._good(column), used, bool(fault))
            )
        return rows

    def left_out(self, plan: Plan) -> list[int]:
        return [column for column, row in enumerate(self.rows(plan)) if not row.used]

    def toggled(self, plan: Plan, column: int) -> Plan:
        """Leave a channel out, or take it back whatever screening says."""
        row, chosen = self.rows(plan)[column], plan.settings.channels
        keep, exclude = _without(chosen.keep, [row.name]), _without(chosen.exclude, [row.name])
        if row.used:
            exclude += (row.name,)
        elif row.faulty:
            keep += (row.name,)
        return plan.with_setting("channels", keep=keep, exclude=exclude)

    def regrouped(self, plan: Plan, columns: Collection[int], group: str) -> Plan:
        """Move channels to a group, or back to their guessed ones if it has no name."""
        moved = tuple(self.names[column] for column in columns)
        groups = {name: _without(members, moved) for name, members in plan.settings.channels.groups.items()}
        if group := group.strip():
            groups[group] = groups.get(group, ()) + moved
        return plan.with_setting(
            "channels", groups={name: members for name, members in groups.items() if members}
        )

    def unknown(self, chosen: ChannelSettings) -> list[str]:
        """The names in the settings that this signal does not have."""
        grouped = [name for members in chosen.groups.values() for name in members]
        return list(_without((*chosen.keep, *chosen.exclude, *grouped), self.names))

    def _fault(self, column: int) -> str | None:
        return self.health.faults.get(column) if self.health else None

    def _good(self, column: int) -> str:
        if self.health is None:
            return "…"
        unit = " µV" if self.signal.channels[column].unit else ""
        return f"good, {float(f'{self.health.sizes[column]:.2g}'):g}{unit}"


def _without(names: Collection[str], others: Collection[str]) -> tuple[str, ...]:
    keys = set(map(name_key, others))
    return tuple(name for name in names if name_key(name) not in keys)
