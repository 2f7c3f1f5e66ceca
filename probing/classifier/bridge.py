"""The bridge's classifier. It is given items and categories, and never a rating."""

import numpy as np
import pandas as pd

from probing.classifier.fitter import Fitter, workspace_for
from probing.classifier.item_folds import item_examples, item_folds
from probing.classifier.out_of_fold import out_of_fold, with_validation
from probing.classifier.recipe import Recipe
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
    splits = with_validation(examples, item_folds(texts, examples, seed), recipe)
    workspace = workspace_for(encoder, examples, recipe) if cache else Workspace()
    with workspace:
        logprobs, taus = out_of_fold(Fitter(encoder, workspace), examples, splits, recipe)
    own = examples.shares > 0
    tokens = encoder.plain_tokens(examples.texts)
    found = {
        "score": taus[own],
        "logprob": logprobs[own],
        "correct": (logprobs.argmax(axis=1) == own.argmax(axis=1)).astype(int),
        "n_unknown": np.array([ids.count(encoder.tokenizer.unk_token_id) for ids, *_ in tokens]),
    }
    return {name: values[order.argsort()] for name, values in found.items()}
