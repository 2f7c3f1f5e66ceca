"""Spearman's rho in resamples of the items.

A resample is held as the number of times that each item was drawn. Ranks then follow from
running totals, and nothing is sorted more than once.
"""

from collections.abc import Iterator, Sequence

import numpy as np
import pandas as pd

RESAMPLES = 2000
MIN_ITEMS = 3
# Resamples of fewer items vary too little: four in the right order would give 1.0 to 1.0.
MIN_RESAMPLED = 10
_COUNTS_AT_ONCE = 100_000


def resampled_rhos(pairs: pd.DataFrame, columns: Sequence[str], seed: int) -> np.ndarray:
    """Each column's `rho` with typicality, a row a resample. All columns see the same draws.

    Items are drawn within their categories, unless one is too small for its draws to vary.
    """
    if len(pairs) < MIN_RESAMPLED:
        return np.full((1, len(columns)), np.nan)
    strata = _members(pairs)
    if min(map(len, strata)) < MIN_RESAMPLED:
        strata = [np.arange(len(pairs))]
    typicality, scores = pairs["typicality"].to_numpy(), pairs[list(columns)].to_numpy().T
    return np.hstack([_rhos(counts, typicality, scores) for counts in _draws(strata, seed)]).T


def resampled_within(pairs: pd.DataFrame, seed: int) -> np.ndarray:
    """`rho_within` in each resample."""
    strata = _members(pairs)
    typicality, score = pairs["typicality"].to_numpy(), pairs["score"].to_numpy()
    large = [places for places in strata if len(places) >= MIN_ITEMS]
    if min(map(len, large)) < MIN_RESAMPLED:
        return np.array([np.nan])
    rhos = [
        np.vstack([_rhos(counts[at], typicality[at], score[None, at]) for at in large])
        for counts in _draws(strata, seed)
    ]
    return pd.DataFrame(np.hstack(rhos)).mean().to_numpy()


def interval(resampled: np.ndarray) -> list[float] | None:
    defined = resampled[~np.isnan(resampled)]
    return np.percentile(defined, [2.5, 97.5]).tolist() if len(defined) else None


def _members(pairs: pd.DataFrame) -> list[np.ndarray]:
    return list(pairs.groupby("group", sort=False).indices.values())


def _draws(strata: list[np.ndarray], seed: int) -> Iterator[np.ndarray]:
    """Tables of counts, items by resamples."""
    rng, n_items = np.random.default_rng(seed), sum(map(len, strata))
    step = max(1, _COUNTS_AT_ONCE // n_items)
    for done in range(0, RESAMPLES, step):
        size = min(step, RESAMPLES - done)
        drawn = np.vstack([rng.choice(places, (len(places), size)) for places in strata])
        counts = np.bincount((drawn * size + np.arange(size)).ravel(), minlength=n_items * size)
        yield counts.reshape(n_items, size).astype(float)


def _rhos(counts: np.ndarray, typicality: np.ndarray, scores: np.ndarray) -> np.ndarray:
    human, human_length = _centred_ranks(counts, typicality)
    weighted = human * counts
    with np.errstate(invalid="ignore"):
        return np.array(
            [
                np.einsum("ir,ir->r", ranks, weighted) / (length * human_length)
                for ranks, length in (_centred_ranks(counts, score) for score in scores)
            ]
        )


def _centred_ranks(counts: np.ndarray, values: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    order = values.argsort()
    totals = np.zeros((len(values) + 1, counts.shape[1]))
    np.cumsum(counts[order], axis=0, out=totals[1:])
    below, up_to = (totals[values[order].searchsorted(values, side)] for side in ("left", "right"))
    ranks = below + up_to - len(values)  # twice the centred mid-rank
    return ranks, np.sqrt(np.einsum("ir,ir,ir->r", ranks, ranks, counts))
