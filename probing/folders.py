"""Folders that users keep. A record in each has checksums, which show what is ours to replace."""

import contextlib
import hashlib
import itertools
import json
import os
import warnings
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import pandas as pd

from stimuli import InputError

CHECKSUMS = "checksums"


def writable_folder(name: str | os.PathLike[str]) -> Path:
    """For use before long work, which a bad output name would waste."""
    folder = Path(name).expanduser()
    folder.mkdir(parents=True, exist_ok=True)
    if not os.access(folder, os.W_OK):
        raise InputError(f"{folder}: nothing can be written there")
    return folder


def numbered(path: Path, suffix: str = "") -> Iterator[Path]:
    """The path, then names to use in its place: results.csv, results-2.csv, and so on."""
    yield path
    for number in itertools.count(2):
        yield path.with_name(f"{path.name.removesuffix(suffix)}-{number}{suffix}")


def moved_if_free(draft: Path, folder: Path) -> bool:
    """Of two processes that want one name, only one gets it."""
    with contextlib.suppress(OSError):
        folder.rmdir()  # if it is empty
    try:
        draft.rename(folder)
    except OSError:
        if not os.path.lexists(folder):
            raise
        return False
    return True


def keep(draft: Path, folder: Path, record: str, content: dict[str, Any]) -> dict[str, Any]:
    """Make the draft the folder, and return its record as written.

    A folder of ours with the same name is renewed. One that has been edited is left as it is.
    """
    files = sorted(draft.iterdir())
    sums = {file.name: checksum(file) for file in files}
    for place in numbered(folder):
        written = write_record(draft / record, content | {"folder": str(place)}, sums)
        if moved_if_free(draft, place):
            break
        if is_untouched(place / record):
            for file in [*files, draft / record]:
                file.replace(place / file.name)
            break
    if place != folder:
        warnings.warn(f"{folder} has been edited, so this is saved in {place}.", stacklevel=2)
    return written


def checksum(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def table_checksum(table: pd.DataFrame) -> str:
    return hashlib.sha256(table.to_csv(index=False, lineterminator="\n").encode()).hexdigest()


def write_record(path: Path, content: dict[str, Any], sums: dict[str, str]) -> dict[str, Any]:
    sealed = content | {CHECKSUMS: sums | {path.name: _own_checksum(content)}}
    write_json(path, sealed)
    return sealed


def unchanged_files(record: Path) -> dict[str, bool]:
    """Each file that the record lists and that is still there, and whether it is as written."""
    try:
        content = json.loads(record.read_text(encoding="utf-8"))
        sums = dict(content.pop(CHECKSUMS))
    except (OSError, ValueError, KeyError, TypeError, AttributeError):
        return {}
    own = {record.name: sums.pop(record.name, None) == _own_checksum(content)}
    present = {name: path for name in sums if (path := record.parent / name).is_file()}
    return own | {name: checksum(path) == sums[name] for name, path in present.items()}


def is_untouched(record: Path) -> bool:
    return set(unchanged_files(record).values()) == {True}


def _own_checksum(content: dict[str, Any]) -> str:
    return hashlib.sha256(json.dumps(content).encode()).hexdigest()


def write_json(path: Path, content: dict[str, Any]) -> None:
    text = json.dumps(content, indent=2, ensure_ascii=False, allow_nan=False)
    path.write_text(text + "\n", encoding="utf-8")


def read_versioned(path: Path, latest: int) -> dict[str, Any]:
    try:
        content = json.loads(path.read_text(encoding="utf-8"))
        found = int(content["format"])
    except (OSError, ValueError, KeyError, TypeError) as error:
        raise InputError(f"{path.parent} has no readable {path.name} ({error})") from None
    if found > latest:
        raise InputError(
            f"{path.parent} has format {found}, from a later release. Upgrade to read it."
        )
    return dict(content)
