"""Statistics across runs."""

from collections.abc import Mapping

import numpy as np
import pandas as pd

from probing.analysis.correlations import compared, spearman
from probing.analysis.within import MIN_ITEMS

_PERMUTATIONS = 20_000
_ROUNDING = 1e-4


def size_trend(parameters: pd.Series, rhos: pd.Series) -> tuple[float, float]:
    """Spearman's correlation of size with `rho`, and its two-sided p-value by permutation."""
    observed = spearman(parameters, rhos)
    if np.isnan(observed):
        return observed, np.nan
    sizes, ranks = (
        values.rank().to_numpy() - (len(values) + 1) / 2 for values in (parameters, rhos)
    )
    shuffled = np.random.default_rng(0).permuted(np.tile(ranks, (_PERMUTATIONS, 1)), axis=1)
    as_strong = np.abs(shuffled @ sizes) >= abs(ranks @ sizes) - 1e-9
    return observed, (1 + as_strong.sum()) / (1 + _PERMUTATIONS)


def halves(items: pd.DataFrame, column: str = "score") -> pd.DataFrame:
    """The `mean` rescaled value in each category's less and more typical half, and its `sem`."""
    pairs = compared(items, rescaled=True, column=column)
    side = np.sign(pairs["typicality"] - pairs.groupby("group")["typicality"].transform("median"))
    return pairs["score"].groupby(side).agg(["mean", "sem"]).reindex([-1, 1])


def identical(runs: Mapping[str, pd.DataFrame]) -> list[list[str]]:
    """Sets of runs whose scores differ by no more than rounding."""
    sets: list[list[str]] = []
    scores = {name: items.sort_values(["group", "name"])["score"] for name, items in runs.items()}
    for name in (name for name in runs if scores[name].nunique() > 1):
        twins = (
            some for some in sets if np.allclose(scores[some[0]], scores[name], 0, _ROUNDING, True)
        )
        if (some := next(twins, None)) is None:
            sets.append(some := [])
        some.append(name)
    return [some for some in sets if len(some) > 1]


def percentiles(items: pd.DataFrame) -> pd.DataFrame:
    """Score and typicality as ranks within their category, from 0 to 100."""
    pairs = compared(items, rescaled=False)
    pairs = pairs[pairs.groupby("group")["score"].transform("nunique") >= MIN_ITEMS]
    groups = pairs.groupby("group")[["score", "typicality"]]
    return pairs.assign(**100 * (groups.rank() - 1) / (groups.transform("count") - 1))


def between_tasks(one: pd.DataFrame, other: pd.DataFrame) -> float:
    """Spearman's correlation of two runs' item scores, each rescaled within categories."""
    both = one[["name", "group", "score"]].merge(
        other[["name", "group"]].assign(typicality=other["score"])
    )
    pairs = compared(both, rescaled=True)
    return spearman(pairs["score"], pairs["typicality"])


def worst_misses(items: pd.DataFrame, count: int) -> pd.DataFrame:
    """The items whose rank within their category is furthest from people's, by percentile."""
    ranks = percentiles(items).eval("miss = score - typicality").query("miss != 0")
    return ranks.sort_values("miss", key=abs, ascending=False, kind="stable")[:count]
