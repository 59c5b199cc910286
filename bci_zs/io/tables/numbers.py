"""Numbers in a table, written with decimal points or decimal commas."""

import math
import re
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from bci_zs.errors import InputError
from bci_zs.io.tables.rows import find_delimiter

_THOUSANDS = re.compile(r"[+-]?[1-9]\d{0,2},\d{3}")


def to_number(cell: str) -> float:
    """The cell's value; NaN if it is not a finite number."""
    try:
        value = float(cell.replace(",", ".").replace("−", "-"))
    except ValueError:
        return math.nan
    return value if math.isfinite(value) else math.nan


class NumberReader:
    """Converts the cells of one table, and checks that a comma in them can only be a decimal mark."""

    def __init__(self, path: Path) -> None:
        self._path = path
        self._point = ""  # a cell with a decimal point
        self._comma = ""  # a cell with a comma, and where it is
        self._commas_are_decimal = False

    def convert(self, row: int, cells: Sequence[str], columns: Sequence[str]) -> np.ndarray:
        text = "".join(cells)
        if not self._point and "." in text:
            self._point = next(cell for cell in cells if "." in cell).strip()
        plain = cells
        if "," in text:
            self._note_commas(row, cells)
            plain = [cell.replace(",", ".") for cell in cells]
        try:
            values = np.array(plain, dtype=np.float64)
        except ValueError:
            values = np.array([to_number(cell) for cell in cells])
        if not np.isfinite(values).all():
            index = int(np.argmin(np.isfinite(values)))
            found = f"holds '{cells[index].strip()}'" if cells[index].strip() else "is empty"
            raise InputError(
                f"Row {row}, column '{columns[index]}' of {self._path} {found}. It needs a number."
            )
        return values

    def finish(self) -> None:
        if self._comma and self._point:
            raise InputError(
                f"{self._path} has both {self._comma} and '{self._point}'. "
                "Use one decimal mark, and no thousands separators."
            )
        if self._comma and not self._commas_are_decimal and not self._has_semicolons():
            raise InputError(
                f"In {self._path}, the comma of {self._comma} could mark decimals or thousands. "
                "Write decimal points, and no thousands separators."
            )

    def _has_semicolons(self) -> bool:
        """Spreadsheets write semicolons exactly where the comma is the decimal mark."""
        return self._path.suffix.lower() != ".xlsx" and find_delimiter(self._path) == ";"

    def _note_commas(self, row: int, cells: Sequence[str]) -> None:
        if not self._commas_are_decimal:
            with_comma = [cell.strip() for cell in cells if "," in cell]
            self._comma = self._comma or f"'{with_comma[0]}' (row {row})"
            self._commas_are_decimal = not all(_THOUSANDS.fullmatch(cell) for cell in with_comma)
