"""How well raters agree."""

import numpy as np
import pandas as pd

_SPLITS = 200


def split_half_reliability(ratings: pd.DataFrame, seed: int) -> float | None:
    """The reliability of the item means of an items-by-raters table, which may have gaps.

    Spearman's rho between the means of two random halves of the raters, averaged over splits
    and stepped up to the whole group by the Spearman-Brown formula.
    """
    rated, values = ratings.notna().to_numpy(float), ratings.fillna(0).to_numpy()
    n_raters = ratings.shape[1]
    rng = np.random.default_rng(seed)
    correlations = []
    for _ in range(_SPLITS):
        first = rng.permutation(n_raters) < n_raters // 2
        halves = np.column_stack([first, ~first])
        means = pd.DataFrame(values @ halves) / pd.DataFrame(rated @ halves)
        correlations.append(means.round(9).corr("spearman", min_periods=3).iloc[0, 1])
    r = pd.Series(correlations).mean()
    return None if np.isnan(r) else float(2 * max(r, 0) / (1 + max(r, 0)))
