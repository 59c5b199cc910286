"""Tables with named columns, such as BIDS events. pandas is imported on use."""

from __future__ import annotations

from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from bci_zs.errors import InputError, listing
from bci_zs.io.tables.numbers import NumberReader
from bci_zs.io.tables.rows import Row, clean, column_names, filled, read_header
from bci_zs.names import name_key

if TYPE_CHECKING:
    import pandas as pd


def column_key(name: str) -> str:
    """One spelling for trial_type and Trial Type."""
    return name_key(name).replace(" ", "_")


def read_text_table(path: Path) -> pd.DataFrame:
    """Every cell as text. Columns go by `column_key`, and the index is each row's number in the file."""
    import pandas as pd

    path = Path(path)
    header, body = read_header(path)
    columns = column_names(path, Row(header.number, [column_key(clean(cell)) for cell in header.cells]))
    rows = {row.number: [clean(cell) for cell in filled(path, row, len(columns))] for row in body}
    return pd.DataFrame(list(rows.values()), index=list(rows), columns=columns, dtype=str)


def number_column(table: pd.DataFrame, column: str, path: Path) -> np.ndarray:
    """A column of `read_text_table` as finite numbers."""
    if column not in table:
        raise InputError(f"{path} needs a column '{column}', and has {listing(table.columns)}.")
    reader = NumberReader(path)
    values = [
        reader.convert(row, [cell], [column])[0] for row, cell in zip(table.index, table[column], strict=True)
    ]
    reader.finish()
    return np.array(values, dtype=np.float64)
