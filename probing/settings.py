"""Everything that can change a number. Cache keys, signatures, folders and groups come from it."""

import dataclasses
import hashlib
import json
import re
from dataclasses import dataclass, field
from pathlib import PurePath
from typing import Any, Self

from probing.version import VERSION

# Raise this with any change that moves a score.
RULES_VERSION = 3
_MOVES_SCORES, _OF_THE_MODEL = {"moves_scores": True}, {"of_the_model": True}


def digest(*parts: object) -> str:
    return hashlib.sha256(json.dumps(parts, sort_keys=True).encode()).hexdigest()[:32]


def spelled(choice: str | None) -> str:
    """A text that the user may name, as a setting."""
    return "auto" if choice is None else repr(choice)


@dataclass(frozen=True, kw_only=True)
class Signed:
    """A field is None where it does not apply, as a dtype to an n-gram."""

    def applying(self) -> dict[str, Any]:
        return {name: value for name, value in vars(self).items() if value is not None}

    @property
    def signature(self) -> str:
        shown = self.applying()
        if "revision" in shown and "server" not in shown:  # a server's is a name, not a hash
            shown["revision"] = shown["revision"][:12]
        return "|".join(f"{name}:{value}" for name, value in shown.items())

    def folder_name(self, job: str, subject: str, *contents: object) -> str:
        """`contents` is whatever else the folder holds, such as the user's own columns."""
        short = re.sub(r"[^\w.@-]+", "-", PurePath(subject).name).strip(".-")[:60]
        return f"{job}_{short}_{digest(self.applying(), contents)[:10]}"

    def but(self, **changes: Any) -> Self:
        return dataclasses.replace(self, **changes)


@dataclass(frozen=True, kw_only=True)
class Settings(Signed):
    """Of a run."""

    task: str | None = None
    model: str | None = field(default=None, metadata=_OF_THE_MODEL)
    backend: str | None = field(default=None, metadata=_OF_THE_MODEL | _MOVES_SCORES)
    revision: str | None = field(default=None, metadata=_OF_THE_MODEL | _MOVES_SCORES)
    code: str | None = field(default=None, metadata=_OF_THE_MODEL | _MOVES_SCORES)
    server: str | None = field(default=None, metadata=_OF_THE_MODEL | _MOVES_SCORES)
    answers: str | None = field(default=None, metadata=_OF_THE_MODEL | _MOVES_SCORES)
    stimuli: str | None = None
    language: str | None = None
    pll: str | None = field(default=None, metadata=_MOVES_SCORES)
    separator: str | None = field(default=None, metadata=_MOVES_SCORES)
    bow_correction: bool | None = field(default=None, metadata=_MOVES_SCORES)
    start_token: str | None = field(default=None, metadata=_MOVES_SCORES)
    engine: str | None = field(default=None, metadata=_MOVES_SCORES)
    dtype: str | None = field(default=None, metadata=_MOVES_SCORES)
    encoder: str | None = None
    covariates: str | None = None
    rules: str = field(default=str(RULES_VERSION), metadata=_MOVES_SCORES)
    seed: int | None = None
    libraries: str | None = field(default=None, metadata=_OF_THE_MODEL | _MOVES_SCORES)
    version: str = VERSION

    def cache_key(self, purpose: str) -> str:
        return digest(purpose, self._those("moves_scores", True))

    @property
    def conditions(self) -> dict[str, Any]:
        """What runs must share for their models to be compared."""
        return self._those("of_the_model", False)

    def _those(self, mark: str, marked: bool) -> dict[str, Any]:
        names = {one.name for one in dataclasses.fields(self) if (mark in one.metadata) == marked}
        return {name: value for name, value in self.applying().items() if name in names}
