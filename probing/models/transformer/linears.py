"""Faster linear layers: in half precision, and on oneDNN with their weights laid out once."""

import contextlib
import functools
import os
from collections.abc import Callable, Iterator
from typing import Any

import numpy as np
import torch
from torch import nn
from transformers import PreTrainedModel
from transformers.pytorch_utils import Conv1D

# oneDNN and PyTorch each keep code for the last 1,024 shapes, which comes to 400 MB on a long run.
for _setting in ("ONEDNN_PRIMITIVE_CACHE_CAPACITY", "LRU_CACHE_CAPACITY"):
    os.environ.setdefault(_setting, "64")

_USUAL_ROWS = 512
# The attribute names of a linear layer and of the activation that alone takes its output.
_FUSABLE = (
    ("c_fc", "act"),
    ("dense", "intermediate_act_fn"),
    ("dense_h_to_4h", "act"),
    ("fc1", "activation_fn"),
    ("ffn", "activation"),
    ("gate_proj", "act_fn"),
    ("lin1", "activation"),
    ("wi", "act"),
    ("wi_0", "act"),
)
_ACTIVATIONS = {
    "GELUActivation": ("gelu", "none"),
    "GELUTanh": ("gelu", "tanh"),
    "NewGELUActivation": ("gelu", "tanh"),
    "ReLU": ("relu", ""),
    "SiLU": ("swish", ""),
    "SiLUActivation": ("swish", ""),
}


def can_pack(weight: torch.Tensor) -> bool:
    if weight.device.type != "cpu" or not torch.backends.mkldnn.is_available():
        return False
    if not torch.backends.cpu.get_cpu_capability().startswith("AVX"):
        return False
    if weight.dtype == torch.bfloat16:
        return bool(torch.ops.mkldnn._is_mkldnn_bf16_supported())
    return weight.dtype == torch.float32


class CastLinear(nn.Module):
    """Works in its weights' dtype, and gives back that of its inputs."""

    rounds = True

    def __init__(self, weight: torch.Tensor, bias: torch.Tensor | None, dtype: torch.dtype) -> None:
        super().__init__()
        # Contiguous, since a transposed weight aborts the process on MPS.
        self.weight = nn.Parameter(weight.to(dtype).contiguous(), requires_grad=False)
        self.bias = None if bias is None else nn.Parameter(bias.to(dtype), requires_grad=False)

    def forward(self, inputs: torch.Tensor) -> torch.Tensor:
        dtype = self.weight.dtype if self.rounds else torch.float32
        bias = None if self.bias is None else self.bias.to(dtype)
        return nn.functional.linear(inputs.to(dtype), self.weight.to(dtype), bias).to(inputs.dtype)


class PackedLinear(nn.Module):
    rounds = True

    def __init__(self, weight: torch.Tensor, bias: torch.Tensor | None) -> None:
        super().__init__()
        self.packed = torch.ops.mkldnn._reorder_linear_weight(weight.contiguous(), _USUAL_ROWS)
        self.bias = bias
        self.activation = ("none", "")

    @functools.cached_property
    def weight(self) -> torch.Tensor:
        """For the few architectures that read a layer's weights and do not call it."""
        return self.packed.to_dense()

    def forward(self, inputs: torch.Tensor) -> torch.Tensor:
        weight, bias = self.packed, self.bias
        if not self.rounds and weight.dtype != torch.float32:
            weight, bias = weight.to_dense().float(), None if bias is None else bias.float()
        return product(inputs.to(weight.dtype), weight, bias, self.activation).to(inputs.dtype)


@contextlib.contextmanager
def unrounded(network: nn.Module) -> Iterator[None]:
    """Half-precision weights, with their products in float32."""
    with contextlib.ExitStack() as undo:
        for layer in network.modules():
            if isinstance(layer, (CastLinear, PackedLinear)):
                undo.callback(setattr, layer, "rounds", True)
                layer.rounds = False
        yield


def plain_linears(network: PreTrainedModel) -> Iterator[tuple[nn.Module, str, torch.Tensor, Any]]:
    """The parent, name, weight and bias of each linear layer that can be swapped for another."""
    head = network.get_output_embeddings()
    for parent in [module for module in network.modules() if any(module.children())]:
        for name, layer in list(parent.named_children()):
            plain = type(layer) in (nn.Linear, Conv1D, CastLinear)
            if plain and layer is not head and not is_hooked(layer):
                weight = layer.weight.T if isinstance(layer, Conv1D) else layer.weight
                yield parent, name, weight, layer.bias


def pack_linears(network: PreTrainedModel, undo: contextlib.ExitStack) -> None:
    layers = 0
    for parent, name, weight, bias in plain_linears(network):
        if can_pack(weight):
            setattr(parent, name, packed := PackedLinear(weight, bias))
            if name == "wo":  # T5 asks for its weights' dtype alone, which is not worth a copy
                packed.weight = weight.new_empty(0)
            undo.callback(_unpack, parent, name)  # the old layer is not kept, to save its memory
            layers += 1
    if not layers:
        raise ValueError("it is for x86 processors")
    # The checkpoint stays mapped in memory as long as any weight lies in it.
    for weight in network.parameters():
        if not weight.untyped_storage().resizable():
            weight.data = weight.data.clone()


def _unpack(parent: nn.Module, name: str) -> None:
    layer = getattr(parent, name)
    setattr(parent, name, CastLinear(layer.packed.to_dense(), layer.bias, layer.packed.dtype))


def count_parameters(network: nn.Module) -> int:
    packed = (layer.packed for layer in network.modules() if isinstance(layer, PackedLinear))
    return sum(weight.numel() for weight in (*network.parameters(), *packed))


def has_hooks(module: nn.Module) -> bool:
    return bool(module._forward_hooks or module._forward_pre_hooks)


def is_hooked(layer: nn.Module) -> bool:
    return has_hooks(layer) or "forward" in vars(layer)  # as accelerate hooks a layer


def fuse_activations(network: PreTrainedModel, undo: contextlib.ExitStack) -> None:
    for parent in list(network.modules()):
        for linear_name, activation_name in _FUSABLE:
            linear, activation = (
                getattr(parent, name, None) for name in (linear_name, activation_name)
            )
            fused = _ACTIVATIONS.get(type(activation).__name__)
            if isinstance(linear, PackedLinear) and fused:
                undo.callback(setattr, linear, "activation", linear.activation)
                undo.callback(setattr, parent, activation_name, activation)
                linear.activation = fused
                setattr(parent, activation_name, nn.Identity())


def speed_up_linears(
    network: PreTrainedModel, trial: Callable[[], np.ndarray], tolerance: float
) -> None:
    """Each short cut stays only if the trial gives what it gave before."""
    expected = trial()
    for shortcut in (pack_linears, fuse_activations):
        # It may fail in any way on an architecture or a PyTorch that it does not fit.
        with contextlib.suppress(Exception), contextlib.ExitStack() as undo:
            shortcut(network, undo)
            if np.allclose(trial(), expected, atol=tolerance):
                undo.pop_all()


def product(
    inputs: torch.Tensor,
    weight: torch.Tensor,
    bias: torch.Tensor | None = None,
    activation: tuple[str, str] = ("none", ""),
) -> torch.Tensor:
    return torch.ops.mkldnn._linear_pointwise(
        inputs, weight, bias, activation[0], [], activation[1]
    )
