"""Attribute tables, candidates and word lists. pandas is imported on use."""

from __future__ import annotations

import re
from collections.abc import Container, Iterator, Sequence
from importlib import resources
from itertools import chain, islice
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from bci_zs.errors import InputError, listing
from bci_zs.io.tables.numbers import NumberReader, to_number
from bci_zs.io.tables.rows import SAMPLE_ROWS, Row, clean, column_names, filled, read_header
from bci_zs.limits import MAX_ATTRIBUTES, MAX_CANDIDATES
from bci_zs.names import name_key

if TYPE_CHECKING:
    import pandas as pd

_TOTAL = re.compile("(grand )?total:?|sum")
_LIST_HEADER = re.compile("(word|name|class|classes|label|noun|candidate|concept|item)s?")


def read_attributes(source: str | Path | None = None) -> pd.DataFrame:
    """An attribute table, indexed by class name; the built-in one if `source` is None."""
    import pandas as pd

    if source is None:
        with resources.as_file(resources.files("configs") / "attributes.csv") as path:
            return read_attributes(path)
    path = Path(source)
    header, body = _names_first(*read_header(path))
    columns = _attribute_names(path, header)
    names, values = _classes(path, body, columns)
    return pd.DataFrame(values, index=pd.Index(names, name="name"), columns=columns)


def attributes_option(text: str | None) -> pd.DataFrame | None:
    """The table that `--attributes` names; None for "none"."""
    return None if text is not None and name_key(text) == "none" else read_attributes(text)


def read_candidates(
    path: Path, attribute_names: Sequence[str], known_names: Sequence[str], known_rows: np.ndarray
) -> tuple[list[str], np.ndarray]:
    """Candidates' names and their attributes (candidates, attributes), in the model's column order.

    The file is a table with the model's columns in any order, or a list of names that the model knows.
    """
    path = Path(path)
    header, body = _names_first(*read_header(path))
    if len(header.cells) == 1:
        known = {name_key(name): index for index, name in enumerate(known_names)}
        words = _words(path, header, body, known)
        if unknown := [word for word in words if name_key(word) not in known]:
            raise InputError(
                f"{path} lists classes that the model has no attributes for: {listing(unknown)}. "
                "Give a table with their attributes; `bci-zs embed` can make one."
            )
        indices = [known[name_key(word)] for word in words]
        return [known_names[index] for index in indices], np.asarray(known_rows)[indices]
    columns = _attribute_names(path, header)
    order = _column_order(path, columns, attribute_names)
    names, values = _classes(path, body, columns)
    return names, values[:, order]


def read_words(path: Path) -> list[str]:
    """A list with one word or phrase per line, or the first column of a table. Repeats are dropped."""
    path = Path(path)
    return _words(path, *_names_first(*read_header(path)))


def _names_first(header: Row, body: Iterator[Row]) -> tuple[Row, Iterator[Row]]:
    """Move a later column to the front if it is headed as the names, and the first holds only numbers."""
    top = list(islice(body, SAMPLE_ROWS))
    body = chain(top, body)

    def has_words(column: int) -> bool:
        return any(np.isnan(to_number(cell)) for row in top for cell in row.cells[column : column + 1])

    named = (column for column, cell in enumerate(header.cells) if _LIST_HEADER.fullmatch(name_key(cell)))
    column = next(named, 0)
    if not column or has_words(0) or not has_words(column):
        return header, body
    start = 0 if header.cells[0].strip() else 1  # an unnamed first column only numbers the rows

    def moved(row: Row) -> Row:
        cells = row.cells + [""] * (column + 1 - len(row.cells))
        return Row(row.number, [cells[column], *cells[start:column], *cells[column + 1 :]])

    return moved(header), map(moved, body)


def _attribute_names(path: Path, header: Row) -> list[str]:
    count = len(header.cells) - 1
    if count == 0:
        raise InputError(
            f"{path} has one column. An attribute table has the class name and then the attributes, "
            "separated by commas, semicolons or tabs."
        )
    if count > MAX_ATTRIBUTES:
        raise InputError(f"{path} has {count} attributes, and the limit is {MAX_ATTRIBUTES}.")
    numbers = np.array([to_number(cell) for cell in header.cells[1:]])
    numbered = count > 2 and (np.diff(numbers) == 1).all() and numbers[0] in (0, 1)
    if np.isfinite(numbers).all() and not numbered:
        raise InputError(
            f"Row {header.number} of {path} holds numbers where the header should be. "
            "Put a row above it that names every column."
        )
    names = column_names(path, header, first=1)
    if "" in names:
        raise InputError(f"Column {names.index('') + 2} of {path} has no name in the header.")
    return names


def _column_order(path: Path, columns: Sequence[str], wanted: Sequence[str]) -> list[int]:
    found = {name_key(name): index for index, name in enumerate(columns)}
    keys = dict.fromkeys(map(name_key, wanted))
    missing = [name for name in wanted if name_key(name) not in found]
    extra = [name for name in columns if name_key(name) not in keys]
    if missing or extra:
        raise InputError(
            f"The columns of {path} differ from the model's attributes. "
            f"Missing: {listing(missing, 5)}. Not in the model: {listing(extra, 5)}."
        )
    return [found[key] for key in keys]


def _classes(path: Path, body: Iterator[Row], columns: Sequence[str]) -> tuple[list[str], np.ndarray]:
    reader = NumberReader(path)
    names, values = [], []
    seen: dict[str, int] = {}
    for row in body:
        cells = filled(path, row, len(columns) + 1)
        name = clean(cells[0])
        if not name:
            raise InputError(f"Row {row.number} of {path} has no class name in its first column.")
        if (earlier := seen.setdefault(name_key(name), row.number)) != row.number:
            raise InputError(f"The class '{name}' is in both row {earlier} and row {row.number} of {path}.")
        names.append(name)
        values.append(reader.convert(row.number, cells[1:], columns))
        _check_count(path, len(names))
    reader.finish()
    if not names:
        raise InputError(f"{path} has a header but no classes.")
    table = np.array(values)
    if _TOTAL.fullmatch(name_key(names[-1])) and np.allclose(table[:-1].sum(axis=0), table[-1], rtol=1e-3):
        raise InputError(f"The last row of {path}, '{names[-1]}', adds up the others. Remove it.")
    return names, table


def _words(path: Path, header: Row, body: Iterator[Row], known: Container[str] = ()) -> list[str]:
    top = [header, *islice(body, 4)]
    first = 1 if len(header.cells) > 1 else _list_start([name_key(row.cells[0]) for row in top], known)
    words: dict[str, str] = {}
    for row in chain(top[first:], body):
        if word := clean(row.cells[0]):
            words.setdefault(name_key(word), word)
        _check_count(path, len(words))
    if not words:
        raise InputError(f"{path} lists no words. Write one on each line.")
    return list(words.values())


def _list_start(keys: Sequence[str], known: Container[str]) -> int:
    """A list may have a header such as "word", and above it titles, which are more than one plain word."""
    for index, key in enumerate(keys):
        if _LIST_HEADER.fullmatch(key) and key not in known:
            return index + 1
        if key.isalnum():
            break
    return 0


def _check_count(path: Path, count: int) -> None:
    if count > MAX_CANDIDATES:
        raise InputError(f"{path} has more than {MAX_CANDIDATES} classes, which is the limit.")
