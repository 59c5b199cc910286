"""Reading .npz archives without running code or exhausting memory."""

import math
import zipfile
from pathlib import Path

import numpy as np
from numpy.lib import format as npy

from bci_zs.errors import InputError
from bci_zs.io.failures import reading
from bci_zs.limits import MAX_UNPACKED_BYTES


def read_arrays(path: Path) -> dict[str, np.ndarray]:
    """Every array of an .npz file, by name."""
    path = Path(path)
    with reading(path, "an .npz archive, as models and trial tables are"), zipfile.ZipFile(path) as archive:
        check_unpacked_size(path, sum(member.file_size for member in archive.infolist()))
        members = [member for member in archive.infolist() if member.filename.endswith(".npy")]
        return {
            member.filename.removesuffix(".npy"): _read_array(path, archive, member) for member in members
        }


def check_unpacked_size(path: Path, n_bytes: int) -> None:
    if n_bytes > MAX_UNPACKED_BYTES:
        raise InputError(
            f"{path} unpacks to {n_bytes / 2**30:.1f} GiB; the limit is {MAX_UNPACKED_BYTES // 2**30} GiB."
        )


def _read_array(path: Path, archive: zipfile.ZipFile, member: zipfile.ZipInfo) -> np.ndarray:
    with archive.open(member) as file:
        read_header = (
            npy.read_array_header_1_0 if npy.read_magic(file) == (1, 0) else npy.read_array_header_2_0
        )
        shape, _, dtype = read_header(file)
        name = member.filename.removesuffix(".npy")
        if dtype.hasobject:
            raise InputError(
                f"'{name}' in {path} holds pickled Python objects, which are never loaded because they can "
                "run code. Save it as numbers or text, for example with np.array(labels, dtype=str)."
            )
        if math.prod(shape) * max(dtype.itemsize, 1) > member.file_size:
            raise ValueError(f"'{name}' is shorter than its shape {shape} says")
        file.seek(0)
        return npy.read_array(file, allow_pickle=False)
