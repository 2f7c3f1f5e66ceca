"""Norms from the catalogue, a file or a DataFrame."""

import dataclasses
import functools
from collections.abc import Mapping, Sequence

import pandas as pd

from stimuli.design import Design, picked
from stimuli.errors import InputError
from stimuli.norms.catalogue import BuiltIn, catalogue
from stimuli.norms.norms import Norms
from stimuli.norms.own import own_norms
from stimuli.norms.ratings import with_ratings, with_typicality
from stimuli.norms.unit import ARGUMENT, ITEM, Unit
from stimuli.tables import Source, read_table

DEFAULT_NORMS, DEFAULT_ARGUMENTS = "rosch1975", "han2024"


def load_norms(
    source: Source = DEFAULT_NORMS,
    *,
    most_typical: str | None = None,
    columns: Mapping[str, str] | None = None,
    raters: str | None = None,
    category: str | None = None,
    missing: str | Sequence[str | float] | None = None,
    encoding: str | None = None,
    seed: int = 0,
) -> pd.DataFrame:
    """A row an item: `item`, `category`, `rating`, `typicality`, then the source's other columns.

    `typicality` always rises with typicality. Where the source has a row or a column for each
    rater, the ratings are averaged and `.attrs["reliability"]` is their split-half reliability.

    Args:
        source: The name of built-in norms, a file, a pattern such as "data/*.csv", or a DataFrame.
        most_typical: "high" or "low": which end of your ratings is typical.
        columns: Your headings by our names, as in `{"item": "Word"}`.
        raters: If each rater has a column, their headings, as in "P*" or "P1:P20".
        category: That of every item, if the source has no such column.
        missing: The codes that stand for no rating, such as 99.
        encoding: Your file's, if it is not Unicode.
        seed: For the random halves of the raters.
    """
    norms = read_norms(source, ITEM, picked(Design, locals()))
    return norms.for_users(norms.table.copy())


def read_norms(source: Source, unit: Unit, design: Design) -> Norms:
    if not (isinstance(source, str) and (known := catalogue().get(source))):
        return recognised(own_norms(source, unit, design).passed_back(source))
    if known.unit != unit.noun:
        raise InputError(f"{source} has ratings of {known.unit}s, and this task is on {unit.noun}s")
    if design.most_typical not in (None, known.most_typical):
        raise InputError(
            f"in {source} a {known.most_typical} rating is typical: leave out --most-typical"
        )
    for option in ("columns", "raters", "category", "missing"):
        if getattr(design, option):
            raise InputError(f"--{option} is for your own file, and {source} is built in")
    return _built_in(known, unit)


def recognised(norms: Norms) -> Norms:
    """Known as built in, if they are a copy of such a set or a part taken from one."""
    for known in catalogue().values() if norms.unit in (ITEM, ARGUMENT) else ():
        if known.unit != norms.unit.noun:
            continue
        if _built_in(known, norms.unit).checksum == norms.checksum:
            reliability = norms.reliability or known.reliability
            return Norms(norms.table, norms.unit, reliability, known, is_whole=True)
        if known.name == norms.source:
            return dataclasses.replace(norms, built_in=known)
    return norms


@functools.cache
def _built_in(known: BuiltIn, unit: Unit) -> Norms:
    table = with_ratings(read_table(known.path, [*unit.keys, "rating"]), known.most_typical)
    table = with_typicality(table, unit, known.most_typical)[unit.columns]
    table.attrs = {"source": known.name}
    return Norms(table, unit, known.reliability, known, is_whole=True)
