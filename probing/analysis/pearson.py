"""Pearson's r with human ratings, overall and within each label."""

import numpy as np
from scipy import stats


def pearson(first: np.ndarray, second: np.ndarray) -> tuple[float, float, float]:
    """With the ends of Fisher's 95% interval. NaN where either side does not vary."""
    if len(first) < 4 or not (np.ptp(first) and np.ptp(second)):
        return np.nan, np.nan, np.nan
    found = stats.pearsonr(first, second)
    return found.statistic, *found.confidence_interval()


def pearson_by_label(
    scores: np.ndarray, ratings: np.ndarray, is_member: np.ndarray | None
) -> dict[str, float]:
    rated = ~np.isnan(ratings + scores)
    subsets = {"r": rated}
    if is_member is not None:
        subsets |= {"r_members": rated & is_member, "r_others": rated & ~is_member}
    return {
        name + ending: value
        for name, rows in subsets.items()
        for ending, value in zip(
            ("", "_low", "_high"), pearson(scores[rows], ratings[rows]), strict=True
        )
    }
