"""A GPU's arithmetic against the CPU's, since GPU kernels have been silently wrong before."""

import logging
import warnings
from collections.abc import Callable, Iterator
from typing import Any

import numpy as np
import torch
from accelerate.utils import recursively_apply
from torch.overrides import TorchFunctionMode
from transformers import PreTrainedModel, PreTrainedTokenizerBase

from probing.models.transformer.families import window_of
from probing.models.transformer.precision import coarsest_dtype, full_float32
from stimuli import InputError

_log = logging.getLogger(__name__)
# Rows, tokens and whether they are padded: each can take another kernel.
_SHAPES = ((4, 7, False), (3, 6, True), (1, 70, False))
_FLOAT32_ERROR, _HALF_ERROR = 0.005, 0.25  # as a share of the outputs' spread


class OnCpu(TorchFunctionMode):
    """Each operation in float32 on the CPU, which then needs room for one weight at a time."""

    def __torch_function__(
        self, function: Callable[..., Any], _types: Any, args: Any = (), kwargs: Any = None
    ) -> Any:
        if function.__name__ != "__get__":  # such as .dtype, which needs no copy
            args, kwargs = recursively_apply(_on_cpu, (args, kwargs))
        return recursively_apply(_on_cpu, function(*args, **kwargs or {}))


def _on_cpu(tensor: torch.Tensor) -> torch.Tensor:
    is_half = tensor.dtype in (torch.float16, torch.bfloat16)
    return tensor.cpu().float() if is_half else tensor.cpu()


def needs_check(network: PreTrainedModel) -> bool:
    return bool(network.device.type != "cpu")


def check_device(
    name: str, network: PreTrainedModel, tokenizer: PreTrainedTokenizerBase, may_move: bool
) -> None:
    """If the device is wrong, move to the CPU or refuse."""
    if not needs_check(network):
        return
    tokens = random_tokens(network, tokenizer, 4, 70)
    with full_float32(network.device):
        found = list(_outputs(network, tokens))
        try:
            with OnCpu():
                expected = list(_outputs(network, tokens))
        except Exception as error:  # as from a quantised model's kernels
            _log.info("%s cannot be checked against the CPU: %s", name, error)
            return
    worst = max(map(_relative_error, found, expected))
    _log.info("%s on %s differs from the CPU by %.1e", name, network.device, worst)
    if worst <= (_FLOAT32_ERROR if coarsest_dtype(network) == torch.float32 else _HALF_ERROR):
        return
    fault = f"On {network.device}, {name}'s outputs differ from the CPU's by {worst:.1%}"
    if not may_move or hasattr(network, "hf_device_map"):
        raise InputError(f"{fault}. Upgrade PyTorch, or use --dtype float32 or --device cpu.")
    warnings.warn(f"{fault}, so it runs on the CPU.", stacklevel=2)
    network.cpu()


def _relative_error(found: np.ndarray, expected: np.ndarray) -> float:
    """Against the median, since a few unused words can have enormous logits."""
    return float(np.nan_to_num(np.abs(found - expected).mean() / np.median(abs(expected)), nan=1))


def _outputs(network: PreTrainedModel, tokens: np.ndarray) -> Iterator[np.ndarray]:
    for rows, width, padded in _SHAPES:
        ids = torch.tensor(tokens[:rows, :width], device=network.device)
        present = np.arange(ids.shape[1]) < (ids.shape[1] - padded * np.arange(rows))[:, None]
        mask = torch.tensor(present, device=network.device).long() if padded else None
        with torch.no_grad():
            outputs = (
                network(**trial_inputs(network, ids), attention_mask=mask)[0]
                .float()
                .cpu()
                .numpy()[present]
            )
        yield outputs - np.median(
            outputs, axis=1, keepdims=True
        )  # shifting all logits does nothing


def trial_inputs(network: PreTrainedModel, ids: torch.Tensor) -> dict[str, torch.Tensor]:
    decodes = getattr(network.config, "is_encoder_decoder", False)
    return {"input_ids": ids} | ({"decoder_input_ids": ids} if decodes else {})


def random_tokens(
    network: PreTrainedModel, tokenizer: PreTrainedTokenizerBase, rows: int, width: int
) -> np.ndarray:
    """Ordinary ones, for a trial."""
    vocabulary = min(len(tokenizer), network.get_input_embeddings().weight.shape[0], 5000)
    ordinary = np.setdiff1d(np.arange(vocabulary), tokenizer.all_special_ids)
    return np.random.default_rng(0).choice(
        ordinary, (rows, min(width, window_of(network) or width))
    )
