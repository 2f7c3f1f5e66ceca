"""Ranks in many resamples at once. A resample is the number of times that each item is in it."""

import numpy as np


class Ranks:
    """Sorts its values once. Their ranks in any resample then follow from running totals."""

    def __init__(self, values: np.ndarray) -> None:
        self._order = values.argsort()
        in_order = values[self._order]
        self._below, self._up_to = (
            in_order.searchsorted(values, side) for side in ("left", "right")
        )

    def centred(self, counts: np.ndarray) -> np.ndarray:
        """Twice each mid-rank's distance from the middle. `counts` is items by resamples."""
        totals = np.zeros((len(counts) + 1, counts.shape[1]))
        np.cumsum(counts[self._order], axis=0, out=totals[1:])
        return totals[self._below] + totals[self._up_to] - totals[-1]
