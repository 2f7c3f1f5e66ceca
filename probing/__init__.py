"""Typicality in language models."""

import pkgutil
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from probing.running import run
    from probing.runs import load_run
    from probing.scoring.opening import load_scorer

__all__ = ["load_run", "load_scorer", "run"]

# Imported on first use, so that `probe --help` waits for nothing.
_HOMES = {"load_run": "runs", "load_scorer": "scoring.opening", "run": "running"}


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'probing' has no attribute {name!r}")
    return pkgutil.resolve_name(f"probing.{_HOMES[name]}:{name}")
