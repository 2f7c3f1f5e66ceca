"""Half precision where it buys speed and memory, and true float32 everywhere else."""

import contextlib
from collections.abc import Iterator
from typing import Any

import torch
from transformers import PreTrainedModel

from probing.models.transformer.families import is_known
from probing.models.transformer.linears import CastLinear, plain_linears
from stimuli import InputError

# Pythia's queries and keys are so large that rounding them moves a sentence's score by over a nat.
_NEVER_ROUNDED = "query_key_value"
_PROBE_SIZE = 128


def in_precision(network: PreTrainedModel, dtype: torch.dtype) -> PreTrainedModel:
    """Embeddings, norms, attention and the head stay in float32, if the family is known."""
    kept: set[torch.Tensor] = set()
    for layer in network.modules():
        if any(weight.itemsize < 2 for weight in layer.parameters(recurse=False)):
            kept.update(layer.parameters())  # a quantised weight means nothing without its scales
    if dtype != torch.float32 and is_known(network.config):
        for parent, name, weight, bias in plain_linears(network):
            if name != _NEVER_ROUNDED:
                setattr(parent, name, half := CastLinear(weight, bias, dtype))
                kept.update(half.parameters())
        dtype = torch.float32
    # Not network.to(dtype), which would also round buffers such as rotary frequencies.
    for weight in network.parameters():
        if weight.is_floating_point() and weight not in kept:
            weight.data = weight.data.to(dtype)
    return network


def coarsest_dtype(network: PreTrainedModel) -> torch.dtype:
    """Of the arithmetic. Quantised weights are worked on in 16 bits."""
    coarse = {weight.dtype for weight in network.parameters() if weight.itemsize < 4}
    if not coarse:
        return torch.float32
    return torch.float16 if coarse == {torch.float16} else torch.bfloat16


@contextlib.contextmanager
def full_float32(device: torch.device) -> Iterator[None]:
    """Whatever the caller has set, no float32 product is done in TF32 or half precision."""
    backends: Any = torch.backends
    switches = [
        backends.cuda.matmul,
        backends.cudnn.conv,
        backends.mkldnn.matmul,
        backends.mkldnn.conv,
    ]
    with contextlib.ExitStack() as undo:
        for switch in switches:
            undo.callback(setattr, switch, "fp32_precision", switch.fp32_precision)
        with contextlib.suppress(RuntimeError):  # the caller has used only the newer switches
            undo.callback(torch.set_float32_matmul_precision, torch.get_float32_matmul_precision())
        torch.set_float32_matmul_precision("highest")
        for switch in switches:
            switch.fp32_precision = "ieee"
        undo.enter_context(torch.autocast(device.type, enabled=False))
        _check_products(device)
        yield


def _check_products(device: torch.device) -> None:
    """The environment can overrule PyTorch's switches."""
    numbers = 1 + torch.arange(_PROBE_SIZE**2, device=device).view(_PROBE_SIZE, -1).float() / 2**20
    if ((numbers @ torch.eye(_PROBE_SIZE).to(numbers)) - numbers).abs().max() > 1e-5:
        raise InputError(
            f"float32 products on {device} are being rounded. Unset NVIDIA_TF32_OVERRIDE, "
            "TORCH_ALLOW_TF32_CUBLAS_OVERRIDE and ONEDNN_DEFAULT_FPMATH_MODE."
        )
