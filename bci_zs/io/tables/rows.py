"""The rows of a CSV, TSV or xlsx file as text, however a person or a spreadsheet saved it."""

import csv
import re
import zipfile
from collections import Counter
from collections.abc import Iterator
from itertools import chain, islice
from pathlib import Path
from typing import Any, NamedTuple

from bci_zs.errors import InputError
from bci_zs.io.archive import check_unpacked_size
from bci_zs.io.failures import reading
from bci_zs.names import name_key
from bci_zs.stream_header import value_text

SAMPLE_ROWS = 50  # how many rows decide the delimiter and the header
FORMULA = re.compile(r"'*[=+\-@\t\r]")  # what a spreadsheet would run, and is written behind an apostrophe


class Row(NamedTuple):
    number: int  # from 1, as a spreadsheet or an editor shows it
    cells: list[str]  # without the empty ones at the end


def read_rows(path: Path) -> Iterator[Row]:
    """The rows that hold anything."""
    if path.suffix.lower() in {".xls", ".ods", ".numbers"}:
        raise InputError(f"{path} is in a spreadsheet format that is not read. Save it as .xlsx or CSV.")
    with reading(path, "a CSV, TSV or xlsx table"):
        for number, cells in _sheet_rows(path) if path.suffix.lower() == ".xlsx" else _text_rows(path):
            if cells := _trimmed(cells):
                yield Row(number, cells)


def find_header(path: Path) -> tuple[Row, Iterator[Row]]:
    """A table's header and the rows under it. Narrower rows above the header are titles, and are skipped."""
    rows = read_rows(path)
    sample = list(islice(rows, SAMPLE_ROWS))
    if not sample:
        raise InputError(f"{path} is empty.")
    width, _ = _usual_width([row.cells for row in sample])
    first = next(index for index, row in enumerate(sample) if len(row.cells) >= width)
    return sample[first], chain(sample[first + 1 :], rows)


def read_header(path: Path) -> tuple[Row, Iterator[Row]]:
    """As `find_header`, without the columns that were left empty as a margin or a spacer."""
    header, rows = find_header(path)
    sample = list(islice(rows, SAMPLE_ROWS))
    body = chain(sample, rows)
    used = {index for row in (header, *sample) for index, cell in enumerate(row.cells) if cell.strip()}
    if blank := set(range(len(header.cells))) - used:
        return _without(path, header, blank), (_without(path, row, blank) for row in body)
    return header, body


def clean(cell: str) -> str:
    """A cell's text without the spaces around it, or the apostrophe that guards a formula."""
    text = cell.strip().strip("\0\u200b\ufeff")
    return text[1:] if text.startswith("'") and FORMULA.match(text) else text


def find_delimiter(path: Path) -> str:
    """The delimiter that cuts the most rows to one width. On a tie, commas are taken to be decimal."""
    with path.open(encoding="utf-8-sig", newline="") as file:
        lines = list(islice((line for line in file if line.strip()), SAMPLE_ROWS))

    def regular_rows(delimiter: str) -> int:
        rows = csv.reader(lines, delimiter=delimiter, skipinitialspace=True)
        try:
            return _usual_width([cells for cells in rows if len(cells) > 1])[1]
        except csv.Error:  # a wide table is one overlong cell under the wrong delimiter
            return 0

    delimiter = max("\t;,", key=regular_rows)
    return delimiter if 3 * regular_rows(delimiter) >= len(lines) else "\t"


def _usual_width(rows: list[list[str]]) -> tuple[int, int]:
    """The most common width, and how many rows have it. Lone cells count only where they prevail."""
    counts = Counter(map(len, rows))
    return max(
        counts.items(), key=lambda item: (item[1] / (2 if item[0] == 1 else 1), item[0]), default=(0, 0)
    )


def _text_rows(path: Path) -> Iterator[tuple[int, list[str]]]:
    delimiter = find_delimiter(path)
    with path.open(encoding="utf-8-sig", newline="") as file:
        reader = csv.reader(file, delimiter=delimiter, skipinitialspace=True)
        number = 1
        for cells in reader:
            if reader.line_num - number > 3:
                raise InputError(f"Row {number} of {path} opens a quotation mark that is not closed.")
            yield number, cells
            number = reader.line_num + 1


def _sheet_rows(path: Path) -> Iterator[tuple[int, list[str]]]:
    import openpyxl

    with zipfile.ZipFile(path) as archive:
        check_unpacked_size(path, sum(member.file_size for member in archive.infolist()))
    with path.open("rb") as file:
        book = openpyxl.load_workbook(file, read_only=True, data_only=True)
        sheet = next(sheet for sheet in book.worksheets if sheet.sheet_state == "visible")
        sheet.reset_dimensions()
        for number, cells in enumerate(sheet.iter_rows(), start=1):
            yield number, [_cell_text(cell) for cell in cells]


def _cell_text(cell: Any) -> str:
    if cell.value is None:
        return ""
    text = value_text(cell.value)
    padded = text.isdigit() and set(cell.number_format) == {"0"}  # 7, shown as 007
    return text.zfill(len(cell.number_format)) if padded else text


def _trimmed(cells: list[str]) -> list[str]:
    while cells and not cells[-1].strip():
        cells.pop()
    return cells


def _without(path: Path, row: Row, blank: set[int]) -> Row:
    if filled := [index for index, cell in enumerate(row.cells) if index in blank and cell.strip()]:
        raise InputError(
            f"Row {row.number} of {path} has a value in column {filled[0] + 1}, which has no name."
        )
    return Row(row.number, [cell for index, cell in enumerate(row.cells) if index not in blank])


def column_names(path: Path, header: Row, first: int = 0) -> list[str]:
    names = [clean(cell) for cell in header.cells[first:]]
    seen: dict[str, int] = {}
    for column, name in enumerate(names, start=first + 1):
        if name and (earlier := seen.setdefault(name_key(name), column)) != column:
            raise InputError(f"Columns {earlier} and {column} of {path} are both called '{name}'.")
    return names


def filled(path: Path, row: Row, width: int) -> list[str]:
    if len(row.cells) > width:
        raise InputError(
            f"Row {row.number} of {path} has {len(row.cells)} cells, but the header has {width}. "
            "Name every column, and put quotation marks around a cell that holds the delimiter."
        )
    return row.cells + [""] * (width - len(row.cells))
