"""The paper's representations of a text. Each gives probabilities, and most give vectors too."""

import dataclasses
import functools
from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
import torch
from torch import nn

from baselines.bag_of_words import fit_naive_bayes
from baselines.glove import Glove
from baselines.ngram.words import words_of
from probing.classifier.examples import (
    Examples,
    from_genres,
    from_labels,
    from_shares,
    overlapping,
    shares_of,
)
from probing.classifier.fitter import Fitter
from probing.classifier.labels import share_columns
from probing.classifier.recipe import Recipe
from probing.classifier.workspace import Workspace
from probing.models.transformer.encoder import Encoder, Texts, Windows

_GLOVE_TUNING: dict[str, Any] = {"frozen": False, "epochs": 5, "learning_rate": 2e-3}


class GloveEncoder(Encoder):
    def __init__(self, glove: Glove) -> None:
        super().__init__()
        self._ids = glove.ids
        self.vectors = nn.Embedding.from_pretrained(torch.tensor(glove.vectors), freeze=False)
        self.identity = glove.checksum

    def tokenize(self, texts: Texts) -> list[Windows]:
        known = (
            [self._ids[word] for word in words_of(text) if word in self._ids] for text in texts
        )
        return [[np.array(ids, np.int32)] for ids in known]

    def token_vectors(self, ids: torch.Tensor, mask: torch.Tensor) -> torch.Tensor:
        return self.vectors(ids)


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
    frozen = Recipe(frozen=True, seed=recipe.seed)
    if not recipe.frozen:
        yield Representation("encoder, fine-tuned", binary, _with(fitter, recipe), True)
    yield Representation("encoder, frozen", binary, _with(fitter, frozen), True)
    how = "frozen," if recipe.frozen else "fine-tuned"
    if "genres" in table:
        yield Representation(
            f"encoder, {how} on genres", from_genres(table, concept), _with(fitter, recipe), False
        )
    if concept.casefold() in map(str.casefold, share_columns(table)):
        shares = from_shares(table, concept if overlapping(shares_of(table)).any() else None)
        yield Representation(f"encoder, {how} on shares", shares, _with(fitter, recipe), False)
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
