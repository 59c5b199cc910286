"""bci-zs train"""

from pathlib import Path
from typing import Annotated

from typer import Option

from bci_zs.cli.options import Attributes, Config, Data, Mask, Overrides


def train(
    data: Data,
    output: Annotated[Path, Option("--output", "-o", metavar="MODEL", help="The model file to write.")],
    attributes: Attributes = None,
    config: Config = None,
    overrides: Overrides = None,
    mask: Mask = None,
) -> None:
    """Calibrate a model from files."""
    from bci_zs.io.model_file import check_model_path, save_model
    from bci_zs.io.settings_file import load_settings
    from bci_zs.io.tables.attributes import attributes_option
    from bci_zs.session.terminal import say
    from calibration.data.loading import load_trials

    check_model_path(output)
    settings = load_settings(config, overrides)
    trials, table = load_trials(data, attributes_option(attributes), settings, mask)
    for note in trials.notes:
        say(note)

    from calibration.training import train_model

    model = train_model(trials, table, settings)
    save_model(model, output)
    print(f"{model.describe()}\nWrote {output}.")
