"""Linear layers that train on oneDNN."""

import contextlib
import functools
from collections.abc import Iterator
from typing import Any

import torch
from torch import nn

from probing.models.transformer.linears import can_pack, is_hooked, product


class _TrainedProduct(torch.autograd.Function):
    """A linear layer whose three products, forward and back, all run on oneDNN."""

    @staticmethod
    def forward(
        context: Any, inputs: torch.Tensor, weight: torch.Tensor, bias: torch.Tensor | None
    ) -> torch.Tensor:
        context.save_for_backward(inputs, weight)
        return product(inputs, weight, bias)

    @staticmethod
    def backward(context: Any, *gradients: torch.Tensor) -> tuple[torch.Tensor | None, ...]:
        inputs, weight = context.saved_tensors
        rows = gradients[0].flatten(0, -2)
        of_weight = product(rows.T, inputs.flatten(0, -2).T)
        return (
            product(gradients[0], weight.T),
            of_weight,
            rows.sum(0) if context.needs_input_grad[2] else None,
        )


@contextlib.contextmanager
def training_on_onednn(network: nn.Module) -> Iterator[None]:
    with contextlib.ExitStack() as undo:
        for layer in network.modules():
            if type(layer) is nn.Linear and can_pack(layer.weight) and not is_hooked(layer):
                vars(layer)["forward"] = functools.partial(_through_onednn, layer)
                undo.callback(delattr, layer, "forward")
        yield


def _through_onednn(layer: nn.Linear, inputs: torch.Tensor) -> torch.Tensor:
    return _TrainedProduct.apply(inputs, layer.weight, layer.bias)
