"""The bridge's classifier. It is given items and categories, and never a rating."""

import numpy as np
import pandas as pd

from probing.classifier.anchored import anchored_logprobs
from probing.classifier.examples import Examples
from probing.classifier.fitter import Fitter, workspace_for
from probing.classifier.item_folds import item_examples, item_folds
from probing.classifier.measures import tau
from probing.classifier.out_of_fold import out_of_fold, with_validation
from probing.classifier.recipe import Recipe
from probing.classifier.splits import check_learnable
from probing.classifier.workspace import Workspace
from probing.models.transformer.encoder import TransformerEncoder


def held_out_taus(
    encoder: TransformerEncoder, texts: pd.DataFrame, fine_tune: bool, seed: int, cache: bool
) -> dict[str, np.ndarray]:
    """For each text, its `score` (tau) in its own category, and how well that was learned."""
    # In an order of their own: norms are often sorted by rating, which must not reach a fold.
    order = texts.reset_index(drop=True).sort_values(["category", "item", "text"]).index
    texts = texts.iloc[order]
    examples, recipe = item_examples(texts), Recipe(frozen=not fine_tune, seed=seed)
    folds = list(item_folds(texts, examples, seed))
    with workspace_for(encoder, examples, recipe) if cache else Workspace() as workspace:
        fitter = Fitter(encoder, workspace)
        if "anchor" in texts and not fine_tune:
            logprobs, taus = _from_anchors(fitter, texts, examples, folds)
        else:
            splits = with_validation(examples, folds, recipe)
            logprobs, taus = out_of_fold(fitter, examples, splits, recipe)
    own = examples.shares > 0
    tokens = encoder.plain_tokens(examples.texts)
    found = {
        "score": taus[own],
        "logprob": logprobs[own],
        "correct": (logprobs.argmax(axis=1) == own.argmax(axis=1)).astype(int),
        "n_unknown": np.array([ids.count(encoder.tokenizer.unk_token_id) for ids, *_ in tokens]),
    }
    return {name: values[order.argsort()] for name, values in found.items()}


def _from_anchors(
    fitter: Fitter,
    texts: pd.DataFrame,
    examples: Examples,
    folds: list[tuple[np.ndarray, np.ndarray]],
) -> tuple[np.ndarray, np.ndarray]:
    names = texts.groupby("category")["anchor"].unique()[examples.concepts]
    fitter.vectors(np.concatenate([examples.texts, *names]))  # all in one pass
    anchors = np.array([fitter.vectors(sorted(some)).mean(axis=0) for some in names], float)
    vectors = fitter.vectors(examples.texts).astype(float)
    logprobs, taus = np.full((2, *examples.shares.shape), np.nan)
    for rest, held in folds:
        training = check_learnable(examples.take(rest))
        logprobs[held] = anchored_logprobs(anchors, vectors[rest], training.shares, vectors[held])
        taus[held] = tau(logprobs[held], training.priors)
    return logprobs, taus
