"""Takes each short cut only where it gives the plain forward pass's answers."""

import contextlib
import functools
import sys
from array import array
from collections.abc import Callable, Iterable

import numpy as np

from probing.scoring.causal import causal_rows
from probing.scoring.encoding import Encoded
from probing.scoring.families import is_known, is_thread_safe, tree_limit
from probing.scoring.forward import Forward
from probing.scoring.loading import LanguageModel
from probing.scoring.masked import masked_rows
from probing.scoring.packed import fuse_activations, has_hooks, pack_linears
from probing.scoring.rows import Row, batches
from stimuli import InputError

_TOLERANCE, _NOISE_LIMIT = 5e-4, 0.05
_LENGTH, _SHARED = 8, 4  # tokens in a trial text, and how many the first two have in common


class TunedModel:
    """A plain forward pass until `speed_up`. `shortcuts` names those in use."""

    def __init__(self, model: LanguageModel) -> None:
        self._model = model
        self.forward = Forward(model.network)
        self.shortcuts: list[str] = []
        self._tree_limit = 0
        self._exact = all(weight.itemsize >= 4 for weight in model.network.parameters())
        self._trial = _trial_clozes(model)
        self.thread_safe = self._sped_up = False
        if model.kind == "causal":
            self._check_causal()

    @functools.cached_property
    def _expected(self) -> np.ndarray:
        return self._trial_scores()

    def speed_up(self) -> None:
        if self._sped_up:
            return
        model, _ = self._model, self._expected  # taken before anything changes
        pack_linears(model.network)
        # Packing only reorders sums, so what it changes shows the model's own rounding noise.
        noise = self._difference()
        if self._exact and noise > _NOISE_LIMIT:
            raise InputError(f"{model.name} fails the engine's self-check. Use --engine minicons.")
        self._tolerance = max(_TOLERANCE, 4 * noise) if self._exact else np.inf
        # A user's hook may act at a place in the row that the trial does not reach.
        hooked = any(map(has_hooks, model.network.modules()))
        # Half precision is too noisy to show a wrong short cut.
        if not hooked and (self._exact or is_known(model.config)):
            self._take_shortcuts()
        self.thread_safe = not hooked and is_thread_safe(model.config)
        self._sped_up = True

    def rows(self, encoded: list[Encoded], slots: list[int], pll: str | None) -> Iterable[Row]:
        if self._model.kind == "masked":
            return masked_rows(encoded, slots, self._model.tokenizer.mask_token_id, pll)
        return causal_rows(encoded, slots, self._tree_limit, self.forward.in_blocks)

    def _take_shortcuts(self) -> None:
        shortcuts: dict[str, Callable[[contextlib.ExitStack], None]] = {
            "head": self.forward.project_scored_only,
            "activations": functools.partial(fuse_activations, self._model.network),
            "last block": self.forward.trim_last_block,
        }
        if self._model.kind == "causal":
            shortcuts["trees"] = self._pack_trees
            shortcuts["attention"] = self._split_attention
        if self._try(*shortcuts.values()):
            self.shortcuts = list(shortcuts)
        else:
            self.shortcuts = [name for name, shortcut in shortcuts.items() if self._try(shortcut)]

    def _try(self, *shortcuts: Callable[[contextlib.ExitStack], None]) -> bool:
        # An architecture that a short cut does not fit may fail in any way.
        with contextlib.suppress(Exception), contextlib.ExitStack() as undo:
            for shortcut in shortcuts:
                shortcut(undo)
            if self._difference() < self._tolerance:
                undo.pop_all()
                return True
        return False

    def _pack_trees(self, undo: contextlib.ExitStack) -> None:
        undo.callback(setattr, self, "_tree_limit", 0)
        self._tree_limit = tree_limit(self._model.config, self._model.window)
        if not any(row.tree for row in self.rows(self._trial, [0] * len(self._trial), None)):
            raise ValueError("the trial would show nothing")

    def _split_attention(self, undo: contextlib.ExitStack) -> None:
        if not self._tree_limit:
            raise ValueError("only trees need it")
        self.forward.split_attention(undo)

    def _difference(self) -> float:
        return float(np.abs(self._trial_scores() - self._expected).max())

    def _trial_scores(self) -> np.ndarray:
        length = self._trial[0].stop - self._trial[0].start
        scores = np.empty(len(self._trial) * length)
        rows = self.rows(self._trial, list(range(0, len(scores), length)), "original")
        pending = list(map(self.forward.start, batches(rows, lambda: sys.maxsize)))
        slots, logprobs = self.forward.finish(pending)
        scores[slots] = logprobs
        if not np.isfinite(scores).all():
            raise InputError(
                f"{self._model.name} gives NaN or infinity. Half precision can overflow, so use "
                "--dtype float32. In float32, the checkpoint is damaged."
            )
        return scores.reshape(-1, length)

    def _check_causal(self) -> None:
        opening = self._expected[:2, : _SHARED - 1]
        if self._exact and np.ptp(opening, axis=0).max() > _NOISE_LIMIT:
            raise InputError(
                f"{self._model.name} lets later words change earlier ones' probabilities, "
                "so it cannot be scored as a causal model"
            )


def _trial_clozes(model: LanguageModel) -> list[Encoded]:
    """Random texts that branch from one another at several depths."""
    vocabulary = min(len(model.tokenizer), model.network.get_input_embeddings().weight.shape[0])
    ordinary = np.setdiff1d(np.arange(min(vocabulary, 5000)), model.tokenizer.all_special_ids)
    texts = np.random.default_rng(0).choice(ordinary, (4, _LENGTH))
    for text, shared in zip(texts[1:], (_SHARED, 2, 1), strict=True):
        text[:shared] = texts[0, :shared]
    if model.kind == "masked":
        return [Encoded(array("i", text), 3, 5, b"", 0) for text in texts[2:]]
    return [Encoded(array("i", text), 1, _LENGTH, b"", 0) for text in texts]
