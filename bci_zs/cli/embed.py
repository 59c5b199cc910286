"""`bci-zs embed`."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option, echo

from bci_zs.cli.progress import progress_bar
from bci_zs.errors import InputError

SUFFIXES = (".csv", ".tsv", ".xlsx")


def embed(
    words: Annotated[Path, Argument(metavar="WORDS", help="A file with one word or phrase on each line.")],
    output: Annotated[Path, Option("--output", "-o", metavar="TABLE", help="A .csv, .tsv or .xlsx file.")],
    attributes: Annotated[
        str | None,
        Option(
            metavar="TABLE",
            help="The table whose columns to fill in: built-in by default, 'none' for the raw embeddings.",
        ),
    ] = None,
    append: Annotated[bool, Option("--append", help="Also keep every class of that table.")] = False,
    model: Annotated[
        str,
        Option(metavar="NAME|FOLDER", help="An ONNX sentence model on the Hugging Face hub, or in a folder."),
    ] = "Xenova/all-MiniLM-L6-v2",
) -> None:
    """Make an attribute table for any list of words.

    The table has the columns of --attributes. It works as --candidates of a model trained on those
    columns, with no retraining, and as --attributes of a new model.
    """
    from bci_zs.io.tables.attributes import attributes_option, read_words
    from bci_zs.io.tables.export import write_table
    from bci_zs.names import name_key
    from calibration.embedding import SentenceModel, word_table

    names, table = read_words(words), attributes_option(attributes)
    sentences = SentenceModel(model)
    _check_output(output, [words, attributes], sentences.columns if table is None else list(table.columns))
    known = {} if table is None else {name_key(name): name for name in table.index}
    new = [name for name in names if name_key(name) not in known]
    if append:
        names = [*known.values(), *new]
    with progress_bar("Embedding") as progress:
        rows = word_table(names, table, sentences, progress)
    write_table(rows, output)
    echo(f"{output}: {len(rows):,} classes by {rows.shape[1]} attributes, {len(new):,} rows from {model}.")


def _check_output(path: Path, inputs: list[Path | str | None], columns: list[str]) -> None:
    """Only an earlier result is replaced: a table with the same columns that is not an input."""
    from bci_zs.io.tables.rows import read_header

    if path.suffix.lower() not in SUFFIXES:
        raise InputError(f"Cannot write a table to {path}. End its name with one of {', '.join(SUFFIXES)}.")
    if any(source and Path(source).resolve() == path.resolve() for source in inputs):
        raise InputError(f"{path} is an input, so it is not overwritten. Choose another name.")
    if path.is_file() and path.stat().st_size and read_header(path)[0].cells[1:] != columns:
        raise InputError(
            f"{path} exists and has other columns, so it is not overwritten. Choose another name."
        )
