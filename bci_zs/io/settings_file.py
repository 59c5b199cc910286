"""Settings from presets, TOML files and `--set`, and back to TOML."""

import difflib
import tomllib
from collections.abc import Sequence
from importlib import resources
from pathlib import Path
from typing import Any, Literal, get_args, get_origin

import tomli_w
from pydantic import ValidationError

from bci_zs.errors import InputError, listing
from bci_zs.io.atomic import atomic_path
from bci_zs.io.failures import reading
from bci_zs.io.tables.marker_map import read_marker_map
from bci_zs.names import name_key
from bci_zs.settings import Settings

PRESETS = ("ecog", "eeg", "fmri", "paper")

# "epoch.stop_s" -> its type
_TYPES: dict[str, Any] = {
    f"{section}.{key}": field.annotation
    for section, values in Settings()
    for key, field in type(values).model_fields.items()
}


def load_settings(
    config: str | Path | None = None, overrides: Sequence[str] | None = None, base: Settings | None = None
) -> Settings:
    """`base` (the defaults if None), changed by a preset or TOML file and then by each KEY=VALUE."""
    values = (base or Settings()).model_dump()
    if config is not None:
        document, folder = _read_config(str(config))
        for section, content in document.items():
            entries = content.items() if isinstance(content, dict) else [("", content)]
            for key, value in entries:
                _assign(values, f"{section}.{key}".strip("."), value, folder)
    for override in overrides or ():
        key, equals, text = override.partition("=")
        if not equals:
            raise InputError(f"--set takes KEY=VALUE, such as epoch.stop_s=1.2, but got '{override}'.")
        _assign(values, key.strip(), _parse(override, text.strip()), Path())
    try:
        return Settings.model_validate(values)
    except ValidationError as error:
        problem = error.errors()[0]
        key = ".".join(str(part) for part in problem["loc"][:2])
        found = "" if isinstance(problem["input"], dict) else f" cannot be {problem['input']!r}"
        raise InputError(
            f"The setting {key}{found}: {problem['msg'].removeprefix('Value error, ')}."
        ) from error


def save_settings(settings: Settings, path: Path) -> None:
    with atomic_path(Path(path)) as scratch:
        scratch.write_text(tomli_w.dumps(settings.model_dump(exclude_none=True)), encoding="utf-8")


def _read_config(config: str) -> tuple[dict[str, Any], Path]:
    """The document, and the folder that paths inside it start from."""
    if name_key(config) in PRESETS:
        preset = resources.files("configs") / f"{name_key(config)}.toml"
        return tomllib.loads(preset.read_text(encoding="utf-8")), Path()
    path = Path(config)
    if not path.exists():
        raise InputError(f"'{config}' is neither a file nor a preset ({listing(PRESETS)}).")
    if path.is_file() and path.stat().st_size == 0:
        return {}, path.parent
    with reading(path, "a TOML file"):
        try:
            return tomllib.loads(path.read_text(encoding="utf-8-sig")), path.parent
        except tomllib.TOMLDecodeError as error:
            raise InputError(
                f"{path} is not valid TOML: {error}. Text needs straight quotes, and numbers a decimal point."
            ) from error


def _parse(override: str, text: str) -> Any:
    """A list, table or quoted value is TOML. Anything else stays text until its setting's type is known."""
    if not text.startswith(("[", "{", '"', "'")):
        return text
    try:
        return tomllib.loads(f"value = {text}")["value"]
    except tomllib.TOMLDecodeError as error:
        if text.startswith("[") and text.endswith("]"):  # the shell took the quotes away
            return text[1:-1]
        raise InputError(
            f"Cannot read the value of --set {override}: check its quotes and brackets."
        ) from error


def _assign(values: dict[str, Any], key: str, value: Any, folder: Path) -> None:
    """Set `section.name`, or one entry of a mapping with `section.name.entry`."""
    parts = key.split(".", 2)
    name = ".".join(name_key(part) for part in parts[:2])
    kind = _TYPES.get(name)
    if kind is None or (len(parts) == 3 and get_origin(kind) is not dict):
        raise InputError(f"There is no setting '{key}'. Did you mean {_nearest(name)}?")
    section, field = name.split(".")
    if len(parts) == 3:
        value = {parts[2].strip('"'): value}
    elif name == "markers.map" and isinstance(value, str):
        value = read_marker_map(folder / Path(value).expanduser())
    if get_origin(kind) is not dict:
        values[section][field] = _typed(value, kind)
    elif isinstance(value, dict):
        values[section][field] |= {entry: _typed(item, get_args(kind)[1]) for entry, item in value.items()}
    else:
        raise InputError(f"The setting {name} is a table. Set its entries, as in {name}.NAME=VALUE.")


def _typed(value: Any, kind: Any) -> Any:
    """Let a list be one value or a comma-separated text, "none" unset a value, and choices be in any case."""
    if get_origin(kind) is tuple:
        if isinstance(value, str):
            value = [] if name_key(value) == "none" else [item for item in value.split(",") if item.strip()]
        return [_typed(item, get_args(kind)[0]) for item in (value if isinstance(value, list) else [value])]
    if not isinstance(value, str):
        return value
    if get_origin(kind) is Literal:
        return {str(choice): choice for choice in get_args(kind)}.get(name_key(value), value)
    return None if type(None) in get_args(kind) and name_key(value) in {"", "none"} else value.strip()


def _nearest(name: str) -> str:
    def likeness(known: str) -> float:
        whole = difflib.SequenceMatcher(None, name, known).ratio()
        last = difflib.SequenceMatcher(None, name.rpartition(".")[2], known.partition(".")[2]).ratio()
        return whole + last

    return max(_TYPES, key=likeness)
