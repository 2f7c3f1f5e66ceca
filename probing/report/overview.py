"""The page's opening: for each task, a table of models by norms."""

import itertools
from collections.abc import Iterator

import pandas as pd

from probing.report.cells import cell, with_interval
from probing.report.groups import Group
from probing.report.parts import Section, Table


def overview(groups: list[Group]) -> Section:
    return Section(
        "overview",
        "Every model on every set of norms",
        "The mean, over categories, of Spearman's ρ between a model's scores and people's ratings, "
        "with its 95% interval. The interval allows for other items of the same categories.",
        tables=list(_tables(groups)),
    )


def norms_label(group: Group, groups: list[Group]) -> str:
    """The source, and whatever tells the group from others of its task on that source."""
    rivals = [
        one for one in groups if (one.task.name, one.source) == (group.task.name, group.source)
    ]
    differing = [
        f"{key} {value}"
        for key, value in group.conditions.items()
        if any(other.conditions.get(key, value) != value for other in rivals)
    ]
    return ", ".join([group.source, *["quick"] * group.first.summary["quick"], *differing])


def _tables(groups: list[Group]) -> Iterator[Table]:
    for name, some in itertools.groupby(groups, lambda group: group.task.name):
        same = {norms_label(group, groups): group for group in some}
        cells = pd.concat({label: _column(group) for label, group in same.items()}, axis=1)
        if len({group.source for group in same.values()}) == len(same) > 1:
            rhos = pd.concat([group.table["rho_within"] for group in same.values()], axis=1)
            cells.insert(
                len(same), "Mean", rhos.mean(axis=1, skipna=False).map(cell), allow_duplicates=True
            )
        is_partial = cells.map(lambda text: "†" in str(text)).any(axis=None)
        yield Table(
            next(iter(same.values())).task.title,
            cells.rename_axis("Model").reset_index(),
            "† On fewer items than the other models." * bool(is_partial),
            name,
        )


def _column(group: Group) -> pd.Series:
    rows = group.table[["rho_within", "ci_within_low", "ci_within_high"]].itertuples(index=False)
    fewer = group.table["n_compared"] < group.table["n_compared"].max()
    texts = (with_interval(*row) for row in rows)
    return pd.Series(
        [text and text + "†" * few for text, few in zip(texts, fewer, strict=True)],
        group.table.index,
    )
