"""bci-zs streams"""

from typing import Annotated

from typer import Option

from bci_zs.cli.options import Local
from bci_zs.lsl.local import stay_local


def streams(
    wait: Annotated[float, Option(min=0, metavar="SECONDS", help="How long to listen.")] = 2.0,
    local: Local = False,
) -> None:
    """List the LSL streams on this network."""
    if local:
        stay_local()
    from bci_zs.lsl.discovery import NOTHING_FOUND, list_streams
    from bci_zs.session.terminal import printable, say

    found = list_streams(wait)
    if not found:
        say(f"No stream answered in {wait:g} s. {NOTHING_FOUND}")
        return
    rows = [("Name", "Type", "Role", "Channels", "Rate (Hz)", "Host", "Id")] + [
        (each.name, each.type, each.role, str(each.channels), f"{each.rate_hz:g}", each.host, each.id)
        for each in found
    ]
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    for row in rows:
        print(printable("  ".join(map(str.ljust, row, widths)).rstrip()))
