"""Rows that are not items: a category's mean, a grand total, a footnote."""

import re
import warnings

import pandas as pd

from stimuli.errors import InputError, listed, row_error, source_of
from stimuli.norms.unit import Unit
from stimuli.tables.cells import is_blank

# Each label, with pandas' name for the statistic.
_STATISTICS = {
    **dict.fromkeys(["mean", "means", "m", "average", "avg", "overall", "mittelwert"], "mean"),
    **dict.fromkeys(["all", "moyenne", "gemiddelde", "promedio"], "mean"),
    **dict.fromkeys(["total", "totals", "subtotal", "sum", "summe", "gesamt"], "sum"),
    **dict.fromkeys(["sd", "s d", "std", "stdev", "std dev", "standard deviation"], "std"),
    **dict.fromkeys(["se", "sem", "standard error"], "sem"),
    **dict.fromkeys(["n", "count"], "count"),
    **dict.fromkeys(["min", "minimum"], "min"),
    **dict.fromkeys(["max", "maximum"], "max"),
    "median": "median",
    "variance": "var",
}
_TELLING = ("mean", "sum", "std", "median")  # an item often ties with the least or the greatest
_PADDING = {"grand", "overall", "all", "of", "for", "category", "group", "column", "items"}
_PADDING |= {"rating", "ratings", "typicality", "score", "value", "rt"}
_MAY_BE_LABEL = rf"(?i)\b(?:{'|'.join(label.split()[0] for label in _STATISTICS)})\b"
_PROSE = re.compile(r"^[*#†©]|: |= ?\d|(\S+ ){5}")


def without_footnotes(table: pd.DataFrame) -> pd.DataFrame:
    """Prose at the foot of the first column, with nothing beside it."""
    end = len(table)
    while end > 1 and _is_footnote(table.iloc[end - 1].tolist()):
        end -= 1
    return _without(table, table.index[end:], "notes")


def _is_footnote(cells: list[object]) -> bool:
    return len(cells) > 1 and all(map(is_blank, cells[1:])) and bool(_PROSE.search(str(cells[0])))


def without_summaries(table: pd.DataFrame, unit: Unit, ratings: pd.Series) -> pd.DataFrame:
    """A label such as Mean may be an item, so its place and its value must bear it out."""
    rows = _labelled(table, unit, ratings)
    items, labelled = rows[rows["statistic"].isna()], rows.dropna(subset="statistic")
    at_edges = labelled[labelled["is_first"] | labelled["is_last"]]
    n_groups = at_edges.groupby("statistic")["group"].nunique().max()
    is_everywhere = n_groups > 1 and n_groups == rows["group"].nunique()
    found = list(labelled.index[labelled["name"] == ""])
    for (group, _), run in at_edges.groupby(["group", "is_last"]):
        own = items["rating"][items["group"] == group]
        if is_everywhere or _agrees(run, own) or _agrees(run, items["rating"]):
            found.extend(run.index)
    _query_the_rest(table, labelled.drop(index=found), items["name"])
    return _without(table, table.index[table.index.isin(found)], "summaries, such as means")


def _labelled(table: pd.DataFrame, unit: Unit, ratings: pd.Series) -> pd.DataFrame:
    """Each row's `statistic`, if it names one, and whether it is before or after all the items."""
    names, groups = table[unit.names[0]], table[unit.within[0]]
    is_swapped = groups.str.lower().isin(_STATISTICS) & names.isin(groups.unique())  # bird, Mean
    names = names.mask(is_swapped, "")
    labels = names.where(names != "", groups)
    groups = groups.mask((groups == "") | (names == "")).ffill().fillna("").str.lower()
    words = {word for group in groups.unique() for word in _words(group)} - _STATISTICS.keys()
    likely = labels[labels.str.contains(_MAY_BE_LABEL)]
    statistics = likely.map(lambda label: _statistic(label, words)).reindex(table.index)
    is_item = statistics.isna()
    rows = pd.DataFrame({"name": names, "group": groups, "statistic": statistics})
    return rows.assign(
        rating=ratings,
        is_first=is_item.groupby(groups).cumsum() == 0,
        is_last=is_item[::-1].groupby(groups).cumsum() == 0,
    )


def _words(text: str) -> list[str]:
    return re.findall(r"[^\W_]+", text.lower())


def _statistic(label: str, group_words: set[str]) -> str | None:
    """Of "Mean", "Grand total" or "Average (birds)"."""
    words = _words(label)
    padding = _PADDING | group_words | {f"{word}s" for word in group_words}
    core = [word for word in words if word not in padding]
    return _STATISTICS.get(" ".join(core or words[:1]))


def _agrees(run: pd.DataFrame, ratings: pd.Series) -> bool:
    """Whether any of the labelled rows holds its statistic, give or take rounding and weights."""
    telling = run[run["statistic"].isin(_TELLING)]
    return any(
        abs(ratings.agg(statistic) - value)
        <= (0.05 if value == round(value, 1) else 0.005) + 0.02 * ratings.std()
        for statistic, value in zip(telling["statistic"], telling["rating"], strict=True)
    )


def _query_the_rest(table: pd.DataFrame, kept: pd.DataFrame, items: pd.Series) -> None:
    kept = kept[kept["statistic"].isin(_TELLING) & (kept["name"].str.len() > 1)]
    for row, name, is_at_edge in zip(
        kept.index, kept["name"], kept["is_first"] | kept["is_last"], strict=True
    ):
        if not name.islower() and items.str.islower().mean() > 0.8:
            cause = f"{name!r} may sum up other rows. Delete it or, if an item, write it as "
            raise row_error(table, row, f"{cause}{name.lower()!r}.")
        if is_at_edge:
            cause = f"{name!r} is taken as an item. If it sums up other rows, delete it."
            warnings.warn(str(row_error(table, row, cause)), stacklevel=2)


def _without(table: pd.DataFrame, rows: pd.Index, what: str) -> pd.DataFrame:
    if rows.empty:
        return table
    if len(rows) == len(table):
        raise InputError(f"{source_of(table)}: it holds only {what}, and no items")
    warnings.warn(
        f"{source_of(table)}: these rows are left out as {what}: {listed(list(map(str, rows)))}. "
        "If one is an item, move it in among the others.",
        stacklevel=2,
    )
    return table.drop(index=rows)
