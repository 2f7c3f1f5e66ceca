"""A classifier whose weights are the vectors of the categories' names.

One that learns its weights from a list of members is taught that a shoe is as much a weapon as a
gun. Here the members set only the origin, the priors and how sharp the softmax is.
"""

import numpy as np
from scipy.optimize import minimize_scalar
from scipy.special import log_softmax
from sklearn.preprocessing import normalize

from probing.classifier.measures import cross_entropy

_SHARPEST = 100
# At the sharpness that best predicts membership, every clear member has a probability near 1.
_SOFTENING = 0.25


def anchored_logprobs(
    anchors: np.ndarray, training: np.ndarray, shares: np.ndarray, scored: np.ndarray
) -> np.ndarray:
    """Of each class, for the vectors `scored`. `shares` are the classes of `training`."""
    weights, centre = normalize(anchors - anchors.mean(axis=0)), training.mean(axis=0)
    known, new = (normalize(vectors - centre) @ weights.T for vectors in (training, scored))

    def logprobs(cosines: np.ndarray, sharpness: float) -> np.ndarray:
        return log_softmax(sharpness * cosines + np.log(shares.mean(axis=0)), axis=1)

    best = minimize_scalar(
        lambda sharpness: cross_entropy(logprobs(known, sharpness), shares), bounds=(0, _SHARPEST)
    )
    return logprobs(new, _SOFTENING * best.x)
