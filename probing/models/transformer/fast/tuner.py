"""Takes each short cut only where the self-check finds that it leaves the scores as they were."""

import contextlib
import functools
import logging
from collections.abc import Callable, Iterable

import torch

from probing.models.transformer.cloze_tokens import Encoded
from probing.models.transformer.families import is_known, is_thread_safe, tree_limit, window_of
from probing.models.transformer.fast.causal import causal_rows
from probing.models.transformer.fast.forward import Forward
from probing.models.transformer.fast.masked import masked_rows
from probing.models.transformer.fast.rows import Row
from probing.models.transformer.fast.self_check import Reference, SelfCheck
from probing.models.transformer.language_model import LanguageModel
from probing.models.transformer.linears import fuse_activations, has_hooks, pack_linears, unrounded

Shortcut = Callable[[contextlib.ExitStack], None]  # switches itself on, and says how to undo that

_log = logging.getLogger(__name__)


class Tuner:
    """A plain forward pass until `speed_up`. `shortcuts` names those in use."""

    def __init__(self, model: LanguageModel) -> None:
        self._model = model
        self.forward = Forward(model.network)
        self.shortcuts: list[str] = []
        self._tree_limit = 0
        self.thread_safe = self._sped_up = False
        if not model.is_masked:
            self._check.check_causal()

    @property
    def _check(self) -> SelfCheck:
        """Not kept, since it refers to this, and such a circle would keep the weights in memory."""
        return SelfCheck(self._model, self.forward, self.rows)

    def rows(self, encoded: list[Encoded], slots: list[int], pll: str | None) -> Iterable[Row]:
        if self._model.is_masked:
            return masked_rows(encoded, slots, self._model.tokenizer.mask_token_id, pll)
        return causal_rows(encoded, slots, self._tree_limit, self.forward.in_blocks)

    def speed_up(self) -> None:
        if self._sped_up:
            return
        model, self._sped_up = self._model, True
        reference = self._check.reference(model.dtype)
        self._take({"oneDNN": functools.partial(pack_linears, model.network)}, reference)
        hooked = any(map(has_hooks, model.network.modules()))
        if hooked:
            _log.info("%s has hooks, which could act where no trial reaches", model.name)
        elif model.dtype == torch.float32:
            self._take(self._shortcuts(), reference)
        elif is_known(model.config):
            with unrounded(model.network):  # or the noise would hide a wrong short cut
                self._take(self._shortcuts(), self._check.reference(torch.float32))
        else:
            _log.info("%s is rounded whole, which is too noisy for a trial", model.name)
        self.thread_safe = not hooked and is_thread_safe(model.config)
        _log.info("%s takes the short cuts: %s", model.name, ", ".join(self.shortcuts) or "none")

    def _shortcuts(self) -> dict[str, Shortcut]:
        shortcuts: dict[str, Shortcut] = {
            "head": self.forward.project_scored_only,
            "activations": functools.partial(fuse_activations, self._model.network),
            "last block": self.forward.trim_last_block,
        }
        if not self._model.is_masked:
            shortcuts |= {"trees": self._pack_trees, "attention": self._split_attention}
        return shortcuts

    def _take(self, shortcuts: dict[str, Shortcut], reference: Reference) -> None:
        if len(shortcuts) > 1 and self._fault(shortcuts.values(), reference) is None:
            self.shortcuts += shortcuts
            return
        for name, shortcut in shortcuts.items():
            if fault := self._fault([shortcut], reference):
                _log.info("%s drops the short cut %r: %s", self._model.name, name, fault)
            else:
                self.shortcuts.append(name)

    def _fault(self, shortcuts: Iterable[Shortcut], reference: Reference) -> str | None:
        """They stay on if there is none."""
        with contextlib.ExitStack() as undo:
            try:
                for shortcut in shortcuts:
                    shortcut(undo)
                difference = self._check.difference(reference.scores)
            except Exception as error:  # an architecture or a PyTorch that it does not fit
                return f"{type(error).__name__}: {error}"
            if difference > reference.tolerance:
                return f"it moves a score by {difference:.2g}, past {reference.tolerance:.2g}"
            undo.pop_all()
        return None

    def _pack_trees(self, undo: contextlib.ExitStack) -> None:
        undo.callback(setattr, self, "_tree_limit", 0)
        self._tree_limit = tree_limit(self._model.config, window_of(self._model.network))
        trial = self._check.clozes
        if not any(row.tree for row in self.rows(trial, [0] * len(trial), None)):
            raise ValueError("the model's window is too short for a trial")

    def _split_attention(self, undo: contextlib.ExitStack) -> None:
        if not self._tree_limit:
            raise ValueError("only trees need it")
        self.forward.split_attention(undo)
