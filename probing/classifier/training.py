"""The Python face of `probe classifier train`, and of `score --folds`."""

import dataclasses
import os
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from probing.classifier.examples import (
    Examples,
    from_labels,
    from_shares,
    read_texts,
    share_columns,
)
from probing.classifier.fitting import Fitter, content_hash, open_encoder, workspace_for
from probing.classifier.measures import quality, tau
from probing.classifier.recipe import Recipe
from probing.classifier.splits import check_learnable, folds, hold_out
from probing.classifier.trained import FORMAT, check_unused, save_classifier, tau_table
from probing.progress import tracked
from probing.signature import signature
from stimuli import InputError
from stimuli.tables import Source, with_columns


def train_classifier(
    source: Source,
    out: str | os.PathLike[str],
    *,
    concept: str | None = None,
    columns: Mapping[str, str] | None = None,
    encoding: str | None = None,
    device: str | None = None,
    **options: Any,
) -> dict[str, Any]:
    """Train and save a classifier, and return its summary. The other keywords are `Recipe`'s."""
    recipe, folder = Recipe(**options), Path(out).expanduser()
    check_unused(folder)
    examples = _examples(read_texts(source, ["text"], columns, encoding), concept)
    training, held = map(examples.take, hold_out(examples, recipe.validation, recipe.seed))
    encoder = open_encoder(recipe, device)
    with workspace_for(encoder, examples, recipe) as workspace:
        fitter = Fitter(encoder, workspace)
        fitted = fitter.fit(training, held, recipe)
        logprobs = fitted.linear.logprobs(fitter.vectors(held.texts, fitted))
        summary = {
            "format": FORMAT,
            "priors": dict(zip(examples.concepts, training.priors.tolist(), strict=True)),
            "concept": concept,
            "max_tokens": encoder.max_tokens,
            "n_training": len(training),
            "n_validation": len(held),
            "n_cut": int(encoder.tokenize(examples.texts)[1].sum()),
            **quality(logprobs, held.shares, examples.concepts),
            "losses": fitted.losses,
            "recipe": dataclasses.asdict(recipe),
            "signature": recipe_signature(recipe, encoder.identity, examples),
        }
        save_classifier(folder, fitted.encoder, fitted.linear, examples.texts, summary)
    return summary


def score_out_of_fold(
    source: Source,
    n_folds: int,
    *,
    concept: str | None = None,
    columns: Mapping[str, str] | None = None,
    encoding: str | None = None,
    device: str | None = None,
    **options: Any,
) -> pd.DataFrame:
    """The table, with each text's `tau` from a classifier that was trained on the other folds."""
    if n_folds < 2:
        raise InputError("--folds is 2 or more")
    recipe, table = Recipe(**options), read_texts(source, ["text"], columns, encoding)
    examples = _examples(table, concept)
    splits = with_validation(examples, folds(examples, n_folds, recipe.seed), recipe)
    encoder = open_encoder(recipe, device)
    with workspace_for(encoder, examples, recipe) as workspace:
        _, taus = out_of_fold(Fitter(encoder, workspace), examples, splits, recipe)
    fold = np.empty(len(examples), int)
    for number, (*_, scored) in enumerate(splits, 1):
        fold[scored] = number
    new = tau_table(taus, examples.concepts).assign(
        fold=fold, was_cut=encoder.tokenize(examples.texts)[1]
    )
    return with_columns(table, {name: new[name].to_numpy() for name in new})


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


def recipe_signature(recipe: Recipe, identity: str, examples: Examples) -> str:
    settings = dataclasses.asdict(recipe) | {"revision": identity[:12], "trust_remote_code": None}
    if recipe.frozen:
        settings |= dict.fromkeys(("epochs", "learning_rate", "batch_size"))
    return signature({**settings, "texts": content_hash(examples)[:10]})


def _examples(table: pd.DataFrame, concept: str | None) -> Examples:
    """Proportions say more than labels, so they are used where a table has both."""
    return (from_shares if share_columns(table) else from_labels)(table, concept)
