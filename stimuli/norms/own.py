"""The user's norms, from the rows as they were saved to a row a unit."""

import pandas as pd

from stimuli.design import Design
from stimuli.errors import InputError, refuse_first, source_of
from stimuli.norms import trials
from stimuli.norms.codes import refuse_undeclared
from stimuli.norms.names import FORM_COLUMNS, tidy_keys, with_checked_forms
from stimuli.norms.norms import Norms
from stimuli.norms.raters import a_row_a_rating, mean_over_raters, rater_columns, with_tidy_raters
from stimuli.norms.ratings import (
    refuse_split_ratings,
    with_checked_typicality,
    with_ratings,
    with_typicality,
)
from stimuli.norms.sources import files_matching, joined, read_rows
from stimuli.norms.summary_rows import without_footnotes, without_summaries
from stimuli.norms.unit import Unit
from stimuli.tables import Source
from stimuli.tables.header import UNHEADED

_OPTIONAL = ["rating", "typicality", "rater", trials.CORRECT, trials.IS_TRUE, *FORM_COLUMNS]


def own_norms(source: Source, unit: Unit, design: Design) -> Norms:
    table = _rows(source, unit, design)
    is_passed_back = isinstance(source, pd.DataFrame) and not (design.most_typical or design.raters)
    if is_passed_back and "rating" in table and "typicality" in table:  # from `load_norms`
        table = _one_row_each(_named(trials.without_false_sentences(table), unit), unit)
        return Norms(with_checked_typicality(table, unit, design.missing), unit)
    if "rating" not in table and not design.raters:
        table = table.rename(columns={"typicality": "rating"})
    if design.raters:
        table = _from_columns(table, unit, design)
    elif trials.are_trials(table, unit):
        table = _from_trials(table, unit, design)
    else:
        table = _from_rows(table, unit, design)
    refuse_undeclared(table, table["rating"], design.missing)
    table, reliability = (
        mean_over_raters(table, unit, design.seed) if "rater" in table else (table, None)
    )
    table = with_typicality(_one_row_each(table, unit), unit, design.most_typical)
    return Norms(table, unit, reliability)


def _rows(source: Source, unit: Unit, design: Design) -> pd.DataFrame:
    def read(one: Source) -> pd.DataFrame:
        table = read_rows(one, unit, [], _OPTIONAL, design)
        if not (design.columns or {}).get("rating", "").startswith(UNHEADED):
            refuse_split_ratings(table, [*unit.keys, *_OPTIONAL])
        return table

    tables = {path: read(path) for path in files_matching(source)}
    if not tables:
        return read(source)
    table = joined(tables, source, _OPTIONAL)
    files = [str(path) for path, rows in tables.items() for _ in range(len(rows))]
    units = table[unit.keys].assign(file=files).drop_duplicates()
    if "rater" not in table and not design.raters and units.duplicated(unit.keys).any():
        table["rater"] = files
    return table


def _from_rows(table: pd.DataFrame, unit: Unit, design: Design) -> pd.DataFrame:
    table = trials.without_false_sentences(_without_footnotes(table, unit, design))
    table = with_ratings(table, design.most_typical, design.missing)
    table = _named(without_summaries(table, unit, table["rating"]), unit)
    return with_tidy_raters(table) if "rater" in table else table


def _from_columns(table: pd.DataFrame, unit: Unit, design: Design) -> pd.DataFrame:
    """A column a rater."""
    if "rater" in table or "rating" in (design.columns or {}):
        raise InputError(
            f"{source_of(table)}: --raters is for a column a rater, so it goes with neither a "
            "column `rater` nor --columns rating=HEADING"
        )
    table = _without_footnotes(table, unit, design)
    raters = rater_columns(table, str(design.raters), [*unit.keys, *FORM_COLUMNS])
    single = with_ratings(a_row_a_rating(table, raters), design.most_typical, design.missing)
    table = without_summaries(table, unit, single["rating"].groupby(level=0, sort=False).mean())
    table = _one_row_each(_named(table, unit), unit)
    ratings = single.loc[table.index, "rating"].to_numpy()
    return a_row_a_rating(table, raters).assign(rating=ratings)


def _from_trials(table: pd.DataFrame, unit: Unit, design: Design) -> pd.DataFrame:
    if "rating" not in (design.columns or {}):
        trials.refuse_echoed_ratings(table)
    keyed = Unit(unit.noun, unit.names, ()) if design.category else unit
    table = trials.without_false_sentences(trials.without_other_screens(table, keyed))
    table = with_ratings(trials.without_errors(table), design.most_typical, design.missing)
    table = _named(without_summaries(table, unit, table["rating"]), unit)
    return with_tidy_raters(table) if "rater" in table else table.assign(rater="")


def _without_footnotes(table: pd.DataFrame, unit: Unit, design: Design) -> pd.DataFrame:
    written = table.drop(columns=unit.within[0]) if design.category else table
    return table.iloc[: len(without_footnotes(written))]


def _named(table: pd.DataFrame, unit: Unit) -> pd.DataFrame:
    return with_checked_forms(tidy_keys(table, unit))


def _one_row_each(table: pd.DataFrame, unit: Unit) -> pd.DataFrame:
    refuse_first(
        table,
        table.duplicated(unit.keys),
        f"{unit.shown} is in {{{unit.within[0]}!r}} twice. Delete one, or, if each row is one "
        "person's rating, name the raters' column with --columns rater=HEADING.",
    )
    return table
