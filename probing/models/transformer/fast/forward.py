"""One batch through the model's own code, with hooks that skip what no score depends on."""

import contextlib
import inspect
import threading
from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple

import numpy as np
import torch
from torch import nn
from transformers import PreTrainedModel

from probing.models.transformer.devices import halved, on_device
from probing.models.transformer.fast.attention import (
    Blocks,
    attend_in_blocks,
    mask_for,
    short_stretches,
    whole_rows,
)
from probing.models.transformer.fast.head import Head
from probing.models.transformer.fast.rows import ANY_SPACE, Row

# Parts of a block that treat each position alone, and feed no other position.
_POSITIONWISE = {
    "attention.dense", "attention.out_lin", "attention.output", "attention.q_lin",
    "attention.self.query", "attn.c_proj", "ffn", "intermediate", "mlp", "output",
    "self_attn.o_proj", "self_attn.out_proj", "self_attn.q_proj",
}  # fmt: skip
# The same, between a masked model's last block and its vocabulary projection.
_BEFORE_THE_PROJECTION = {"cls.predictions.transform", "lm_head.dense", "vocab_transform"}


class Pending(NamedTuple):
    """A batch's reads. Read i is of `tokens[i]`, after the hidden state `states[rows[i]]`.

    Where the model's own head has run, `states[i]` is already its log-probability.
    """

    slots: np.ndarray
    tokens: np.ndarray
    rows: np.ndarray
    states: torch.Tensor


def halved_reads(pending: Sequence[Pending]) -> list[Sequence[Pending]]:
    """Several batches' in two groups, or one batch's by its hidden states."""
    if len(pending) > 1:
        return halved(pending)
    slots, tokens, rows, states = pending[0]
    middle = len(states) // 2
    parts = (rows < middle, 0, states[:middle]), (rows >= middle, middle, states[middle:])
    return [
        [Pending(slots[at], tokens[at], rows[at] - first, part)]
        for at, first, part in parts
        if len(part)
    ]


class _ThreadBatch(threading.local):
    """What the hooks need to know of the batch that their thread is running.

    They hold nothing else. One that led back to the network would keep its weights in memory.
    """

    shape: tuple[int, ...]
    scored: torch.Tensor
    hidden: torch.Tensor

    def select(self, states: torch.Tensor) -> torch.Tensor:
        if states.shape[:2] != self.shape:
            raise ValueError("these states are not laid out by row and place")
        return states.flatten(0, 1)[self.scored.to(states.device)]


