"""Folds over the items of a set of norms, in which no item's word is trained on."""

import re
from collections.abc import Iterator

import numpy as np
import pandas as pd

from probing.classifier.examples import Examples, from_classes
from probing.classifier.splits import folds

N_FOLDS = 10


def item_examples(texts: pd.DataFrame) -> Examples:
    """A group for each word, whatever its categories and however it is inflected."""
    group = texts.groupby(texts["item"].str.lower())["word"].transform("first")
    return from_classes(texts.assign(group=group), texts["category"])


def item_folds(
    texts: pd.DataFrame, examples: Examples, seed: int
) -> Iterator[tuple[np.ndarray, np.ndarray]]:
    """While "bean" is held out, "green bean" is not trained on either."""
    names = [
        {_words(item), _words(word)}
        for item, word in zip(texts["item"], texts["word"], strict=True)
    ]
    parts = [{part for name in forms for part in _stretches(name)} for forms in names]
    for rest, held in folds(examples, N_FOLDS, seed):
        hidden = set().union(*(names[row] for row in held))
        yield rest[[hidden.isdisjoint(parts[row]) for row in rest]], held


def _words(name: str) -> tuple[str, ...]:
    return tuple(re.findall(r"\w+", name.lower())) or (name,)


def _stretches(words: tuple[str, ...]) -> Iterator[tuple[str, ...]]:
    return (words[start:end] for end in range(len(words) + 1) for start in range(end))
