"""A set of ratings, with what is known of them."""

import dataclasses
import functools
import hashlib
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import pandas as pd

from stimuli.english.plurals import singular
from stimuli.errors import InputError, source_of
from stimuli.norms.catalogue import BuiltIn
from stimuli.norms.unit import Unit


@dataclass(frozen=True, eq=False)
class Norms:
    """`table` has the unit's columns first. Its `typicality` always rises with typicality."""

    table: pd.DataFrame
    unit: Unit
    reliability: float | None = None
    built_in: BuiltIn | None = None  # the set that these are from, with its language and citation
    is_whole: bool = False  # whether they are all of that set

    @property
    def source(self) -> str:
        return source_of(self.table)

    @functools.cached_property
    def checksum(self) -> str:
        """Of the ratings. Copies of a set spell its items differently, so only initials count."""
        rated = self.unit.labelled(self.table.drop_duplicates(self.unit.keys))
        rows = zip(rated["group"], rated["name"].str[0], rated["typicality"].round(6), strict=True)
        return hashlib.sha256(repr(sorted(repr(row).lower() for row in rows)).encode()).hexdigest()

    def only(self, categories: str | Sequence[str] | None) -> Self:
        if not categories:
            return self
        names = categories.split(",") if isinstance(categories, str) else categories
        column = self.unit.within[0]
        spellings = {name: name.strip().lower() for name in (*self.table[column].unique(), *names)}
        keys = {name: singular(spelling) for name, spelling in spellings.items()}
        wanted, present = {keys[name] for name in names}, self.table[column].map(keys)
        if unknown := [spellings[name] for name in names if keys[name] not in set(present)]:
            raise InputError(
                f"{self.source} has no {column} {min(unknown)!r}. "
                f"It has {', '.join(self.table[column].unique())}."
            )
        if wanted == set(present):
            return self
        chosen = self.table[present.isin(wanted)]
        return dataclasses.replace(self, table=chosen, reliability=None, is_whole=False)

    def for_users(self, table: pd.DataFrame) -> pd.DataFrame:
        """A DataFrame has nowhere else to keep the reliability until it is passed back."""
        table.attrs = {"source": self.source}
        if self.reliability is not None:
            table.attrs |= {"reliability": self.reliability, "checksum": self.checksum}
        return table

    def passed_back(self, given: object) -> Self:
        """With the reliability that `for_users` noted, unless the ratings have changed since."""
        noted = given.attrs if isinstance(given, pd.DataFrame) else {}
        if "checksum" not in noted or noted["checksum"] != self.checksum:
            return self
        return dataclasses.replace(self, reliability=noted["reliability"])
