"""TOML files, with their keys and types checked."""

import tomllib
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from stimuli.errors import InputError
from stimuli.tables.text_file import TextFile


def read_toml(path: Path, keys: Mapping[str, object] | None = None) -> dict[str, Any]:
    """`keys` are those allowed, each with its type or with the keys of its own table."""
    if not path.is_file():
        raise InputError(f"{path}: there is no such file")
    text = TextFile(path).read()
    try:
        content = tomllib.loads(text)
    except RecursionError:
        raise InputError(f"{path}: its brackets are nested too deeply") from None
    except ValueError as error:  # which is also what a number of thousands of digits raises
        raise InputError(f"{path}: this is not TOML. {error}") from None
    if keys is not None:
        _check(path, content, keys)
    return content


def _check(path: Path, content: dict[str, Any], keys: Mapping[str, object]) -> None:
    import pydantic

    try:
        pydantic.TypeAdapter(_as_type(keys)).validate_python(content, strict=True, extra="forbid")
    except pydantic.ValidationError as error:
        first = error.errors()[0]
        where = ".".join(part for part in first["loc"] if isinstance(part, str) and "[" not in part)
        fault = first["msg"].replace("Input should be", "must be").replace("a valid", "a")
        if first["type"] == "extra_forbidden":
            beside = keys.get(str(first["loc"][0]), keys) if len(first["loc"]) < 3 else None
            fault = "is not a setting" + (
                f". Those here are {', '.join(beside)}." if isinstance(beside, Mapping) else ""
            )
        raise InputError(f"{path}: `{where}` {fault}") from None


def _as_type(keys: object) -> Any:
    from typing_extensions import TypedDict

    if not isinstance(keys, Mapping):
        return keys
    return TypedDict("Table", {key: _as_type(kind) for key, kind in keys.items()}, total=False)  # type: ignore[operator]
