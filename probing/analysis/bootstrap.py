"""The pooled `rho` in resamples of the items."""

from collections.abc import Iterator, Sequence

import numpy as np
import pandas as pd

from probing.analysis.ranks import Ranks
from probing.progress import tracked

RESAMPLES = 2000
# Resamples of fewer items vary too little: four in the right order would give 1.0 to 1.0.
MIN_RESAMPLED = 10
_COUNTS_AT_ONCE = 100_000


def resampled_rhos(pairs: pd.DataFrame, columns: Sequence[str], seed: int) -> np.ndarray:
    """Each column's `rho` with typicality, a row a resample. All columns see the same draws."""
    if len(pairs) < MIN_RESAMPLED:
        return np.full((1, len(columns)), np.nan)
    human, *scores = (Ranks(pairs[name].to_numpy()) for name in ("typicality", *columns))
    return np.hstack([_rhos(counts, human, scores) for counts in _draws(pairs, seed)]).T


def interval(resampled: np.ndarray) -> list[float] | None:
    defined = resampled[~np.isnan(resampled)]
    return np.percentile(defined, [2.5, 97.5]).tolist() if len(defined) else None


def _draws(pairs: pd.DataFrame, seed: int) -> Iterator[np.ndarray]:
    """Counts, items by resamples. Draws stay within categories, unless one is too small for it."""
    strata = list(pairs.groupby("group", sort=False).indices.values())
    if min(map(len, strata)) < MIN_RESAMPLED:
        strata = [np.arange(len(pairs))]
    places, sizes = np.concatenate(strata), np.array(list(map(len, strata)))
    firsts, choices = (np.repeat(part, sizes)[:, None] for part in (sizes.cumsum() - sizes, sizes))
    rng, step = np.random.default_rng(seed), max(1, _COUNTS_AT_ONCE // len(pairs))
    widths = [min(step, RESAMPLES - done) for done in range(0, RESAMPLES, step)]
    for width in tracked(f"Resampling {len(pairs):,} items", widths, widths):
        drawn = places[firsts + rng.integers(choices, size=(len(pairs), width))]
        counts = np.bincount((drawn * width + np.arange(width)).ravel(), minlength=drawn.size)
        yield counts.reshape(drawn.shape).astype(float)


def _rhos(counts: np.ndarray, human: Ranks, scores: list[Ranks]) -> np.ndarray:
    def covariance(one: np.ndarray, other: np.ndarray) -> np.ndarray:
        return np.einsum("ir,ir,ir->r", one, other, counts)

    people = human.centred(counts)
    spread = covariance(people, people)
    with np.errstate(invalid="ignore"):
        return np.array(
            [
                covariance(ranks, people) / np.sqrt(covariance(ranks, ranks) * spread)
                for ranks in (score.centred(counts) for score in scores)
            ]
        )
