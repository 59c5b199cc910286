"""The options and output that `evaluate` and `compare` share."""

from __future__ import annotations

from collections.abc import Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Option, echo

from bci_zs.errors import InputError

if TYPE_CHECKING:
    import pandas as pd

Csv = Annotated[Path | None, Option(metavar="FOLDER", help="Write the tables here as CSV files.")]
Jobs = Annotated[
    int | None, Option(min=1, metavar="N", help="Processes to use; by default every core, if that pays.")
]
Scheduler = Annotated[str | None, Option(metavar="ADDRESS", help="Run on this Dask scheduler's workers.")]


def check_outputs(report: Path | None, csv: Path | None) -> None:
    """Refuse, before the long work, a path that could be one of the user's own files."""
    if report and (report.suffix.lower() not in (".html", ".htm") or report.is_dir()):
        raise InputError(f"--report needs a file name that ends in .html, not {report}.")
    if csv and (csv.is_file() or csv.suffix.lower() == ".csv"):
        raise InputError(f"--csv needs a folder, since there are several tables, not {csv}.")


def write_tables(tables: Mapping[str, pd.DataFrame], folder: Path, command: str) -> None:
    from bci_zs.io.tables.export import write_table

    for name, table in tables.items():
        write_table(table, folder / f"{command}-{name.replace('_', '-')}.csv")
    echo(f"Wrote {len(tables)} tables to {folder}.", err=True)
