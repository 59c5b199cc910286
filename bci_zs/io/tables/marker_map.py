"""The two-column table that says which class each marker code stands for."""

import math
import re
from pathlib import Path

from bci_zs.errors import InputError
from bci_zs.io.tables.numbers import to_number
from bci_zs.io.tables.rows import Row, clean, read_header
from bci_zs.names import name_key

_CODE_HEADER = re.compile(r"((marker|trigger|event|stimulus)[ _]?)?(code|value|id|number)?s?")
_CLASS_HEADER = re.compile("class|name|word|label|noun|trial[ _]type|condition")


def read_marker_map(path: Path) -> dict[str, str]:
    """Marker text or code -> class. The code comes first, unless a header says that it is second."""
    first, body = read_header(path)
    rows = _two_columns([first, *body])
    pairs = [[clean(cell) for cell in row.cells] for row in rows]
    for row, pair in zip(rows, pairs, strict=True):
        if len(pair) != 2 or not all(pair):
            raise InputError(
                f"Row {row.number} of {path} needs exactly two cells: a marker and its class. "
                "In a wider table, head them 'code' and 'class'."
            )
    left, right = (bool(_CODE_HEADER.fullmatch(name_key(cell))) for cell in pairs[0])
    numeric = [math.isfinite(to_number(code)) for code, _ in pairs]
    has_header = left or right or (len(pairs) > 2 and not numeric[0] and all(numeric[1:]))
    mapping: dict[str, str] = {}
    seen: dict[str, tuple[int, str]] = {}
    for row, pair in list(zip(rows, pairs, strict=True))[has_header:]:
        code, name = reversed(pair) if right and not left else pair
        earlier, earlier_name = seen.setdefault(name_key(code), (row.number, name))
        if name_key(earlier_name) != name_key(name):
            raise InputError(
                f"Rows {earlier} and {row.number} of {path} give '{code}' two different classes."
            )
        mapping[code] = name
    if not mapping:
        raise InputError(f"{path} has a header but no markers.")
    return mapping


def _two_columns(rows: list[Row]) -> list[Row]:
    """Of a wider table, the codes and the classes, if its header leaves no doubt which they are."""
    keys = [name_key(clean(cell)) for cell in rows[0].cells]
    codes, classes = (
        [column for column, key in enumerate(keys) if key and header.fullmatch(key)]
        for header in (_CODE_HEADER, _CLASS_HEADER)
    )
    if len(keys) <= 2 or len(codes) != 1 or len(classes) != 1:
        return rows
    return [Row(row.number, ["".join(row.cells[at : at + 1]) for at in codes + classes]) for row in rows]
