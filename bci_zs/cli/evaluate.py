"""`bci-zs evaluate`."""

import json
from typing import Annotated

from typer import Option, echo

from bci_zs.cli.options import Attributes, Config, Data, Json, Mask, Overrides, Report
from bci_zs.cli.progress import progress_bar
from bci_zs.cli.results import Csv, Jobs, Scheduler, check_outputs, write_tables
from bci_zs.errors import listing

Permutations = Annotated[int, Option(min=0, metavar="N", help="Add p-values, from N label permutations.")]


def evaluate(
    data: Data,
    attributes: Attributes = None,
    config: Config = None,
    overrides: Overrides = None,
    mask: Mask = None,
    as_json: Json = False,
    report: Report = None,
    csv: Csv = None,
    permutations: Permutations = 0,
    jobs: Jobs = None,
    scheduler: Scheduler = None,
) -> None:
    """Estimate how well a decoder will work, by cross-validation."""
    from bci_zs.io.settings_file import load_settings
    from bci_zs.io.tables.attributes import attributes_option
    from calibration.data.loading import load_trials
    from calibration.parallel import Workers
    from calibration.validation.evaluation import Problem, evaluate
    from calibration.validation.learning_curve import with_learning_curve
    from calibration.validation.permutation import with_permutation_test

    check_outputs(report, csv)
    settings, table, workers = (
        load_settings(config, overrides),
        attributes_option(attributes),
        Workers(jobs, scheduler),
    )
    trials, rows = load_trials(data, table, settings, mask)
    with progress_bar("Folds") as progress:
        evaluation = evaluate(Problem(trials, rows, settings, zero_shot=table is not None), workers, progress)
    for note in trials.notes:
        echo(note, err=True)
    if permutations:
        with progress_bar("Permutations") as progress:
            evaluation = with_permutation_test(evaluation, permutations, workers, progress)
    if report:
        with progress_bar("Learning curve") as progress:
            evaluation = with_learning_curve(evaluation, workers, progress)

    if as_json:
        echo(json.dumps(evaluation.summary()))
    else:
        echo(evaluation.display_table().to_string(index=False))
        echo("\n".join(["Rank accuracy is 50 by chance.", *evaluation.remarks()]))
    for warning in evaluation.warnings:
        echo(f"Warning: {warning}", err=True)
    if csv:
        write_tables(evaluation.tables(), csv, "evaluate")
    if report:
        from calibration.report.evaluation import write_evaluation_report

        write_evaluation_report(
            evaluation, f"Evaluation of {listing((path.name for path in data), 1)}", report
        )
        echo(f"Wrote {report}.", err=True)
