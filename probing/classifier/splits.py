"""Seeded, stratified splits that keep each group on one side."""

import warnings
from collections.abc import Iterator

import numpy as np
from sklearn.model_selection import StratifiedGroupKFold

from probing.classifier.examples import Examples
from stimuli import InputError

_LEAST_GROUPS = 3


def folds(examples: Examples, count: int, seed: int) -> Iterator[tuple[np.ndarray, np.ndarray]]:
    """The rows to train on and the rows held out, for each fold."""
    for concept, shares in zip(examples.concepts, examples.shares.T, strict=True):
        if (n_groups := len(set(examples.groups[shares > 0]))) < _LEAST_GROUPS:
            raise InputError(
                f"the class {concept!r} is too small to split: a split needs {_LEAST_GROUPS} "
                f"independent texts of it, and has {n_groups}. Merge it with another, or drop it."
            )
    classes = examples.strata
    count = max(2, min(count, np.bincount(classes).max(), len(set(examples.groups))))
    splitter = StratifiedGroupKFold(count, shuffle=True, random_state=seed)
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "The least populated class")  # it is in fewer folds
        splits = list(splitter.split(classes, classes, examples.groups))
    return (split for split in splits if len(split[1]))


def check_learnable(examples: Examples) -> Examples:
    if not examples.priors.all():
        absent = examples.concepts[examples.priors.argmin()]
        raise InputError(f"the class {absent!r} is too small to split: none of it is left to learn")
    return examples


def hold_out(examples: Examples, share: float, seed: int) -> tuple[np.ndarray, np.ndarray]:
    """Of the folds, the one whose classes are in the proportions nearest to the whole's."""

    def unlikeness(split: tuple[np.ndarray, np.ndarray]) -> float:
        held = examples.shares[split[1]].sum(axis=0) / examples.shares.sum(axis=0)
        return float(np.abs(held - share).max())

    kept, held = min(folds(examples, round(1 / share), seed), key=unlikeness)
    check_learnable(examples.take(kept))
    return kept, held
