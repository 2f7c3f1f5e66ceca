"""A table's ratings as typicality."""

import warnings

import pandas as pd

from stimuli.errors import InputError, refuse_first, source_of
from stimuli.norms.reliability import split_half_reliability
from stimuli.norms.unit import Unit
from stimuli.tables import numbers, with_columns


def with_ratings(table: pd.DataFrame, most_typical: str | None) -> pd.DataFrame:
    """Parse the ratings, which cannot be used until it is said which end is typical."""
    if most_typical not in (None, "high", "low"):
        raise InputError(f"--most-typical is high or low, not {most_typical!r}")
    if "rating" not in table and most_typical:
        raise InputError(
            f"{source_of(table)}: --most-typical was given, but no column is headed 'rating'. "
            f"Name it with --columns rating=HEADING. The headings are {', '.join(table.columns)}."
        )
    ratings = (
        numbers(table, "rating") if "rating" in table else pd.Series(float("nan"), table.index)
    )
    if ratings.notna().any() and not most_typical:
        raise InputError(
            f"{source_of(table)} has ratings, so say which are the most typical: "
            "--most-typical high or --most-typical low"
        )
    return table.assign(rating=ratings)


def with_typicality(table: pd.DataFrame, unit: Unit, most_typical: str | None) -> pd.DataFrame:
    typicality = -table["rating"] if most_typical == "low" else table["rating"]
    return _unit_first(with_columns(table, {"typicality": typicality}), unit)


def with_checked_typicality(table: pd.DataFrame, unit: Unit) -> pd.DataFrame:
    """Take a table's own `typicality`, unless an edit has left it at odds with `rating`."""
    typicality = numbers(table, "typicality")
    rating = numbers(table, "rating") if "rating" in table else typicality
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


def mean_over_raters(
    table: pd.DataFrame, unit: Unit, seed: int
) -> tuple[pd.DataFrame, float | None]:
    """A row a unit, and the reliability of its mean."""
    refuse_first(table, table["rater"] == "", "the rater is empty")
    table["rater"] = table["rater"].str.lower()
    refuse_first(
        table,
        table.duplicated([*unit.keys, "rater"]),
        f"rater {{rater}} rates {unit.shown} a second time",
    )
    others = table.columns.drop([*unit.keys, "rating", "rater"])
    values = table[others].astype(str).groupby([table[name] for name in unit.keys]).nunique()
    if varying := [name for name in others if values[name].max() > 1]:
        warnings.warn(
            f"these columns vary within an item, so its one row cannot keep them: {varying}",
            stacklevel=3,
        )
    ratings = table.groupby(unit.keys)["rating"]
    means = table.assign(rating=ratings.transform("mean")).drop(columns=["rater", *varying])
    means = with_columns(means, {"n_raters": ratings.transform("count")})
    by_rater = table.pivot(index=unit.keys, columns="rater", values="rating")
    return means.drop_duplicates(unit.keys), split_half_reliability(by_rater, seed)
