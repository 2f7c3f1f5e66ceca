"""A whole sweep, written down as TOML."""

import os
from pathlib import Path
from typing import Any

from typing_extensions import TypedDict

from probing.sweep.norms_list import OWN_OPTIONS
from stimuli.toml_files import read_toml

_OneNorms = TypedDict("_OneNorms", {"source": str, **OWN_OPTIONS}, total=False)  # type: ignore[misc]
_KEYS = {
    **dict.fromkeys(("models", "tasks"), list[str]),
    **dict.fromkeys(("suite", "out", "encoder", "pll", "separator", "start_token"), str),
    **dict.fromkeys(("device", "dtype", "engine", "revision"), str),
    **dict.fromkeys(("quick", "bow_correction", "fine_tune", "cache"), bool),
    "seed": int,
    **dict.fromkeys(("norms", "arguments"), list[_OneNorms]),
    **OWN_OPTIONS,
}
_PATHS = ("out", "stimuli", "texts", "members", "templates")
_NAMES_OR_PATHS = ("source", "suite", "models", "encoder")


def read_study(path: str | os.PathLike[str]) -> dict[str, Any]:
    """The keywords for `run_sweep` in the TOML file at `path`. Its paths start from its folder.

    It cannot name a server or trust a model's code, so that someone else's file is safe to run.
    """
    file = Path(path).expanduser()
    study = read_toml(file, _KEYS)
    for table in (study, *study.get("norms", []), *study.get("arguments", [])):
        for key in table.keys() & {*_PATHS, *_NAMES_OR_PATHS}:
            table[key] = _beside(file, table[key], key in _PATHS)
    return study


def _beside(file: Path, name: Any, is_path: bool) -> Any:
    if isinstance(name, list):
        return [_beside(file, one, is_path) for one in name]
    path = file.parent / Path(name).expanduser()
    return str(path) if is_path or path.exists() else name
