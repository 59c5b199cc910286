"""Writing a table in which names stay text, even in a spreadsheet."""

from pathlib import Path

import pandas as pd

from bci_zs.io.atomic import atomic_path
from bci_zs.io.tables.rows import FORMULA


def write_table(frame: pd.DataFrame, path: Path) -> None:
    """Write CSV, TSV or xlsx, by suffix. The index is written unless it merely numbers the rows."""

    def guarded(value: object) -> object:
        return f"'{value}" if isinstance(value, str) and FORMULA.match(value) else value

    path = Path(path)
    if frame.index.name is not None or not pd.api.types.is_integer_dtype(frame.index):
        frame = frame.rename_axis(str(frame.index.name or "name")).reset_index(allow_duplicates=True)
    frame = frame.apply(lambda column: column if column.dtype.kind in "biuf" else column.map(guarded))
    frame.columns = pd.Index([guarded(column) for column in frame.columns])
    with atomic_path(path) as scratch:
        if path.suffix.lower() == ".xlsx":
            frame.to_excel(scratch, index=False)
        else:
            frame.to_csv(
                scratch, sep="\t" if path.suffix.lower() == ".tsv" else ",", index=False, lineterminator="\n"
            )
