"""Statistics across runs."""

import itertools
from collections.abc import Mapping

import numpy as np
import pandas as pd
from scipy import special
from statsmodels.stats.multitest import multipletests

from probing.analysis.bootstrap import MIN_ITEMS, interval, resampled_rhos
from probing.analysis.correlations import compared, spearman

_PERMUTATIONS = 20_000


def paired_tests(pairs: Mapping[str, pd.DataFrame], seed: int) -> pd.DataFrame:
    """The difference in `rho` for every two runs, whose `compared` items must be the same.

    The p-value is normal, from the bootstrap's standard error: a count of resamples could not
    be small enough to outlast Holm's correction for many pairs.
    """
    scores = {f"run {name}": table["score"].to_numpy() for name, table in pairs.items()}
    first = next(iter(pairs.values()))[["group", "typicality"]]
    resampled = dict(
        zip(pairs, resampled_rhos(first.assign(**scores), list(scores), seed).T, strict=True)
    )
    rhos = {name: spearman(table["score"], table["typicality"]) for name, table in pairs.items()}
    rows = []
    for one, other in itertools.combinations(pairs, 2):
        difference, differences = rhos[one] - rhos[other], resampled[one] - resampled[other]
        error = np.nanstd(differences)
        p = 2 * special.ndtr(-abs(difference) / error) if error > 0 else float(difference == 0)
        rows.append((one, other, difference, *(interval(differences) or (np.nan, np.nan)), p))
    tests = pd.DataFrame(rows, columns=["model", "other", "difference", "ci_low", "ci_high", "p"])
    return tests.assign(p_holm=multipletests(tests["p"], method="holm")[1])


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


def halves(items: pd.DataFrame, column: str = "score") -> tuple[float, float]:
    """Mean rescaled value in the less and the more typical half of each category."""
    pairs = compared(items, rescaled=True, column=column)
    side = pairs["typicality"] - pairs.groupby("group")["typicality"].transform("median")
    return pairs["score"][side < 0].mean(), pairs["score"][side > 0].mean()


def between_tasks(one: pd.DataFrame, other: pd.DataFrame) -> float:
    """Spearman's correlation of two runs' item scores, each rescaled within categories."""
    both = one[["name", "group", "score"]].merge(
        other[["name", "group"]].assign(typicality=other["score"])
    )
    pairs = compared(both, rescaled=True)
    return spearman(pairs["score"], pairs["typicality"])


def worst_misses(items: pd.DataFrame, count: int) -> pd.DataFrame:
    """The items whose rank within their category is furthest from people's, by percentile."""
    pairs = compared(items, rescaled=False)
    groups = pairs.groupby("group")
    pairs = pairs.assign(miss=groups["score"].rank(pct=True) - groups["typicality"].rank(pct=True))
    pairs = pairs[(groups["score"].transform("nunique") >= MIN_ITEMS) & (pairs["miss"] != 0)]
    return pairs.sort_values("miss", key=abs, ascending=False, kind="stable")[:count]
