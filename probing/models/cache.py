"""Scores kept between runs.

A piece is written once, named by the hash of its bytes and renamed into place. So it needs no
lock, which shared file systems lack, and damage shows.
"""

import contextlib
import hashlib
import json
import os
import re
import time
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import platformdirs

from probing.models.abilities import Score
from stimuli import InputError
from stimuli.drafts import drafted, remove_abandoned

RECORD = np.dtype([("key", "S16"), ("logprob", "<f8"), ("n_tokens", "<i4"), ("n_unknown", "<i4")])
_MERGE_ABOVE_PIECES = 500
_FIRST_SAVE_SECONDS, _SAVE_EVERY_SECONDS = 1.0, 20.0
_OWN_NAME = re.compile(r"(training-)?[0-9a-f]{32}")


def cache_root() -> Path:
    chosen = os.environ.get("PROBE_CACHE_DIR")
    return Path(chosen or platformdirs.user_cache_dir("typicality-probing")).expanduser()


def scores_folder() -> Path:
    return cache_root() / "scores"


def kenlm_folder() -> Path:
    return cache_root() / "kenlm"


def workspace_folder(key: str) -> Path:
    return scores_folder() / f"training-{key}"


def cache_size() -> int:
    return sum(file.stat().st_size for folder in _own_folders() for file in _own_files(folder))


def clear_cache() -> None:
    for folder in _own_folders():
        clear_folder(folder)


def clear_folder(folder: Path) -> None:
    """The cache may be inside a project, so whatever else is there stays."""
    remove_abandoned(folder)
    for file in _own_files(folder):
        file.unlink(missing_ok=True)
    with contextlib.suppress(OSError):
        folder.rmdir()


def _own_folders() -> list[Path]:
    return [folder for folder in scores_folder().glob("*") if _OWN_NAME.fullmatch(folder.name)]


def _own_files(folder: Path) -> list[Path]:
    if folder.name.startswith("training-"):
        return [file for file in folder.glob("*") if _OWN_NAME.fullmatch(file.name)]
    return [folder / name for name, _ in sound_pieces(folder, set())]


def _hash(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()[:32]


def write_piece(folder: Path, content: bytes) -> str:
    name = _hash(content)
    try:
        with drafted(folder / name) as draft:
            draft.write_bytes(content)
    except OSError as error:
        raise InputError(
            f"cannot save scores in {cache_root()}: {error.strerror}. Make room there or set "
            "PROBE_CACHE_DIR. What was saved before is kept, and the same command carries on."
        ) from error
    return name


def sound_pieces(folder: Path, skip: set[str]) -> Iterator[tuple[str, bytes]]:
    for piece in sorted(folder.glob("*")):
        if piece.name in skip or not _OWN_NAME.fullmatch(piece.name):
            continue
        try:
            content = piece.read_bytes()
        except OSError:  # merged or cleared by another process
            continue
        if _hash(content) == piece.name:
            yield piece.name, content


def remembered(key: str, compute: Callable[[], Any]) -> Any:
    """A small JSON value, computed once."""
    folder = scores_folder() / key
    for _, content in sound_pieces(folder, set()):
        return json.loads(content)
    value = compute()
    write_piece(folder, json.dumps(value).encode())
    return value


class ScoreCache:
    """The scores of one model under one rule. With no key, nothing is read or saved."""

    def __init__(self, key: str | None) -> None:
        self._folder = None if key is None else scores_folder() / key
        self._seen: set[str] = set()
        self._records = np.empty(0, RECORD)

    def through(
        self,
        texts: Iterable[tuple[str, ...]],
        compute: Callable[[np.ndarray], Iterator[dict[int, Score]]],
    ) -> pd.DataFrame:
        """A score for each. `compute` is given the places of the missing, and saved as it goes."""
        records = np.fromiter(((_key(text), 0, 0, 0) for text in texts), RECORD)
        missing = np.flatnonzero(~self._fill(records))
        unsaved: list[int] = []
        saved_at, pause = time.monotonic(), _FIRST_SAVE_SECONDS
        try:
            for part in compute(missing) if len(missing) else ():
                places = missing[list(part)]
                records[list(Score._fields)][places] = list(part.values())
                unsaved += places.tolist()
                if time.monotonic() - saved_at > pause:
                    self._add(records[unsaved])
                    unsaved.clear()
                    saved_at, pause = time.monotonic(), min(2 * pause, _SAVE_EVERY_SECONDS)
        finally:
            self._add(records[unsaved])
        return pd.DataFrame({name: records[name] for name in Score._fields})

    def _fill(self, wanted: np.ndarray) -> np.ndarray:
        """Fill in the records whose keys are here, and return which those are."""
        if self._folder:
            self._refresh(self._folder)
        if not len(self._records):
            return np.zeros(len(wanted), bool)
        places = np.searchsorted(self._records["key"], wanted["key"])
        nearest = self._records[places.clip(max=len(self._records) - 1)]
        found = nearest["key"] == wanted["key"]
        wanted[found] = nearest[found]
        return found

    def _add(self, records: np.ndarray) -> None:
        if self._folder and len(records):
            write_piece(self._folder, records.tobytes())

    def _refresh(self, folder: Path) -> None:
        new = dict(sound_pieces(folder, self._seen))
        if not new:
            return
        records = np.concatenate([self._records, np.frombuffer(b"".join(new.values()), RECORD)])
        self._records = records[np.unique(records["key"], return_index=True)[1]]
        self._seen |= new.keys()
        if len(self._seen) > _MERGE_ABOVE_PIECES:
            merged = write_piece(folder, self._records.tobytes())
            for name in self._seen - {merged}:
                (folder / name).unlink(missing_ok=True)
            self._seen = {merged}


def _key(texts: tuple[str, ...]) -> bytes:
    return hashlib.blake2b(ascii(tuple(texts)).encode(), digest_size=16).digest()
