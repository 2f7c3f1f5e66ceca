"""The built-in norms."""

import functools
import tomllib
from pathlib import Path
from typing import NamedTuple

DATA = Path(__file__).parents[1] / "data"


class BuiltIn(NamedTuple):
    name: str
    unit: str  # its noun
    language: str
    most_typical: str
    citation: str
    reliability: float | None = None

    @property
    def path(self) -> Path:
        return DATA / f"{self.name}.csv"


@functools.cache
def catalogue() -> dict[str, BuiltIn]:
    rows = tomllib.loads((DATA / "norms.toml").read_text(encoding="utf-8"))
    return {name: BuiltIn(name, **row) for name, row in rows.items()}
