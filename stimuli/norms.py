"""Human ratings of items in categories: Rosch's, or the user's."""

import warnings
from collections.abc import Mapping, Sequence
from pathlib import Path

import pandas as pd

from stimuli.errors import InputError, refuse_first, source_of
from stimuli.reliability import split_half_reliability
from stimuli.tables import Source, numbers, read_table, with_columns
from stimuli.tables.cells import one_spelling

DATA = Path(__file__).with_name("data")
ROSCH = "rosch1975"
ITEM = ["item", "category"]
ITEM_COLUMNS = [*ITEM, "rating", "typicality"]
FORM_COLUMNS = ["noun_type", "article", "plural"]


def load_norms(
    source: Source = ROSCH,
    *,
    most_typical: str | None = None,
    columns: Mapping[str, str] | None = None,
    encoding: str | None = None,
    seed: int = 0,
) -> pd.DataFrame:
    """A row an item: `item`, `category`, `rating`, `typicality`, then the source's other columns.

    `typicality` always rises with typicality. Where the source has a row for each rater, the
    ratings are averaged and `.attrs["reliability"]` is their split-half reliability.
    """
    if isinstance(source, str) and source == ROSCH:
        if most_typical == "high":
            raise InputError("in rosch1975 a low rating is typical: leave out --most-typical")
        norms = load_norms(DATA / "rosch1975.csv", most_typical="low")[ITEM_COLUMNS]
        norms.attrs = {"source": ROSCH}
        return norms
    optional = ["rating", "typicality", "rater", *FORM_COLUMNS]
    table = read_table(source, ITEM, optional, columns=columns, encoding=encoding)
    table = tidy_items(table)
    if "rating" not in table:
        table = table.rename(columns={"typicality": "rating"})
    elif "typicality" in table and most_typical is None and isinstance(source, pd.DataFrame):
        return with_checked_typicality(_one_row_each(table))  # what this function returned earlier
    table = with_ratings(table, most_typical)
    table = _mean_over_raters(table, seed) if "rater" in table else _one_row_each(table)
    return with_typicality(table, most_typical)


def tidy_names(names: pd.Series) -> pd.Series:
    return names.str.split().str.join(" ").astype(str)


def tidy_items(table: pd.DataFrame) -> pd.DataFrame:
    """Give names that differ only in case or spacing one spelling."""
    for column in ITEM:
        table[column] = tidy_names(table[column])
        refuse_first(table, table[column] == "", f"the {column} is empty")
    table["category"] = one_spelling(table["category"])
    same_item = [table["category"], table["item"].str.lower()]
    table["item"] = table.groupby(same_item)["item"].transform("first")
    return table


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


def with_typicality(table: pd.DataFrame, most_typical: str | None) -> pd.DataFrame:
    typicality = -table["rating"] if most_typical == "low" else table["rating"]
    return _item_columns_first(with_columns(table, {"typicality": typicality}))


def with_checked_typicality(table: pd.DataFrame) -> pd.DataFrame:
    """Take a table's own `typicality`, unless an edit has left it at odds with `rating`."""
    typicality = numbers(table, "typicality")
    rating = numbers(table, "rating") if "rating" in table else typicality
    rank = typicality.rank().fillna(0)
    odd = min((rank != rating.rank(ascending=up).fillna(0) for up in (True, False)), key=sum)
    if rating.notna().any():
        refuse_first(
            table,
            odd,
            "`rating` and `typicality` put the items in different orders, first at {item!r}. "
            "Delete the column that is out of date.",
        )
    return _item_columns_first(table.assign(rating=rating, typicality=typicality))


def select_categories(table: pd.DataFrame, categories: str | Sequence[str]) -> pd.DataFrame:
    names = categories.split(",") if isinstance(categories, str) else categories
    wanted = {name.strip().lower() for name in names}
    present = table["category"].str.lower()
    if unknown := wanted - set(present):
        raise InputError(
            f"{source_of(table)} has no category {min(unknown)!r}. "
            f"It has {', '.join(table['category'].unique())}."
        )
    chosen = table[present.isin(wanted)]
    if len(chosen) < len(table):
        chosen.attrs.pop("reliability", None)  # it was that of all the items
    return chosen


def _item_columns_first(table: pd.DataFrame) -> pd.DataFrame:
    return table[[*ITEM_COLUMNS, *table.columns.drop(ITEM_COLUMNS)]]


def _one_row_each(table: pd.DataFrame) -> pd.DataFrame:
    refuse_first(
        table,
        table.duplicated(ITEM),
        "{item!r} is in {category!r} twice. Delete one, or, if each row is one person's rating, "
        "name the raters' column with --columns rater=HEADING.",
    )
    return table


def _mean_over_raters(table: pd.DataFrame, seed: int) -> pd.DataFrame:
    refuse_first(table, table["rater"] == "", "the rater is empty")
    table["rater"] = table["rater"].str.lower()
    refuse_first(
        table, table.duplicated([*ITEM, "rater"]), "rater {rater} rates {item!r} a second time"
    )
    others = table.columns.drop([*ITEM, "rating", "rater"])
    values = table[others].astype(str).groupby([table[name] for name in ITEM]).nunique()
    if varying := [name for name in others if values[name].max() > 1]:
        warnings.warn(
            f"these columns vary within an item, so its one row cannot keep them: {varying}",
            stacklevel=3,
        )
    ratings = table.groupby(ITEM)["rating"]
    means = table.assign(rating=ratings.transform("mean")).drop(columns=["rater", *varying])
    means = with_columns(means, {"n_raters": ratings.transform("count")}).drop_duplicates(ITEM)
    means.attrs["reliability"] = split_half_reliability(
        table.pivot(index=ITEM, columns="rater", values="rating"), seed
    )
    return means
