"""A table's ratings as typicality."""

import re

import pandas as pd

from stimuli.errors import InputError, refuse_first, source_of
from stimuli.norms.codes import Missing, declared, refuse_undeclared
from stimuli.norms.unit import Unit
from stimuli.tables import numbers, with_columns
from stimuli.tables.header import UNHEADED

_FOR_WORDS = re.compile(
    rf"{UNHEADED}\d+|.*(note|comment|remark|source|gloss|descri|bemerk|kommentar|opmerk).*", re.I
)


def with_ratings(
    table: pd.DataFrame, most_typical: str | None, missing: Missing = None
) -> pd.DataFrame:
    """Parse the ratings, which cannot be used until it is said which end is typical."""
    if most_typical not in (None, "high", "low"):
        raise InputError(f"--most-typical is high or low, not {most_typical!r}")
    if "rating" not in table and most_typical:
        raise InputError(
            f"{source_of(table)}: --most-typical was given, but no column is headed 'rating'. "
            f"Name it with --columns rating=HEADING. The headings are {', '.join(table.columns)}."
        )
    if "rating" in table:
        ratings = numbers(table, "rating", declared(missing))
    elif declared(missing):
        raise InputError(f"{source_of(table)} has no ratings, so leave out --missing")
    else:
        ratings = pd.Series(float("nan"), table.index)
    if ratings.notna().any() and not most_typical:
        raise InputError(
            f"{source_of(table)} has ratings, so say which are the most typical: "
            "--most-typical high or --most-typical low"
        )
    return table.assign(rating=ratings)


def refuse_split_ratings(table: pd.DataFrame, ours: list[str]) -> None:
    """Between commas, a bare 6,9 is a 6 with a 9 in the next column, which shows if it is spare."""
    if table.attrs.get("delimiter") != "," or "rating" not in table.columns[:-1]:
        return
    beside = table.columns[table.columns.get_loc("rating") + 1]
    is_uneven = table.attrs["is_ragged"] and not table["rating"].str.contains(r"\.").any()
    if beside not in ours and (is_uneven or _FOR_WORDS.fullmatch(beside)):
        halves = pd.DataFrame({"whole": table["rating"], "rest": table[beside].fillna("")})
        halves.attrs = table.attrs
        refuse_first(
            halves,
            (halves["whole"] + "," + halves["rest"].astype(str)).str.fullmatch(r"[+-]?\d+,\d+"),
            "the rating {whole} and the {rest} beside it may be one number, split at its comma. "
            "If so, write it with a decimal point. If not, move the second column to the left.",
        )


def with_typicality(table: pd.DataFrame, unit: Unit, most_typical: str | None) -> pd.DataFrame:
    typicality = -table["rating"] if most_typical == "low" else table["rating"]
    return _unit_first(with_columns(table, {"typicality": typicality}), unit)


def with_checked_typicality(
    table: pd.DataFrame, unit: Unit, missing: Missing = None
) -> pd.DataFrame:
    """Take a table's own `typicality`, unless an edit has left it at odds with `rating`."""
    if "rating" in table:
        rating = numbers(table, "rating", declared(missing))
        is_coded = table["rating"].ne("") & rating.isna() & bool(declared(missing))
        typicality = numbers(table[~is_coded], "typicality").reindex(table.index)
    else:
        rating = typicality = numbers(table, "typicality", declared(missing))
        refuse_undeclared(table, rating, missing)
    rank = typicality.rank().fillna(0)
    odd = min((rank != rating.rank(ascending=up).fillna(0) for up in (True, False)), key=sum)
    if rating.notna().any():
        refuse_first(
            table,
            odd,
            f"`rating` and `typicality` put the items in different orders, first at {unit.shown}. "
            "Delete the column that is out of date.",
        )
    return _unit_first(table.assign(rating=rating, typicality=typicality), unit)


def _unit_first(table: pd.DataFrame, unit: Unit) -> pd.DataFrame:
    return table[[*unit.columns, *table.columns.drop(unit.columns)]]
