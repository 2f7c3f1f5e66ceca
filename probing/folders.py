"""Folders that users keep: written whole, and read with their format number checked."""

import contextlib
import json
import os
import shutil
import uuid
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from stimuli import InputError


def writable_folder(name: str | os.PathLike[str]) -> Path:
    """For use before long work, which a bad output name would waste."""
    folder = Path(name).expanduser()
    folder.mkdir(parents=True, exist_ok=True)
    if not os.access(folder, os.W_OK):
        raise InputError(f"{folder}: nothing can be written there")
    return folder


@contextlib.contextmanager
def drafted(folder: Path) -> Iterator[Path]:
    """A folder to fill, which then appears as `folder`, whole or not at all."""
    draft = folder.resolve().with_name(f".{uuid.uuid4().hex}")
    draft.mkdir(parents=True)
    try:
        yield draft
        try:
            draft.rename(folder)
        except OSError:
            # The same settings have been run before. Whatever the user has added there stays.
            for file in sorted(draft.iterdir()):
                file.replace(folder / file.name)
    finally:
        shutil.rmtree(draft, ignore_errors=True)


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