class Forward:
    """Starts as a plain forward pass. Each short cut is switched on by a method of its own."""

    def __init__(self, network: PreTrainedModel) -> None:
        self.network = network
        self.head: Head | None = None
        self.in_blocks = False
        self.spaced = torch.tensor([], dtype=torch.long)  # the tokens that ANY_SPACE stands for
        self._device, self._dtype = network.device, network.dtype
        takes_cache = {"use_cache", "kwargs"} & inspect.signature(network.forward).parameters.keys()
        self._options = {"use_cache": False} if takes_cache and network.can_generate() else {}
        self._batch = _ThreadBatch()

    @torch.inference_mode()
    def start(self, batch: Sequence[Row]) -> Pending:
        width = len(batch[0].ids)
        self._batch.shape = (len(batch), width)
        places, tokens, slots = np.array([read for row in batch for read in row.reads]).T
        places += np.repeat(np.arange(len(batch)) * width, [len(row.reads) for row in batch])
        scored, rows = np.unique(places, return_inverse=True)
        self._batch.scored = self._tensor(scored)
        logits = self.network(**self._inputs(batch), **self._options)[0]
        if self.head:
            return Pending(slots, tokens, rows, self._batch.hidden)
        logprobs = self._batch.select(logits).float().log_softmax(-1)
        if ANY_SPACE in tokens:
            logprobs = torch.cat([logprobs, logprobs[:, self.spaced].logsumexp(1, keepdim=True)], 1)
        return Pending(
            slots,
            tokens,
            rows,
            logprobs[on_device(rows, logprobs.device), on_device(tokens, logprobs.device)],
        )

    @torch.inference_mode()
    def finish(self, pending: Sequence[Pending]) -> tuple[np.ndarray, np.ndarray]:
        """The slot and log-probability of each read. Several batches share a pass of the head."""
        slots, tokens, rows, states = zip(*pending, strict=True)
        values = torch.cat(states)
        if self.head:
            firsts = np.cumsum([0, *map(len, states[:-1])])
            joined = np.concatenate(list(map(np.add, rows, firsts))), np.concatenate(tokens)
            spaced = self.spaced if ANY_SPACE in joined[1] else None
            values = self.head.logprobs(
                values, self._tensor(joined[0]), self._tensor(joined[1]), spaced
            )
        return np.concatenate(slots), values.cpu().numpy()

    def _inputs(self, batch: Sequence[Row]) -> dict[str, Any]:
        inputs: dict[str, Any] = {"input_ids": self._tensor(self._padded(row.ids for row in batch))}
        trees = [row.tree for row in batch if row.tree]
        # Where no text branches off, causal attention is enough, and no token sees the padding.
        if all(tree.depths[-1] == len(tree.depths) - 1 for tree in trees):
            return inputs
        depths, ends = (self._padded(part) for part in zip(*trees, strict=True))
        whole = whole_rows(self._batch.shape)
        ends += whole.queries[:, :1]
        blocks = Blocks(
            *map(self._tensor, short_stretches(depths, ends) if self.in_blocks else whole)
        )
        inputs["attention_mask"] = mask_for(blocks, self._tensor(ends), self._dtype)
        inputs["position_ids"] = self._tensor(depths)
        if self.in_blocks:  # the mask hides the filling, so any real token can stand in for it
            inputs["blocks"] = Blocks(*(places.clamp(max=ends.size - 1) for places in blocks))
        return inputs

    def _padded(self, rows: Iterable[Sequence[int]]) -> np.ndarray:
        padded = np.zeros(self._batch.shape, np.int64)
        for line, row in zip(padded, rows, strict=True):
            line[: len(row)] = row
        return padded

    def _tensor(self, values: np.ndarray) -> torch.Tensor:
        return on_device(values, self._device)

    def project_scored_only(self, undo: contextlib.ExitStack) -> None:
        batch = self._batch

        def intercept(_layer: nn.Module, inputs: tuple[torch.Tensor]) -> torch.Tensor:
            batch.hidden = batch.select(inputs[0])
            return inputs[0][:, :0]

        undo.callback(setattr, self, "head", None)
        self.head = Head(self.network)
        undo.enter_context(
            self.network.get_output_embeddings().register_forward_pre_hook(intercept)
        )

    def split_attention(self, undo: contextlib.ExitStack) -> None:
        attend_in_blocks(self.network, undo)
        undo.callback(setattr, self, "in_blocks", False)
        self.in_blocks = True

    def trim_last_block(self, undo: contextlib.ExitStack) -> None:
        batch = self._batch

        def narrow(_part: nn.Module, inputs: tuple[torch.Tensor, ...]) -> tuple[torch.Tensor, ...]:
            return tuple(batch.select(states)[None] for states in inputs)

        def widen(_part: nn.Module, _inputs: object, narrowed: torch.Tensor) -> torch.Tensor:
            states = narrowed.new_zeros(*batch.shape, narrowed.shape[-1])
            states.flatten(0, 1)[batch.scored.to(states.device)] = narrowed[0]
            return states

        depth = self.network.config.get_text_config().num_hidden_layers
        stacks = (part for part in self.network.modules() if isinstance(part, nn.ModuleList))
        last = next((stack[-1] for stack in stacks if len(stack) == depth), None)
        if last is None:
            raise ValueError("this model has no last block of its own")
        for whole, names in ((last, _POSITIONWISE), (self.network, _BEFORE_THE_PROJECTION)):
            for part in (part for name, part in whole.named_modules() if name in names):
                undo.enter_context(part.register_forward_pre_hook(narrow))
                undo.enter_context(part.register_forward_hook(widen))
