"""bci-zs inspect"""

import json
import textwrap
from collections.abc import Iterator
from pathlib import Path
from typing import Annotated, Any

from typer import Argument

from bci_zs.cli.options import Config, Json, Overrides

MOST_MARKERS = 100  # kinds listed; --json has them all


def inspect(
    file: Annotated[Path, Argument(help="A recording, an fMRI run, a trial table or a model.")],
    as_json: Json = False,
    config: Config = None,
    overrides: Overrides = None,
) -> None:
    """Show a file's streams, channels, rate, markers, and anything odd."""
    from bci_zs.io.settings_file import load_settings
    from bci_zs.session.terminal import printable
    from calibration.data.inspection import inspect_file

    summary = inspect_file(file, load_settings(config, overrides))
    print(json.dumps(summary) if as_json else "\n".join(map(printable, _lines(summary))))


def _lines(summary: dict[str, Any]) -> Iterator[str]:
    facts = {
        "format": "{}",
        "rate_hz": "{:g} Hz",
        "measured_rate_hz": "measured {:g} Hz",
        "epochs": "{:,} epochs",
        "samples": "{:,} samples each" if summary["epochs"] else "{:,} samples",
        "duration_s": "{:,.1f} s",
        "features": "{:,} features",
    }
    yield f"{summary['file']}: " + ", ".join(
        form.format(summary[key]) for key, form in facts.items() if summary[key]
    )
    if summary["streams"]:
        yield from ("", "Streams")
    for stream in summary["streams"]:
        yield (
            "  {id}  '{name}' ({role}): type '{type}', {channels} × {format}, "
            "{rate_hz:g} Hz, {samples:,} samples"
        ).format_map(stream) + (f", on {stream['host']}" if stream["host"] else "")
    if summary["channels"]:
        yield from ("", f"Channels ({len(summary['channels'])})")
        yield from _channel_lines(summary["channels"])
    if events := summary["events"]:
        yield from ("", f"Markers ({sum(events.values())})")
        yield from (f"  {count:>6}  {text[:100]}" for text, count in list(events.items())[:MOST_MARKERS])
        if len(events) > MOST_MARKERS:
            yield f"  and {len(events) - MOST_MARKERS} more kinds, which --json lists"
    if summary["notes"]:
        yield from ("", "Notes")
    for note in summary["notes"]:
        yield from _wrapped(f"- {note}")


def _channel_lines(channels: list[dict[str, Any]]) -> Iterator[str]:
    """One paragraph for the channels of each type, unit and electrode group."""
    kinds: dict[str, list[str]] = {}
    for channel in channels:
        group = channel.get("group") and f"group {channel['group']}"
        kind = ", ".join(filter(None, [channel["type"], channel.get("unit"), group]))
        kinds.setdefault(kind, []).append(channel["name"])
    for kind, names in kinds.items():
        yield from _wrapped(f"{len(names)} {kind}: {', '.join(names)}")


def _wrapped(text: str) -> list[str]:
    return textwrap.wrap(
        text,
        100,
        initial_indent="  ",
        subsequent_indent="    ",
        break_on_hyphens=False,
        break_long_words=False,
    )
