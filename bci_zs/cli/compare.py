"""`bci-zs compare`."""

import json
from typing import Annotated

from typer import Option, echo

from bci_zs.cli.options import Attributes, Config, Data, Json, Mask, Overrides, Report
from bci_zs.cli.progress import progress_bar
from bci_zs.cli.results import Csv, Jobs, Scheduler, check_outputs, write_tables
from bci_zs.errors import InputError, listing
from calibration.study.participants import Grouping, group_files

Participants = Annotated[
    Grouping,
    Option(
        help="auto: a participant per BIDS sub- label, trial table, or folder of recordings. "
        "files: one per file. one: all files are one participant."
    ),
]
Average = Annotated[bool, Option("--average", help="Rank the mean of a class's repeats, not each trial.")]


def compare(
    data: Data,
    attributes: Attributes = None,
    config: Config = None,
    overrides: Overrides = None,
    mask: Mask = None,
    participants: Participants = "auto",
    average: Average = False,
    as_json: Json = False,
    report: Report = None,
    csv: Csv = None,
    jobs: Jobs = None,
    scheduler: Scheduler = None,
) -> None:
    """Run the paper's study of five feature selectors on your data."""
    from bci_zs.io.settings_file import load_settings
    from bci_zs.io.tables.attributes import attributes_option
    from calibration.data.loading import load_trials
    from calibration.parallel import Workers
    from calibration.study.comparison import Participant, run_study

    check_outputs(report, csv)
    settings, table = load_settings(config or "paper", overrides), attributes_option(attributes)
    if table is None:
        raise InputError(
            "compare ranks classes that were left out, so it needs an attribute table, not 'none'."
        )
    people = []
    for name, files in group_files(data, participants).items():
        trials, rows = load_trials(files, table, settings, mask)
        people.append(Participant.of(name, trials, rows))
        if len(files) > 1:
            echo(f"{name}: {listing((file.name for file in files), 3)} count as one participant.", err=True)
        for note in trials.notes:
            echo(f"{name}: {note}", err=True)
    with progress_bar("Selectors") as progress:
        study = run_study(people, Workers(jobs, scheduler), average, progress)

    for note in study.notes():
        echo(note, err=True)
    if as_json:
        echo(json.dumps(study.summary()))
    else:
        for size in study.sizes().to_dict("records"):
            echo("{data}: {trials} trials, {features} features, {candidates} candidates".format_map(size))
            echo(study.display_table([size["data"]]).to_string(index=False) + "\n")
        if len(study.comparable) > 1:
            echo(f"The mean of {listing(study.comparable)}")
            echo(study.display_table(study.comparable).to_string(index=False) + "\n")
        echo("Peaks are picked on the test folds, so they are optimistic. Rank accuracy is 50 by chance.")
    if csv:
        write_tables(study.tables(), csv, "compare")
    if report:
        from calibration.report.study import write_study_report

        write_study_report(study, report)
        echo(f"Wrote {report}.", err=True)
