"""Each text scored by a classifier that was trained on the others."""

from collections.abc import Iterable, Mapping

import numpy as np
import pandas as pd

from probing.classifier.classifier import tau_table
from probing.classifier.examples import Concepts, Examples, examples_of, read_texts
from probing.classifier.fitter import Fitter, open_encoder, workspace_for
from probing.classifier.labels import for_training
from probing.classifier.measures import beside_chance, tau
from probing.classifier.recipe import Recipe
from probing.classifier.splits import check_learnable, folds, hold_out
from probing.progress import tracked
from stimuli import InputError
from stimuli.tables import Source, with_columns


def score_out_of_fold(
    source: Source,
    n_folds: int,
    *,
    concept: Concepts = None,
    columns: Mapping[str, str] | None = None,
    encoding: str | None = None,
    device: str | None = None,
    model: str = Recipe.model,
    revision: str | None = None,
    frozen: bool | None = None,
    epochs: int | None = None,
    learning_rate: float | None = None,
    batch_size: int | None = None,
    max_tokens: int | None = None,
    validation: float = Recipe.validation,
    seed: int = 0,
    trust_remote_code: bool = False,
) -> pd.DataFrame:
    """The table, with each text's `tau` from a classifier that was trained on the other folds.

    Its `attrs` have the `loss` and `accuracy`, with `chance_loss` and `chance_accuracy`.

    Args:
        source, concept: As for `train_classifier`.
        n_folds: Two or more.
        columns, encoding, device, model, revision, frozen, epochs, learning_rate, batch_size,
        max_tokens, validation, seed, trust_remote_code: As for `train_classifier`.
    """
    if n_folds < 2:
        raise InputError("--folds is 2 or more")
    recipe, table = Recipe.asked(locals()), read_texts(source, ["text"], columns, encoding)
    rows = for_training(table)
    examples = examples_of(rows, concept)
    splits = with_validation(examples, folds(examples, n_folds, recipe.seed), recipe)
    encoder = open_encoder(recipe, device)
    with workspace_for(encoder, examples, recipe) as workspace:
        logprobs, taus = out_of_fold(Fitter(encoder, workspace), examples, splits, recipe)
    fold = np.empty(len(examples), int)
    for number, (*_, scored) in enumerate(splits, 1):
        fold[scored] = number
    new = tau_table(taus, examples.concepts).assign(fold=fold).set_axis(rows.index)
    new = new.reindex(table.index).assign(was_cut=encoder.cuts(table["text"].tolist()))
    scored = with_columns(table, new)
    scored.attrs |= beside_chance(logprobs, taus, examples)
    return scored


Split = tuple[Examples, Examples, np.ndarray]


def with_validation(
    examples: Examples, splits: Iterable[tuple[np.ndarray, np.ndarray]], recipe: Recipe
) -> list[Split]:
    """Each fold's training and validation examples, and the rows that it scores."""
    found = []
    for rest, scored in splits:
        others = check_learnable(examples.take(rest))
        training, held = map(others.take, hold_out(others, recipe.validation, recipe.seed))
        found.append((training, held, scored))
    return found


def out_of_fold(
    fitter: Fitter, examples: Examples, splits: list[Split], recipe: Recipe
) -> tuple[np.ndarray, np.ndarray]:
    """Each text's log-probability and `tau` in each concept. Each fold has its own priors."""
    logprobs, taus = np.full((2, *examples.shares.shape), np.nan)
    for training, held, scored in tracked(
        f"Training {len(splits)} folds", splits, [1] * len(splits)
    ):
        fitted = fitter.fit(training, held, recipe)
        logprobs[scored] = fitted.linear.logprobs(fitter.vectors(examples.texts[scored], fitted))
        taus[scored] = tau(logprobs[scored], training.priors)
    return logprobs, taus
