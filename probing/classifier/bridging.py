"""An encoder as the bridge uses it. It is given items and categories, and never a rating."""

from collections.abc import Sequence
from typing import NoReturn

import numpy as np
import pandas as pd

from probing.classifier.encoders import TransformerEncoder
from probing.classifier.fitting import Fitter, workspace_for
from probing.classifier.item_folds import item_examples, item_folds
from probing.classifier.recipe import Recipe
from probing.classifier.training import out_of_fold, with_validation
from probing.classifier.workspace import Workspace
from probing.scoring.checkpoint import Checkpoint
from probing.scoring.engine import Facts, Rule, Score, Settings, Unfit
from stimuli import Cloze
from stimuli.cloze import Passage


class BridgeEngine:
    def __init__(
        self, checkpoint: Checkpoint, settings: Settings, fine_tune: bool, cache: bool
    ) -> None:
        self._fine_tune, self._cache = fine_tune, cache
        self._encoder = TransformerEncoder(
            checkpoint, Recipe.max_tokens, settings.device, settings.trust_remote_code
        )

    def facts(self) -> Facts:
        network = self._encoder.network
        return Facts("encoder", network.num_parameters(), network.config.model_type)

    def spell(self, words: Sequence[str]) -> list[Score]:
        unknown = self._encoder.tokenizer.unk_token_id
        spelled = self._encoder.text([Passage(f" {word}", 0, 0) for word in words])
        return [Score(0.0, len(ids), ids.count(unknown)) for ids, *_ in spelled]

    def score(self, clozes: Sequence[Cloze], rule: Rule) -> NoReturn:
        raise Unfit("an encoder without its head scores no clozes")

    pieces = score

    def out_of_fold(self, texts: pd.DataFrame, seed: int) -> dict[str, np.ndarray]:
        """For each text, its `score` (tau) in its own category, and how well that was learned."""
        # In an order of their own: norms are often sorted by rating, which must not reach a fold.
        order = texts.reset_index(drop=True).sort_values(["category", "item", "text"]).index
        texts = texts.iloc[order]
        examples, recipe = item_examples(texts), Recipe(frozen=not self._fine_tune, seed=seed)
        splits = with_validation(examples, item_folds(texts, examples, seed), recipe)
        workspace = workspace_for(self._encoder, examples, recipe) if self._cache else Workspace()
        with workspace:
            logprobs, taus = out_of_fold(Fitter(self._encoder, workspace), examples, splits, recipe)
        own = examples.shares > 0
        tokens, cut = self._encoder.tokenize(examples.texts)
        found = {
            "score": taus[own],
            "logprob": logprobs[own],
            "correct": (logprobs.argmax(axis=1) == own.argmax(axis=1)).astype(int),
            "n_unknown": np.array(
                [ids.tolist().count(self._encoder.tokenizer.unk_token_id) for ids in tokens]
            ),
            "was_cut": cut.astype(int),
        }
        return {name: values[order.argsort()] for name, values in found.items()}
