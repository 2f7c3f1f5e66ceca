"""The mean correlation within categories, with its error over other items of the same categories.

The error is the jackknife's. Spearman's rho is biased in a small sample, which a bootstrap doubles,
so with many small categories a bootstrap's interval misses its own estimate.
"""

import functools
import math
from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy import special

from probing.analysis.ranks import Ranks

MIN_ITEMS, MIN_FOR_AN_INTERVAL, MIN_CATEGORIES = 3, 10, 5
_MOST_BLOCKS = 100  # a larger category leaves out a block of items at a time, so time is linear
_MOST_TWOS = 120
_SHARE_OF_EXCESS = 0.7  # its estimate is noisy, and taking it all off rejects slightly too often
_NOTHING_LEFT = 1e-9

# For each category: the figure on all its items, then on each part that the jackknife keeps.
Replicates = dict[str, np.ndarray]


class Estimate(NamedTuple):
    value: float
    error: float = math.nan
    freedom: float = math.nan  # degrees of

    @property
    def p(self) -> float:
        if self.error == 0:
            return 1.0 if abs(self.value) < _NOTHING_LEFT else math.nan
        return float(2 * special.stdtr(self.freedom, -abs(self.value) / self.error))

    def interval(self, is_correlation: bool = False) -> list[float] | None:
        """At 95%. A correlation's is on Fisher's scale, so that it stays within -1 to 1."""
        if not self.error > _NOTHING_LEFT:
            return None
        margins = special.stdtrit(self.freedom, 0.975) * self.error * np.array([-1, 1])
        if is_correlation and abs(self.value) < 1:
            return np.tanh(np.arctanh(self.value) + margins / (1 - self.value**2)).tolist()
        return (self.value + margins).tolist()


def replicates(pairs: pd.DataFrame, covariates: Sequence[str] = ()) -> Replicates:
    """Of Spearman's correlation given `covariates`, in the categories where it is defined."""
    values = pairs[["score", "typicality", *covariates]].to_numpy(float)
    least = MIN_ITEMS + (len(covariates) + 1) * bool(covariates)
    found = {
        group: _correlations(values[rows], _kept(len(rows)))
        for group, rows in pairs.groupby("group").indices.items()
        if len(rows) >= least
    }
    return {group: np.nan_to_num(rhos) for group, rhos in found.items() if not np.isnan(rhos[0])}


def over_items(found: Replicates, sizes: Mapping[str, int]) -> Estimate:
    """The mean over categories. `sizes` gives their numbers of items."""
    value = float(np.mean([rhos[0] for rhos in found.values()])) if found else math.nan
    if sum(sizes[group] for group in found) < MIN_FOR_AN_INTERVAL:
        return Estimate(value)
    blocks = np.array([min(sizes[group], _MOST_BLOCKS) for group in found])
    variances = np.array(list(map(_variance, found.values(), blocks)))
    if not (total := variances.sum()) > _NOTHING_LEFT**2:
        return Estimate(value, 0)
    freedom = total**2 / (variances**2 / (blocks - 1)).sum()  # Welch and Satterthwaite's
    return Estimate(value, math.sqrt(total) / len(found), freedom)


def over_categories(found: Replicates) -> Estimate:
    """The same mean, taking the categories as a sample of categories."""
    rhos = pd.Series([rhos[0] for rhos in found.values()], dtype=float)
    enough = len(rhos) >= MIN_CATEGORIES
    return Estimate(rhos.mean(), rhos.sem() if enough else math.nan, len(rhos) - 1)


def mean_within(pairs: pd.DataFrame, covariates: Sequence[str] = ()) -> Estimate:
    return over_items(replicates(pairs, covariates), sizes_of(pairs))


def difference(one: Replicates, other: Replicates, sizes: Mapping[str, int]) -> Estimate:
    """Paired: both must be of the same items in the same order."""
    return over_items({group: one[group] - other[group] for group in one if group in other}, sizes)


def sizes_of(pairs: pd.DataFrame) -> dict[str, int]:
    return pairs["group"].value_counts().to_dict()


@functools.lru_cache(maxsize=256)
def _kept(size: int) -> np.ndarray:
    """Items by replicates: all items, all but each block, and all but two blocks."""
    blocks = min(size, _MOST_BLOCKS)
    block_of = np.arange(size) if size == blocks else np.random.default_rng(0).permutation(size)
    but_one = block_of[:, None] % blocks != np.arange(blocks)
    first, second = _twos(blocks)
    return np.column_stack([np.ones(size), but_one, but_one[:, first] & but_one[:, second]])


@functools.cache
def _twos(blocks: int) -> np.ndarray:
    """Where there are many, a sample of them will do, since they only give a small correction."""
    return np.random.default_rng(0).permutation(np.triu_indices(blocks, 1), axis=1)[:, :_MOST_TWOS]


def _correlations(values: np.ndarray, kept: np.ndarray) -> np.ndarray:
    """Between the first two columns' ranks, less what the other columns' ranks explain."""
    ranks = np.stack([(Ranks(column).centred(kept) * kept).T for column in values.T], axis=1)
    products = ranks @ ranks.swapaxes(1, 2)
    floors = _NOTHING_LEFT * products.diagonal(axis1=1, axis2=2).T
    for place in range(2, len(floors)):
        pivot, spread = products[:, place], products[:, place, place]
        # A covariate that does not vary here, or that the others explain, takes nothing off.
        weight = pivot / np.where(spread > floors[place], spread, np.inf)[:, None]
        products = products - weight[:, :, None] * pivot[:, None, :]
    first, second = (
        np.where(products[:, at, at] > floors[at], products[:, at, at], np.nan) for at in (0, 1)
    )
    return products[:, 0, 1] / np.sqrt(first * second)


def _variance(rhos: np.ndarray, blocks: int) -> float:
    """The jackknife's, less most of its excess, as Efron and Stein (1981) estimate that."""
    but_one, but_two = rhos[1 : 1 + blocks], rhos[1 + blocks :]
    variance = (blocks - 1) * but_one.var()
    interactions = (blocks - 2) * but_two - (blocks - 1) * but_one[_twos(blocks)].sum(axis=0)
    excess = interactions.var() * (blocks - 1) / (2 * (blocks + 1))
    return max(variance - _SHARE_OF_EXCESS * excess, variance / 2)
