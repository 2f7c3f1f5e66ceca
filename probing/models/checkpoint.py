"""Which weights a name means, found without loading them."""

import functools
import json
import re
from dataclasses import dataclass, replace
from pathlib import Path

from probing.folders import checksum
from probing.models.cache import remembered
from probing.models.hub import ADAPTER_CONFIG, CONFIG, hub_snapshot, is_out_of_reach
from probing.settings import digest
from stimuli import InputError

_COMMIT = re.compile("[0-9a-f]{40}")
_REHASH_BELOW_BYTES = 50_000_000
_MODEL_FILES = {
    ".bin", ".codes", ".jinja", ".json", ".model", ".py", ".safetensors", ".spm", ".tiktoken",
    ".txt",
}  # fmt: skip


@dataclass(frozen=True)
class Checkpoint:
    name: str  # as the user would write it, with any revision
    location: str
    identity: str  # the hub's commit, or a hash of the files
    commit: str | None = None
    states: tuple[tuple[Path, tuple[int, ...]], ...] = ()  # of its files, when they were hashed
    adapter: "Checkpoint | None" = None  # to go on top of these weights

    @functools.cached_property
    def is_offline(self) -> bool:
        if self.commit:
            return is_out_of_reach(self.location, self.commit)
        return self.adapter is not None and self.adapter.is_offline

    def check_unchanged(self) -> None:
        """For use after loading, or new weights' scores would be filed under the old identity."""
        if any(not path.exists() or _state(path) != state for path, state in self.states):
            raise InputError(f"{self.location} has changed since it was opened. Open it again.")


def find_checkpoint(name: str, revision: str | None, cache: bool = True) -> Checkpoint:
    """`name` may be `name@revision`."""
    path = Path(name).expanduser()
    if not path.exists():
        name, _, named = name.partition("@")
        if named and revision not in (None, named):
            raise InputError(f"{name} is given two revisions, {named} and {revision}")
        revision = named or revision
        if name.startswith((".", "/", "~")):
            raise InputError(f"{name}: there is no such file or folder")
        return _on_the_hub(name, revision, cache)
    if revision:
        raise InputError(f"{name} is on this machine, and only hub models have revisions")
    if path.is_file():
        states = _states([path])
        return Checkpoint(name, str(path), _file_hash(path, cache), None, states)
    if not any((path / file).is_file() for file in (CONFIG, ADAPTER_CONFIG)):
        raise InputError(f"the folder {name} has no config.json, so it is not a transformers model")
    inside = [*path.iterdir(), *path.glob("[0-9]_*/*")]  # with sentence-transformers' modules
    files = sorted(file for file in inside if file.suffix in _MODEL_FILES and file.is_file())
    states = _states(files)
    identity = digest(
        {file.relative_to(path).as_posix(): _file_hash(file, cache) for file in files}
    )
    found = Checkpoint(name, str(path), identity, None, states)
    return found if (path / CONFIG).is_file() else _on_its_base(found, path, cache)


def _on_the_hub(name: str, revision: str | None, cache: bool) -> Checkpoint:
    def is_model() -> bool:
        return (hub_snapshot(name, revision) / CONFIG).exists()

    written = f"{name}@{revision}" if revision else name
    # A commit never changes, so the hub, whose library is slow to import, is asked only once.
    if cache and revision and _COMMIT.fullmatch(revision) and remembered(digest(written), is_model):
        return Checkpoint(written, name, revision, revision)
    snapshot = hub_snapshot(name, revision)
    found = Checkpoint(written, name, snapshot.name, snapshot.name)
    return found if (snapshot / CONFIG).exists() else _on_its_base(found, snapshot, cache)


def _on_its_base(adapter: Checkpoint, folder: Path, cache: bool) -> Checkpoint:
    try:
        config = json.loads((folder / ADAPTER_CONFIG).read_bytes())
        base = find_checkpoint(
            config["base_model_name_or_path"] or "", config.get("revision"), cache
        )
    except (ValueError, KeyError, TypeError, RecursionError) as error:
        raise InputError(
            f"{adapter.name} is an adapter, and its base is not found: {error}"
        ) from None
    if base.adapter:
        raise InputError(f"{adapter.name} is an adapter of an adapter. Save the first one merged.")
    identity = digest(base.identity, adapter.identity)
    return replace(base, name=adapter.name, identity=identity, adapter=adapter)


def _states(files: list[Path]) -> tuple[tuple[Path, tuple[int, ...]], ...]:
    return tuple((file, _state(file)) for file in files)


def _state(path: Path) -> tuple[int, ...]:
    # Unlike the modification time, the change time cannot be set back by a copy.
    status = path.stat()
    return status.st_ino, status.st_size, status.st_mtime_ns, status.st_ctime_ns


def _file_hash(path: Path, cache: bool) -> str:
    if not cache or path.stat().st_size < _REHASH_BELOW_BYTES:
        return checksum(path)
    return str(remembered(digest(str(path.resolve()), *_state(path)), lambda: checksum(path)))
