"""Which of the three kinds of DATA some files are."""

from collections.abc import Sequence
from pathlib import Path

from bci_zs.errors import InputError
from bci_zs.io.failures import require_file
from bci_zs.io.fmri.files import is_fmri


def data_kind(paths: Sequence[Path]) -> str:
    """One of "recording", "fmri" and "table". All the files must be of one kind."""
    kinds = {}
    for path in paths:
        require_file(path)
        kinds["fmri" if is_fmri(path) else "table" if path.suffix.lower() == ".npz" else "recording"] = path
    if len(kinds) > 1:
        first, second, *_ = kinds.values()
        raise InputError(f"{first} and {second} are different kinds of data, and cannot be used together.")
    return next(iter(kinds))
