"""Typicality from a classifier's probabilities, or from a representation's vectors."""

import warnings
from typing import Any

import numpy as np
from sklearn import metrics
from sklearn.preprocessing import normalize


def tau(logprobs: np.ndarray, priors: np.ndarray) -> np.ndarray:
    """log(P(c | x) / P(c)), from log P(c | x), so that a tiny probability keeps its digits."""
    return logprobs - np.log(priors)


def prototype(vectors: Any, members: Any) -> np.ndarray:
    """The cosine with the mean of the concept's texts."""
    return exemplar(vectors, np.asarray(members.mean(axis=0)).reshape(1, -1))


def exemplar(vectors: Any, members: Any) -> np.ndarray:
    """The mean cosine with each of the concept's texts."""
    return normalize(vectors) @ np.asarray(normalize(members).mean(axis=0)).ravel()


def cross_entropy(logprobs: np.ndarray, shares: np.ndarray) -> float:
    return float(-(logprobs * shares).sum(axis=1).mean())


def beside_chance(logprobs: np.ndarray, taus: np.ndarray, shares: np.ndarray) -> dict[str, float]:
    """On held-out texts. Chance is what the classes' sizes alone would give."""
    true, priors = shares.argmax(axis=1), logprobs - taus
    gains = (taus * shares).sum(axis=1)
    if gains.mean() <= 2 * gains.std() / np.sqrt(len(gains)):
        warnings.warn(
            "The classifier is no better than chance on held-out texts, so its tau may be noise. "
            "Check the labels, or give it more texts.",
            stacklevel=3,
        )
    return {
        "loss": cross_entropy(logprobs, shares),
        "accuracy": float((true == logprobs.argmax(axis=1)).mean()),
        "chance_loss": cross_entropy(priors, shares),
        "chance_accuracy": float(np.bincount(true).max() / len(true)),
    }


def quality(logprobs: np.ndarray, shares: np.ndarray, concepts: list[str]) -> dict[str, Any]:
    """With label proportions, a text's true class is the one with its largest share."""
    true, predicted, classes = shares.argmax(axis=1), logprobs.argmax(axis=1), range(len(concepts))
    scores = metrics.precision_recall_fscore_support(
        true, predicted, labels=classes, average=None, zero_division=0
    )
    return {
        **{
            name: dict(zip(concepts, values.tolist(), strict=True))
            for name, values in zip(("precision", "recall", "f1"), scores, strict=False)
        },
        "confusion": metrics.confusion_matrix(true, predicted, labels=classes).tolist(),
    }
