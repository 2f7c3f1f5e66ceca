"""The paper's representations of a text. Each gives probabilities, and most give vectors too."""

import dataclasses
import functools
from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from baselines.bag_of_words import fit_naive_bayes
from baselines.glove import Glove
from probing.classifier.encoders import GloveEncoder
from probing.classifier.examples import (
    Examples,
    from_genres,
    from_labels,
    from_shares,
    share_columns,
)
from probing.classifier.fitting import Fitter
from probing.classifier.recipe import Recipe
from probing.classifier.workspace import Workspace

_GLOVE_TUNING: dict[str, Any] = {"frozen": False, "epochs": 5, "learning_rate": 2e-3}


class Learned(NamedTuple):
    vectors: Callable[[np.ndarray], Any]  # from texts
    logprobs: Callable[[Any], np.ndarray]  # from vectors


class Representation(NamedTuple):
    name: str
    examples: Examples
    learn: Callable[[Examples, Examples], Learned]  # from training and validation examples
    has_cosine: bool


def representations(
    table: pd.DataFrame, concept: str, fitter: Fitter, glove: Glove | None, recipe: Recipe
) -> Iterator[Representation]:
    """All that the table's columns, and the files given, allow."""
    binary = from_labels(table, concept)
    frozen = dataclasses.replace(recipe, frozen=True)
    if not recipe.frozen:
        yield Representation("encoder, fine-tuned", binary, _with(fitter, recipe), True)
    yield Representation("encoder, frozen", binary, _with(fitter, frozen), True)
    how = "frozen," if recipe.frozen else "fine-tuned"
    if "genres" in table:
        yield Representation(
            f"encoder, {how} on genres", from_genres(table, concept), _with(fitter, recipe), False
        )
    if concept.casefold() in map(str.casefold, share_columns(table)):
        yield Representation(
            f"encoder, {how} on shares", from_shares(table), _with(fitter, recipe), False
        )
    if glove:
        words = Fitter(GloveEncoder(glove), Workspace())
        yield Representation(
            "GloVe, fine-tuned",
            binary,
            _with(words, dataclasses.replace(recipe, **_GLOVE_TUNING)),
            True,
        )
        yield Representation("GloVe, frozen", binary, _with(words, frozen), True)
    yield Representation(
        "word counts", binary, functools.partial(_naive_bayes, tf_idf=False), False
    )
    yield Representation("TF-IDF", binary, functools.partial(_naive_bayes, tf_idf=True), True)


def _with(fitter: Fitter, recipe: Recipe) -> Callable[[Examples, Examples], Learned]:
    def learn(training: Examples, held: Examples) -> Learned:
        fitted = fitter.fit(training, held, recipe)
        return Learned(functools.partial(fitter.vectors, fitted=fitted), fitted.linear.logprobs)

    return learn


def _naive_bayes(training: Examples, _held: Examples, tf_idf: bool) -> Learned:
    return Learned(*fit_naive_bayes(training.texts, training.shares.argmax(axis=1), tf_idf))
