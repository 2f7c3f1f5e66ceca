"""The linear layer and softmax, fitted to fixed vectors by penalised logistic regression."""

import warnings
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np
from scipy.special import log_softmax
from sklearn.exceptions import ConvergenceWarning
from sklearn.linear_model import LogisticRegression
from threadpoolctl import threadpool_limits

from probing.classifier.measures import cross_entropy

STRENGTHS = np.logspace(-4, 1, 11)  # scikit-learn's C, from the heaviest penalty


class Linear(NamedTuple):
    """`weight` is classes by dimensions, or a stack of those for concepts that overlap."""

    weight: np.ndarray
    bias: np.ndarray

    def logprobs(self, vectors: np.ndarray) -> np.ndarray:
        logits = np.tensordot(vectors.astype(float), self.weight, (1, -1)) + self.bias
        return log_softmax(logits, axis=-1).reshape(len(vectors), -1)


def stacked(layers: Sequence[Linear]) -> Linear:
    return layers[0] if len(layers) == 1 else Linear(*map(np.stack, zip(*layers, strict=True)))


def _fits(vectors: np.ndarray, shares: np.ndarray) -> Iterator[Linear]:
    """One for each strength. A text with several shares counts once for each, with that weight."""
    centre, spread = vectors.mean(axis=0), vectors.std(axis=0)
    # A dimension that barely varies would get a weight so large that no fine-tuning could move.
    scale = np.maximum(spread, spread.mean() / 2 or 1)
    rows, classes = shares.nonzero()
    inputs = ((vectors - centre) / scale)[rows]
    regression = LogisticRegression(max_iter=300, warm_start=True)
    has_alpha = "alpha" in regression.get_params()  # it replaces C from scikit-learn 1.10
    for strength in STRENGTHS:
        regression.set_params(**{"alpha": 1 / strength} if has_alpha else {"C": strength})
        with warnings.catch_warnings():
            warnings.simplefilter("ignore", ConvergenceWarning)  # held-out loss is the judge
            regression.fit(inputs, classes, shares[rows, classes])
        weight = regression.coef_ / scale
        bias = regression.intercept_ - weight @ centre
        if shares.shape[1] == 2:  # scikit-learn keeps only the difference between the two rows
            weight, bias = np.vstack([-weight, weight]) / 2, np.hstack([-bias, bias]) / 2
        yield Linear(weight, bias)


def best_fit(
    vectors: np.ndarray, shares: np.ndarray, held_vectors: np.ndarray, held_shares: np.ndarray
) -> Linear:
    """The fit with the lowest held-out loss. It stops two steps past the best."""
    tried: list[tuple[float, Linear]] = []
    with threadpool_limits(1):  # on products this small, threads mostly wait for one another
        for linear in _fits(vectors, shares):
            tried.append((cross_entropy(linear.logprobs(held_vectors), held_shares), linear))
            best = int(np.argmin([loss for loss, _ in tried]))
            if best < len(tried) - 2:
                break
    return tried[best][1]
