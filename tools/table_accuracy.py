"""The default decoder's `unseen` rank accuracy on the Mitchell sets, under each kind of attribute table.

Needs the folder named by BCI_ZS_DATA and the embed extra. Run: python tools/table_accuracy.py
"""

import os
from pathlib import Path

import pandas as pd

from bci_zs.io.tables.attributes import read_attributes
from bci_zs.settings import Settings
from bci_zs.simulation import PAPER_CLASSES
from calibration.data.loading import load_trials
from calibration.embedding import SentenceModel, word_table
from calibration.validation.held_out import unseen_accuracy


def tables(data: Path) -> dict[str, pd.DataFrame]:
    """Rows for the paper's nouns. Those by `embed` come from a table with these nouns taken out."""
    nouns, model = list(PAPER_CLASSES), SentenceModel("Xenova/all-MiniLM-L6-v2")
    rated = {"intel218": read_attributes(data / "attributes" / "intel218.csv"), "built-in": read_attributes()}
    extended = {f"embed, {name}": word_table(nouns, rows.drop(nouns), model) for name, rows in rated.items()}
    return rated | extended | {"embed, none": word_table(nouns, None, model)}


def rank_accuracy(path: Path, table: pd.DataFrame) -> float:
    accuracy = unseen_accuracy(*load_trials([path], table, Settings()), Settings())
    assert accuracy is not None
    return accuracy.rank_accuracy


def main() -> None:
    data = Path(os.environ["BCI_ZS_DATA"])
    paths = sorted((data / "trials").glob("mitchell-*.npz"))
    results = pd.DataFrame(
        {
            name: {path.stem: rank_accuracy(path, table) for path in paths}
            for name, table in tables(data).items()
        }
    )
    results.loc["mean"] = results.mean()
    print("Unseen rank accuracy: six folds of 10 candidates, chance 50")
    print(results.round(1).to_string())


if __name__ == "__main__":
    main()
