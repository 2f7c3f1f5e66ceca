"""The one way that anything is written: in a hidden scratch folder, then renamed into place."""

import contextlib
import functools
import hashlib
import os
import platform
import re
import shutil
import time
import uuid
from collections.abc import Iterator
from pathlib import Path

_SCRATCH = re.compile(r"\.probe-draft-(?P<machine>[0-9a-f]{8})-(?P<process>\d{1,9})-[0-9a-f]{32}")
_ABANDONED_AFTER_SECONDS = 14 * 24 * 3600


@contextlib.contextmanager
def scratch_in(parent: Path) -> Iterator[Path]:
    """A folder that is gone afterwards. What killed processes left in `parent` goes first."""
    remove_abandoned(parent)
    scratch = parent.resolve() / f".probe-draft-{_machine()}-{os.getpid()}-{uuid.uuid4().hex}"
    scratch.mkdir(parents=True)
    try:
        yield scratch
    finally:
        shutil.rmtree(scratch, ignore_errors=True)


@contextlib.contextmanager
def drafted(path: Path) -> Iterator[Path]:
    """A file to write, which then replaces `path`, whole or not at all."""
    with scratch_in(path.parent) as scratch:
        yield scratch / path.name
        (scratch / path.name).replace(path)


def remove_abandoned(parent: Path) -> None:
    for scratch in parent.glob(".probe-draft-*"):
        with contextlib.suppress(OSError):  # its own process has just removed it
            if (owner := _SCRATCH.fullmatch(scratch.name)) and _is_abandoned(scratch, owner):
                shutil.rmtree(scratch)


def _is_abandoned(scratch: Path, owner: re.Match[str]) -> bool:
    if owner["machine"] == _machine():
        import psutil

        return not psutil.pid_exists(int(owner["process"]))
    # Another node of a cluster cannot be asked about its processes.
    touched = max(path.stat().st_mtime for path in [scratch, *scratch.rglob("*")])
    return time.time() - touched > _ABANDONED_AFTER_SECONDS


@functools.cache
def _machine() -> str:
    """Containers can share a host's name and still number their processes apart."""
    numbering = os.path.realpath("/proc/self/ns/pid").rpartition(":")[2]
    return hashlib.sha256(f"{platform.node()} {numbering}".encode()).hexdigest()[:8]
