"""Typicality from a classifier's probabilities, or from a representation's vectors."""

import warnings
from typing import Any

import numpy as np
import pandas as pd
from scipy.linalg import block_diag
from sklearn import metrics
from sklearn.preprocessing import normalize

from probing.classifier.examples import Examples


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
    """The mean over texts and contrasts."""
    return float(-(logprobs * shares).sum() / shares.sum())


def beside_chance(logprobs: np.ndarray, taus: np.ndarray, held: Examples) -> dict[str, Any]:
    """Chance is what the classes' sizes alone would give. Several concepts also have their own."""
    several = held.n_contrasts > 1
    found = {
        held.concepts[classes.start]: _beside_chance(
            f"The classifier of {held.concepts[classes.start]}" if several else "The classifier",
            *(values[:, classes] for values in (logprobs, taus, held.shares)),
        )
        for classes in held.contrasts
    }
    return pd.DataFrame(found).mean(axis=1).to_dict() | ({"by_concept": found} if several else {})


def _beside_chance(
    name: str, logprobs: np.ndarray, taus: np.ndarray, shares: np.ndarray
) -> dict[str, float]:
    true, priors = shares.argmax(axis=1), logprobs - taus
    gains = (taus * shares).sum(axis=1)
    if gains.mean() <= 2 * gains.std() / np.sqrt(len(gains)):
        warnings.warn(
            f"{name} is no better than chance on held-out texts, so its tau may be noise. "
            "Check the labels, or give it more texts.",
            stacklevel=2,
        )
    return {
        "loss": cross_entropy(logprobs, shares),
        "accuracy": float((true == logprobs.argmax(axis=1)).mean()),
        "chance_loss": cross_entropy(priors, shares),
        "chance_accuracy": float(np.bincount(true).max() / len(true)),
    }


def quality(logprobs: np.ndarray, held: Examples) -> dict[str, Any]:
    """With label proportions, a text's true class is the one with its largest share."""
    confusion = block_diag(
        *(
            metrics.confusion_matrix(
                held.shares[:, classes].argmax(axis=1),
                logprobs[:, classes].argmax(axis=1),
                labels=range(classes.stop - classes.start),
            )
            for classes in held.contrasts
        )
    )
    n_predicted, n_true = confusion.sum(axis=0), confusion.sum(axis=1)
    totals = {"precision": n_predicted, "recall": n_true, "f1": (n_predicted + n_true) / 2}
    hits = pd.Series(confusion.diagonal(), held.concepts)
    scores = {name: (hits / total).fillna(0).to_dict() for name, total in totals.items()}
    return scores | {"confusion": confusion.tolist()}
