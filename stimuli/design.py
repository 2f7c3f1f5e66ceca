"""The choices that decide which stimuli there are."""

import dataclasses
import os
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Self, TypeVar

from stimuli.errors import InputError
from stimuli.tables import Source

_Record = TypeVar("_Record")


def for_some_tasks(default: Any) -> Any:
    """A field that only the tasks which list it in their `options` take."""
    return dataclasses.field(default=default, metadata={"for_some_tasks": True})


def picked(record: type[_Record], keywords: Mapping[str, object]) -> _Record:
    """A dataclass, from those of a call's keywords that are its fields."""
    names = {field.name for field in dataclasses.fields(record)}  # type: ignore[arg-type]
    return record(**{name: value for name, value in keywords.items() if name in names})


@dataclass(frozen=True, kw_only=True)
class Design:
    """The fields are the command's options of the same names."""

    norms: Source | None = for_some_tasks(None)
    arguments: Source | None = for_some_tasks(None)
    members: Source | None = for_some_tasks(None)
    stimuli: Source | None = None
    texts: Source | None = for_some_tasks(None)
    most_typical: str | None = None
    columns: Mapping[str, str] | None = None
    raters: str | None = None
    category: str | None = None
    missing: str | Sequence[str | float] | None = None
    encoding: str | None = None
    templates: str | os.PathLike[str] | None = None
    categories: str | Sequence[str] | None = None
    quick: bool = False
    separator: str | None = for_some_tasks(None)
    seed: int = 0

    def refuse_unused(self, used: Collection[str], tasks: str) -> None:
        if unused := self._unused(used):
            raise InputError(f"--{min(unused).replace('_', '-')} is not for {tasks}: leave it out")

    def without_unused(self, used: Collection[str]) -> Self:
        return dataclasses.replace(self, **self._unused(used))

    def _unused(self, used: Collection[str]) -> dict[str, Any]:
        """The defaults of the fields that are set in vain."""
        return {
            field.name: field.default
            for field in dataclasses.fields(self)
            if field.metadata and field.name not in used
            if getattr(self, field.name) is not field.default
        }
