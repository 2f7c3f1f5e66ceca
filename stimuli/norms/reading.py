"""Norms from the catalogue, a file or a DataFrame."""

import dataclasses
import functools
from collections.abc import Mapping

import pandas as pd

from stimuli.errors import InputError, refuse_first
from stimuli.norms.catalogue import BuiltIn, catalogue
from stimuli.norms.norms import Norms
from stimuli.norms.ratings import (
    mean_over_raters,
    with_checked_typicality,
    with_ratings,
    with_typicality,
)
from stimuli.norms.unit import ITEM, Unit
from stimuli.tables import Source, read_table
from stimuli.tables.cells import one_spelling, tidy_names

DEFAULT_NORMS = "rosch1975"
FORM_COLUMNS = ["noun_type", "article", "plural"]


def load_norms(
    source: Source = DEFAULT_NORMS,
    *,
    most_typical: str | None = None,
    columns: Mapping[str, str] | None = None,
    encoding: str | None = None,
    seed: int = 0,
) -> pd.DataFrame:
    """A row an item: `item`, `category`, `rating`, `typicality`, then the source's other columns.

    `typicality` always rises with typicality. Where the source has a row for each rater, the
    ratings are averaged and `.attrs["reliability"]` is their split-half reliability.

    Args:
        source: The name of built-in norms, a file or a DataFrame.
        most_typical: "high" or "low": which end of your ratings is typical.
        columns: Your headings by our names, as in `{"item": "Word"}`.
        encoding: Your file's, if it is not Unicode.
        seed: For the random halves of the raters.
    """
    norms = read_norms(source, ITEM, most_typical, columns, encoding, seed)
    return norms.for_users(norms.table.copy())


def read_norms(
    source: Source,
    unit: Unit,
    most_typical: str | None,
    columns: Mapping[str, str] | None = None,
    encoding: str | None = None,
    seed: int = 0,
) -> Norms:
    if isinstance(source, str) and (known := catalogue().get(source)):
        if most_typical not in (None, known.most_typical):
            raise InputError(
                f"in {source} a {known.most_typical} rating is typical: leave out --most-typical"
            )
        if columns:
            raise InputError(f"--columns is for your own file, and {source} is built in")
        return _built_in(known, unit)
    return recognised(
        _read(source, unit, most_typical, columns, encoding, seed).passed_back(source)
    )


def recognised(norms: Norms) -> Norms:
    """Known as built in, if they are a copy of such a set or a part taken from one."""
    for known in catalogue().values() if norms.unit == ITEM else ():
        is_whole = _built_in(known, ITEM).checksum == norms.checksum
        if is_whole or known.name == norms.source:
            return dataclasses.replace(norms, built_in=known, is_whole=is_whole)
    return norms


@functools.cache
def _built_in(known: BuiltIn, unit: Unit) -> Norms:
    table = _read(known.path, unit, known.most_typical, None, None, 0).table[unit.columns]
    table.attrs = {"source": known.name}
    return Norms(table, unit, built_in=known, is_whole=True)


def _read(
    source: Source,
    unit: Unit,
    most_typical: str | None,
    columns: Mapping[str, str] | None,
    encoding: str | None,
    seed: int,
) -> Norms:
    optional = ["rating", "typicality", "rater", *FORM_COLUMNS]
    table = tidy_keys(
        read_table(source, unit.keys, optional, columns=columns, encoding=encoding), unit
    )
    if "rating" not in table:
        table = table.rename(columns={"typicality": "rating"})
    elif "typicality" in table and most_typical is None and isinstance(source, pd.DataFrame):
        # What `load_norms` returned earlier.
        return Norms(with_checked_typicality(_one_row_each(table, unit), unit), unit)
    table, reliability = with_ratings(table, most_typical), None
    if "rater" in table:
        table, reliability = mean_over_raters(table, unit, seed)
    return Norms(with_typicality(_one_row_each(table, unit), unit, most_typical), unit, reliability)


def tidy_keys(table: pd.DataFrame, unit: Unit) -> pd.DataFrame:
    """Give names that differ only in case or spacing one spelling."""
    for column in unit.keys:
        table[column] = tidy_names(table[column])
        refuse_first(table, table[column] == "", f"the {column} is empty")
    for column in unit.within:
        table[column] = one_spelling(table[column])
    for column in unit.names:
        same = [*(table[group] for group in unit.within), table[column].str.lower()]
        table[column] = table.groupby(same)[column].transform("first")
    return table


def _one_row_each(table: pd.DataFrame, unit: Unit) -> pd.DataFrame:
    refuse_first(
        table,
        table.duplicated(unit.keys),
        f"{unit.shown} is in {{{unit.within[0]}!r}} twice. Delete one, or, if each row is one "
        "person's rating, name the raters' column with --columns rater=HEADING.",
    )
    return table
