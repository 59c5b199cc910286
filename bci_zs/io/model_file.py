"""Model files: an .npz archive of arrays with a JSON header. They hold data, never code."""

import json
import zipfile
from dataclasses import asdict
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np

from bci_zs.errors import InputError
from bci_zs.io.archive import read_arrays
from bci_zs.io.atomic import atomic_path
from bci_zs.io.failures import reading
from bci_zs.layout import Layout
from bci_zs.models.ranker import Ranker
from bci_zs.online.inputs import Montage, VoxelGrid
from bci_zs.online.model import Model
from bci_zs.settings import Settings

FORMAT_VERSION = 1
HEADER = "bci-zs-model"
ORIGINS = {kind.__name__: kind for kind in (Montage, VoxelGrid)}


def check_model_path(path: Path) -> None:
    """A model may replace an older model, and no other file."""
    if path.is_dir():
        raise InputError(f"{path} is a folder. Name a file for the model, such as {path / 'model.npz'}.")
    if path.exists() and path.stat().st_size:
        is_model = zipfile.is_zipfile(path) and zipfile.Path(path, f"{HEADER}.npy").exists()
        if not is_model:
            raise InputError(f"{path} exists and is no model, so it is not overwritten. Choose another name.")


def save_model(model: Model, path: Path) -> None:
    check_model_path(path)
    header: dict[str, Any] = {
        "format": FORMAT_VERSION,
        "settings": model.settings.model_dump(),
        "summary": model.summary,
        "kind": type(model.origin).__name__ if model.origin else None,
    }
    arrays: dict[str, Any] = {"band_mean": model.band_mean, "band_spread": model.band_spread}
    for part, fields in (
        ("ranker", model.ranker.to_arrays()),
        ("layout", asdict(model.layout)),
        ("origin", asdict(model.origin) if model.origin else {}),
    ):
        header[part] = {name: value for name, value in fields.items() if not isinstance(value, np.ndarray)}
        arrays |= {f"{part}.{name}": value for name, value in fields.items() if name not in header[part]}
    arrays[HEADER] = np.array(json.dumps(header).encode())
    with atomic_path(path) as scratch, scratch.open("wb") as file:
        np.savez(file, **arrays)


def load_model(path: str | PathLike[str]) -> Model:
    """Open a model file. `start()` on the result gives an engine for your own chunks and markers."""
    path = Path(path)
    arrays = read_arrays(path)
    if HEADER not in arrays:
        raise InputError(f"{path} is not a model. Make one with: bci-zs train DATA -o MODEL")
    with reading(path, "a model"):
        header = json.loads(arrays[HEADER].item())
        if header["format"] > FORMAT_VERSION:
            raise InputError(
                f"{path} comes from a newer version of bci-zs (model format {header['format']}; "
                f"this version reads up to {FORMAT_VERSION}). Upgrade bci-zs."
            )

        def fields(part: str) -> dict[str, Any]:
            stored = {name.partition(".")[2]: arrays[name] for name in arrays if name.startswith(f"{part}.")}
            return stored | {name: _frozen(value) for name, value in header[part].items()}

        return Model(
            settings=Settings.model_validate(header["settings"]),
            ranker=Ranker.from_arrays(fields("ranker")),
            layout=Layout(**fields("layout")),
            origin=ORIGINS[header["kind"]](**fields("origin")) if header["kind"] else None,
            band_mean=arrays["band_mean"],
            band_spread=arrays["band_spread"],
            summary=header["summary"],
        )


def _frozen(value: Any) -> Any:
    return tuple(map(_frozen, value)) if isinstance(value, list) else value
