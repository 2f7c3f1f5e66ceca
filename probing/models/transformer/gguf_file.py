"""What it takes for transformers to give a GGUF file's true scores."""

import re
from pathlib import Path

import torch
import transformers
from transformers import PreTrainedModel

from probing.models.abilities import Unfit
from stimuli.errors import missing_extra

try:
    import gguf
except ImportError:
    raise missing_extra("gguf", "gguf") from None

_LONGEST_HEADER_BYTES = 100_000_000


def unpacking() -> dict[str, object]:
    """Left packed, the weights would need kernels from the hub."""
    return {"quantization_config": transformers.GgufConfig(dequantize=True)}


def restore_positions(network: PreTrainedModel, path: Path) -> None:
    """transformers drops the tensors and settings that stretch rotary frequencies."""
    with path.open("rb") as opened:
        if not re.search(rb"rope_f|rope\.scaling", opened.read(_LONGEST_HEADER_BYTES)):
            return  # parsing the header takes seconds
    file = gguf.GGUFReader(path)
    tensors = {
        tensor.name: tensor.data for tensor in file.tensors if tensor.name.startswith("rope_")
    }
    scalings = [
        field.contents() for key, field in file.fields.items() if key.endswith("rope.scaling.type")
    ]
    rope = getattr(network.config, "rope_parameters", None) or {}
    is_lost = set(scalings) - {"none"} and not any(name in str(rope) for name in scalings)
    if is_lost or tensors.keys() - {"rope_freqs.weight"}:
        raise Unfit(f"{path} scales its positions in a way that would be lost. Put it on a server.")
    if tensors:  # as Llama 3.1 and later have
        frequencies = network.base_model.rotary_emb.inv_freq
        frequencies /= torch.tensor(tensors["rope_freqs.weight"], device=frequencies.device)
