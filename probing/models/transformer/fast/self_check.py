"""Trials on random texts, which show whether the engine gives a plain forward pass's scores."""

import sys
from array import array
from collections.abc import Callable, Iterable
from typing import NamedTuple

import numpy as np
import torch

from probing.models.transformer.cloze_tokens import Encoded
from probing.models.transformer.device_check import random_tokens
from probing.models.transformer.families import is_known
from probing.models.transformer.fast.forward import Forward
from probing.models.transformer.fast.rows import Row, batches
from probing.models.transformer.language_model import LanguageModel
from stimuli import InputError

Layout = Callable[[list[Encoded], list[int], str | None], Iterable[Row]]

_TOLERANCE, _WIDEST_FLOAT32_TOLERANCE, _NOISE_MARGIN = 5e-4, 0.2, 5
_LENGTH = 8
# How many tokens each text shares with the first, and where its target starts. Real targets follow
# places that are fed and never read, and a short cut must leave those able to pass on their states.
_CAUSAL_TEXTS = ((_LENGTH, 6), (4, 4), (2, 5), (1, 2))
_MASKED_TARGETS = ((3, 5), (5, 7))


class Reference(NamedTuple):
    scores: np.ndarray
    tolerance: float


class SelfCheck:
    def __init__(self, model: LanguageModel, forward: Forward, layout: Layout) -> None:
        self._model, self._forward, self._layout = model, forward, layout
        self._texts = random_tokens(model.network, model.tokenizer, len(_CAUSAL_TEXTS), _LENGTH)
        if model.is_masked:
            spans = list(_MASKED_TARGETS)
        else:
            spans = [(start, _LENGTH) for _, start in _CAUSAL_TEXTS]
            for text, (shared, _) in zip(self._texts, _CAUSAL_TEXTS, strict=True):
                text[:shared] = self._texts[0, :shared]
        self.clozes = [_cloze(text, *span) for text, span in zip(self._texts, spans, strict=False)]

    def reference(self, dtype: torch.dtype) -> Reference:
        """The scores as things stand, and how far rounding to `dtype` alone could move them.

        That differs a hundredfold between models, so it is measured: by nudging the embeddings.
        """
        scores = self._scores(self.clozes)

        def nudge(_layer: object, _inputs: object, states: object) -> torch.Tensor | None:
            if not isinstance(states, torch.Tensor):
                return None
            signs = torch.arange(states.shape[-1], device=states.device) % 3 - 1
            return (states * (1 + torch.finfo(dtype).eps * signs)).to(states.dtype)

        with self._model.network.get_input_embeddings().register_forward_hook(nudge):
            noise = self.difference(scores)
        tolerance = max(_TOLERANCE, _NOISE_MARGIN * noise)
        is_float32 = dtype == torch.float32
        return Reference(
            scores, min(tolerance, _WIDEST_FLOAT32_TOLERANCE if is_float32 else np.inf)
        )

    def difference(self, expected: np.ndarray) -> float:
        return float(np.abs(self._scores(self.clozes) - expected).max())

    def check_causal(self) -> None:
        """A text's opening must score the same whatever follows it, and however much."""
        shared, known = _CAUSAL_TEXTS[1][0], is_known(self._model.config)
        # In a known family two passes of one shape round alike, so this is exact in any precision.
        texts = self._texts[0], self._texts[1][: _LENGTH if known else shared + 2]
        one, other = (self._scores([_cloze(text, 1, len(text))])[: shared - 1] for text in texts)
        leak = np.abs(one - other).max()
        if leak > _TOLERANCE and (known or leak > self.reference(self._model.dtype).tolerance):
            raise InputError(
                f"{self._model.name} lets later words change earlier ones' probabilities, "
                "so it cannot be scored as a causal model"
            )

    def _scores(self, clozes: list[Encoded]) -> np.ndarray:
        bounds = np.cumsum([0, *(cloze.stop - cloze.start for cloze in clozes)])
        rows = self._layout(clozes, bounds.tolist(), "original")
        pending = list(map(self._forward.start, batches(rows, lambda: sys.maxsize)))
        slots, logprobs = self._forward.finish(pending)
        scores = np.full(bounds[-1], np.nan)
        scores[slots] = logprobs
        if not np.isfinite(scores).all():
            raise InputError(
                f"{self._model.name} gives NaN or infinity. Half precision can overflow, so use "
                "--dtype float32. In float32, the checkpoint is damaged."
            )
        return scores


def _cloze(text: np.ndarray, start: int, stop: int) -> Encoded:
    return Encoded(array("i", text), start, stop, b"", 0)
