"""Half precision where it buys speed and memory, which is in the blocks' matrix products."""

from typing import Any

import torch

from probing.scoring.families import is_known
from probing.scoring.packed import HalfLinear, plain_linears

# Pythia's queries and keys are so large that rounding them moves a sentence's score by over a nat.
_NEVER_ROUNDED = "query_key_value"


def in_precision(network: Any, dtype: torch.dtype) -> Any:
    """Embeddings, norms, attention and the head stay in float32, if the family is known."""
    halves: set[torch.Tensor] = set()
    if dtype != torch.float32 and is_known(network.config):
        for parent, name, weight, bias in plain_linears(network):
            if name != _NEVER_ROUNDED:
                setattr(parent, name, layer := HalfLinear(weight, bias, dtype))
                halves.update(layer.parameters())
        dtype = torch.float32
    # Not network.to(dtype), which would also round buffers such as rotary frequencies.
    for weight in network.parameters():
        if weight.is_floating_point() and weight not in halves:
            weight.data = weight.data.to(dtype)
    return network
