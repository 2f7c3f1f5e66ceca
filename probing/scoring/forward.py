"""One batch through the model's own code, with hooks that skip what no score depends on."""

import contextlib
import inspect
from collections.abc import Sequence
from typing import Any

import numpy as np
import torch
from torch import nn

from probing.scoring.head import Head
from probing.scoring.rows import Row

# Parts of a block that treat each position alone, and feed no other position.
_POSITIONWISE = ("attention.self.query", "attention.output", "intermediate", "output", "ffn", "mlp")


class Forward:
    """Starts as a plain forward pass. Each short cut is switched on by a method of its own."""

    def __init__(self, network: Any) -> None:
        self.network = network
        self.head: Head | None = None
        self._device, self._dtype = network.device, network.dtype
        takes_cache = {"use_cache", "kwargs"} & inspect.signature(network.forward).parameters.keys()
        self._options = {"use_cache": False} if takes_cache and network.can_generate() else {}
        # Of the batch in hand.
        self._shape: tuple[int, ...] = ()
        self._scored = self._hidden = torch.empty(0)

    @torch.inference_mode()
    def __call__(self, batch: Sequence[Row]) -> tuple[np.ndarray, torch.Tensor]:
        """The slot and log-probability of each read."""
        width = len(batch[0].ids)
        self._shape = (len(batch), width)
        places, tokens, slots = np.array([read for row in batch for read in row.reads]).T
        places += np.repeat(np.arange(len(batch)) * width, [len(row.reads) for row in batch])
        scored, rows = np.unique(places, return_inverse=True)
        self._scored = self._tensor(scored)
        logits = self.network(**self._inputs(batch), **self._options)[0]
        if self.head:
            return slots, self.head.logprobs(self._hidden, self._tensor(rows), self._tensor(tokens))
        logprobs = self._select(logits).float().log_softmax(-1)
        return slots, logprobs[torch.as_tensor(rows), torch.as_tensor(tokens)]

    def _inputs(self, batch: Sequence[Row]) -> dict[str, torch.Tensor]:
        ids = self._padded([row.ids for row in batch])
        trees = [row.tree for row in batch if row.tree]
        if not trees:
            return {"input_ids": ids}
        place = torch.arange(ids.shape[1], device=self._device)
        # Padding sees itself alone.
        ends = self._padded([tree.ends for tree in trees]).maximum(place + 1)
        sees = (place <= place[:, None]) & (place[:, None] < ends[:, None, None, :])
        mask = torch.zeros_like(sees, dtype=self._dtype).masked_fill_(
            ~sees, torch.finfo(self._dtype).min
        )
        depths = self._padded([tree.depths for tree in trees])
        return {"input_ids": ids, "attention_mask": mask, "position_ids": depths}

    def _padded(self, rows: Sequence[Sequence[int]]) -> torch.Tensor:
        padded = np.zeros(self._shape, np.int64)
        for line, row in zip(padded, rows, strict=True):
            line[: len(row)] = row
        return self._tensor(padded)

    def _tensor(self, values: np.ndarray) -> torch.Tensor:
        return torch.as_tensor(values, device=self._device)

    def _select(self, states: torch.Tensor) -> torch.Tensor:
        if states.shape[:2] != self._shape:
            raise ValueError("these states are not laid out by row and place")
        return states.flatten(0, 1)[self._scored.to(states.device)]

    def project_scored_only(self, undo: contextlib.ExitStack) -> None:
        def intercept(_layer: nn.Module, inputs: tuple[torch.Tensor]) -> torch.Tensor:
            self._hidden = self._select(inputs[0])
            return inputs[0][:, :0]

        undo.callback(setattr, self, "head", None)
        self.head = Head(self.network)
        undo.enter_context(
            self.network.get_output_embeddings().register_forward_pre_hook(intercept)
        )

    def trim_last_block(self, undo: contextlib.ExitStack) -> None:
        def narrow(_part: nn.Module, inputs: tuple[torch.Tensor, ...]) -> tuple[torch.Tensor, ...]:
            return tuple(self._select(states)[None] for states in inputs)

        def widen(_part: nn.Module, _inputs: object, narrowed: torch.Tensor) -> torch.Tensor:
            states = narrowed.new_zeros(*self._shape, narrowed.shape[-1])
            states.flatten(0, 1)[self._scored.to(states.device)] = narrowed[0]
            return states

        depth = self.network.config.get_text_config().num_hidden_layers
        stacks = (part for part in self.network.modules() if isinstance(part, nn.ModuleList))
        last = next(stack[-1] for stack in stacks if len(stack) == depth)
        parts = dict(last.named_modules())
        for name in parts.keys() & set(_POSITIONWISE):
            undo.enter_context(parts[name].register_forward_pre_hook(narrow))
            undo.enter_context(parts[name].register_forward_hook(widen))
