"""Attention over rows that hold trees of texts, in which a token sees only its ancestors."""

import contextlib
import math
import types
from typing import Any, NamedTuple

import numpy as np
import torch
from transformers import AttentionInterface, AttentionMaskInterface, PreTrainedModel

_IN_BLOCKS = "sdpa_in_blocks"
_ALIGNMENT = 16  # kernels are fastest on lengths that are multiples of this


class Blocks(NamedTuple):
    """Stretches of a batch, each with the tokens that it can see, as places in the flat batch."""

    queries: Any
    keys: Any


def whole_rows(shape: tuple[int, ...]) -> Blocks:
    places = np.arange(math.prod(shape)).reshape(shape)
    return Blocks(places, places)


def short_stretches(depths: np.ndarray, ends: np.ndarray) -> Blocks:
    """A stretch sees itself and its first token's ancestors, so its cost ignores a row's width.

    `ends` holds flat places. What fills out a block is a place past the batch's end.
    """
    size, width = ends.size, ends.shape[1]
    # Longer stretches attend to more in vain, and shorter ones copy their ancestors more often.
    length = _ALIGNMENT * math.ceil(math.sqrt(depths.max() + 1) / 5)
    queries = np.arange(math.ceil(size / length) * length).reshape(-1, length)
    firsts = queries[:, :1]
    rows = firsts[:, 0] // width
    candidates = rows[:, None] * width + np.arange(width)
    is_ancestor = (candidates < firsts) & (firsts < ends[rows])
    room = _ALIGNMENT * math.ceil(is_ancestor.sum(1).max() / _ALIGNMENT)
    ancestors = np.full((len(queries), room), size)
    stretch, place = is_ancestor.nonzero()
    ancestors[stretch, depths[rows[stretch], place]] = candidates[stretch, place]
    return Blocks(queries, np.hstack([ancestors, queries]))


def mask_for(blocks: Blocks, ends: torch.Tensor, dtype: torch.dtype) -> torch.Tensor:
    queries, keys = blocks.queries[:, None, :, None], blocks.keys[:, None, None, :]
    last = ends.numel() - 1
    sees = (keys == queries) | ((keys < queries) & (queries < ends.flatten()[keys.clamp(max=last)]))
    return torch.zeros_like(sees, dtype=dtype).masked_fill_(~sees, torch.finfo(dtype).min)


def attend_in_blocks(network: PreTrainedModel, undo: contextlib.ExitStack) -> None:
    """From now on, the network takes `blocks=`, with the mask that goes with them."""
    config = network.config
    if config._attn_implementation != "sdpa":
        raise ValueError("this model has an attention of its own")
    AttentionInterface.register(_IN_BLOCKS, _attend)
    AttentionMaskInterface.register(_IN_BLOCKS, AttentionMaskInterface()["sdpa"])
    undo.callback(setattr, config, "_attn_implementation", "sdpa")
    config._attn_implementation = _IN_BLOCKS


def _attend(
    module: torch.nn.Module,
    query: torch.Tensor,
    key: torch.Tensor,
    value: torch.Tensor,
    attention_mask: torch.Tensor | None,
    blocks: Blocks | None = None,
    **options: Any,
) -> tuple[torch.Tensor, None]:
    if blocks is None:
        return _sdpa(module, query, key, value, attention_mask, **options), None
    n_rows, _, width, _ = query.shape

    def gathered(states: torch.Tensor, places: torch.Tensor) -> torch.Tensor:
        flat = states.transpose(1, 2).flatten(0, 1)
        chosen = flat.index_select(0, places.flatten().to(flat.device))
        return chosen.unflatten(0, places.shape).transpose(1, 2)

    query, key, value = map(gathered, (query, key, value), (blocks.queries, *[blocks.keys] * 2))
    attended = _sdpa(module, query, key, value, attention_mask, **options)
    return attended.flatten(0, 1)[: n_rows * width].unflatten(0, (n_rows, width)), None


def _sdpa(
    module: Any,
    query: torch.Tensor,
    key: torch.Tensor,
    value: torch.Tensor,
    mask: torch.Tensor | None,
    **options: Any,
) -> torch.Tensor:
    """transformers' own, but for heads that share keys, where it takes the slower way."""
    groups = query.shape[1] // key.shape[1]
    if groups > 1 and query.is_cpu and mask is not None:  # it would copy them
        return torch.nn.functional.scaled_dot_product_attention(
            query, key, value, mask, scale=options.get("scaling"), enable_gqa=True
        ).transpose(1, 2)
    if groups > 1 and not query.is_cpu and query.dtype == torch.float32:
        # It would not copy them, and CUDA's fused kernel for float32 needs that.
        key, value = (states.repeat_interleave(groups, dim=1) for states in (key, value))
        module = types.SimpleNamespace(is_causal=getattr(module, "is_causal", True))
    return AttentionInterface()["sdpa"](module, query, key, value, mask, **options)[0]
