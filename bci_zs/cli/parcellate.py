"""bci-zs parcellate"""

import json
from pathlib import Path
from typing import Annotated

from typer import Option, echo

from bci_zs.cli.options import Config, Data, Json, Mask, Overrides
from bci_zs.cli.progress import progress_bar
from bci_zs.cli.results import Jobs
from bci_zs.errors import InputError, listing


def parcellate(
    data: Data,
    output: Annotated[Path, Option("--output", "-o", metavar="FOLDER", help="For the maps and the report.")],
    mask: Mask = None,
    target: Annotated[
        str | None, Option(metavar="COLUMN", help="The column of the events or labels to predict.")
    ] = None,
    numeric: Annotated[
        bool | None,
        Option(
            "--numeric/--classes",
            help="What the target is; by default, what it looks like.",
            show_default=False,
        ),
    ] = None,
    max_parcels: Annotated[int, Option(min=2, max=1000, metavar="N", help="The most parcels.")] = 75,
    config: Config = None,
    overrides: Overrides = None,
    as_json: Json = False,
    jobs: Jobs = None,
) -> None:
    """Find brain parcels that predict a class or a number, and map their weights."""
    from bci_zs.io.settings_file import load_settings
    from bci_zs.session.terminal import say
    from calibration.parallel import Workers
    from calibration.parcels import parcellation
    from calibration.parcels.task import load_task
    from calibration.report.parcels import FILES, accuracy_table, write_parcellation

    if any(path.is_file() for path in (output, *output.parents)):
        raise InputError(f"-o needs a folder, and {output} is a file or lies inside one.")
    inputs = {path.resolve() for path in [*data, mask] if path}
    if clashes := [name for name in FILES if (output / name).resolve() in inputs]:
        raise InputError(
            f"{output / clashes[0]} is an input, so it is not overwritten. Choose another folder."
        )

    task = load_task(data, load_settings(config, overrides), mask, target, numeric)
    with progress_bar("Folds") as progress:
        result = parcellation.parcellate(task, max_parcels, Workers(jobs), progress)
    write_parcellation(result, output, f"Parcels of {listing((path.name for path in data), 1)}")
    for note in result.notes:
        say(note)
    if as_json:
        summary = {"measure": result.measure, "chance": result.chance, "cut": result.cut}
        echo(json.dumps(summary | {"methods": result.accuracy.to_dict("records")}))
    else:
        echo(f"{accuracy_table(result).to_string(index=False)}\n{result.describe()}")
    say(f"Wrote {listing(FILES)} to {output}, for the {result.cut} cut.")
