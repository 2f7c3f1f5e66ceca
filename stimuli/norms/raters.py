"""Single people's ratings, in rows or in columns, and their means."""

import fnmatch
import re
import warnings

import pandas as pd

from stimuli.errors import InputError, listed, refuse_first, source_of
from stimuli.norms.names import without_dittos
from stimuli.norms.reliability import split_half_reliability
from stimuli.norms.unit import Unit
from stimuli.tables import with_columns

# Not every statistic's label: a rater may be called M or Max.
_SUMMARY = r"mean|average|avg|median|sd|std|stdev|total|sum"


def rater_columns(table: pd.DataFrame, raters: str, ours: list[str]) -> list[str]:
    """The headings that `raters` names: patterns and FIRST:LAST ranges, parted by commas."""
    headings = [name for name in table if name not in ours]
    parts = [raters] if _place(headings, raters) is not None else raters.split(",")
    chosen = {name for part in parts for name in _named(table, headings, part.strip())}
    return [name for name in headings if name in chosen]


def _place(headings: list[str], heading: str) -> int | None:
    keys, key = [name.casefold() for name in headings], heading.strip().casefold()
    return keys.index(key) if key in keys else None


def _named(table: pd.DataFrame, headings: list[str], part: str) -> list[str]:
    if (place := _place(headings, part)) is not None:
        return [headings[place]]
    first, last = (_place(headings, end) for end in part.partition(":")[::2])
    if first is not None and last is not None:
        found = headings[min(first, last) : max(first, last) + 1]
    else:
        matching = [name for name in headings if fnmatch.fnmatch(name.lower(), part.lower())]
        found = _without_words(table, matching)
        if any(re.search(r"\d", name) for name in found):
            _refuse(table, part, [name for name in found if not re.search(r"\d", name)])
    if not found:
        raise InputError(
            f"{source_of(table)}: --raters {part!r} names no column of ratings. Give a pattern, as "
            f"in 'P*', or FIRST:LAST, as in column_3:column_9. The file has {listed(headings, 40)}."
        )
    _refuse(table, part, [name for name in found if _is_not_a_rater(table[name])])
    _refuse(table, part, _means_among_whole_numbers(table[found]))
    return found


def _without_words(table: pd.DataFrame, headings: list[str]) -> list[str]:
    """A pattern may catch a column of words, as P* does Phrase."""
    words = [name for name in headings if not table[name].astype(str).str.contains(r"\d").any()]
    if words:
        warnings.warn(f"{source_of(table)}: no ratings are under {listed(words)}.", stacklevel=2)
    return [name for name in headings if name not in words]


def _is_not_a_rater(column: pd.Series) -> bool:
    """Whether it is headed as a summary, or numbers the rows."""
    if re.search(rf"(?<![a-z])({_SUMMARY})(?![a-z])", str(column.name), re.IGNORECASE):
        return True
    return len(column) > 10 and pd.to_numeric(column, errors="coerce").diff()[1:].eq(1).all()


def _means_among_whole_numbers(columns: pd.DataFrame) -> list[str]:
    """A rater who uses half points does not write 3.17."""
    is_fine = columns.astype(str).apply(lambda cells: cells.str.contains(r"\d[.,](?!5?0*$)\d"))
    shares = is_fine.mean()
    return list(shares.index[shares > 0.5]) if (shares == 0).mean() > 0.5 else []


def _refuse(table: pd.DataFrame, part: str, strangers: list[str]) -> None:
    if strangers:
        raise InputError(
            f"{source_of(table)}: --raters {part!r} takes in {strangers[0]!r}, which does not look "
            "like a rater. Give the raters as FIRST:LAST, and after a comma any that stand apart."
        )


def a_row_a_rating(table: pd.DataFrame, raters: list[str]) -> pd.DataFrame:
    """Each row once for each rater, under its own number. The file's own mean is kept aside."""
    cells = table[raters].to_numpy(object).ravel()
    rows = table.drop(columns=raters).loc[table.index.repeat(len(raters))]
    return with_columns(rows, {"rater": raters * len(table), "rating": cells})


def with_tidy_raters(table: pd.DataFrame) -> pd.DataFrame:
    table["rater"] = without_dittos(table["rater"]).str.lower()
    refuse_first(table, table["rater"] == "", "the rater is empty. Fill it in.")
    is_summary = table["rater"].str.fullmatch(_SUMMARY)
    is_summary &= not is_summary.all()  # then the means are all that there is
    if is_summary.any():
        labels = listed(table["rater"][is_summary].unique().tolist())
        warnings.warn(f"{source_of(table)}: {labels} is left out, as no rater.", stacklevel=2)
    return table[~is_summary]


def mean_over_raters(
    table: pd.DataFrame, unit: Unit, seed: int
) -> tuple[pd.DataFrame, float | None]:
    """A row a unit, and the reliability of its mean. A rater's repeats count as one rating."""
    trials = table.groupby([*unit.keys, "rater"])["rating"]
    if n_repeats := int((trials.count() - 1).clip(lower=0).sum()):
        warnings.warn(
            f"{source_of(table)}: {n_repeats:,} repeated trials are averaged within their raters.",
            stacklevel=3,
        )
    by_rater = trials.mean().unstack("rater")
    means = table.drop(columns=["rater", *_varying(table, unit)]).drop_duplicates(unit.keys)
    own = by_rater.loc[pd.MultiIndex.from_frame(means[unit.keys])]
    means["rating"] = own.mean(axis=1).to_numpy()
    means = with_columns(means, {"n_raters": own.count(axis=1).to_numpy()})
    return means, split_half_reliability(by_rater, seed)


def _varying(table: pd.DataFrame, unit: Unit) -> list[str]:
    others = table.columns.drop([*unit.keys, "rating", "rater"])
    keys = [table[name].to_numpy() for name in unit.keys]
    values = table[others].astype(str).groupby(keys).nunique()
    if varying := [name for name in others if values[name].max() > 1]:
        warnings.warn(
            "these columns vary within an item, so its one row cannot keep them: "
            + listed(list(map(repr, varying))),
            stacklevel=4,
        )
    return varying
