"""What it takes for transformers to give a GGUF file's true scores."""

import contextlib
import functools
from pathlib import Path
from unittest import mock

import torch
import transformers
from transformers import PreTrainedModel

from probing.models.abilities import Unfit
from stimuli.errors import missing_extra

try:
    import gguf
except ImportError:
    raise missing_extra("gguf", "gguf") from None

_READER = gguf.GGUFReader


class GgufFile:
    """Parsing its header takes seconds, and transformers would do that three times."""

    def __init__(self, path: Path) -> None:
        self._path = path

    @functools.cached_property
    def _reader(self) -> gguf.GGUFReader:
        return _READER(self._path)

    def read_once(self) -> contextlib.AbstractContextManager[object]:
        def reader(_path: str) -> gguf.GGUFReader:
            return self._reader

        return mock.patch.object(gguf, "GGUFReader", reader)

    def unpacking(self) -> dict[str, object]:
        """Left packed, the weights would need kernels from the hub."""
        return {"quantization_config": transformers.GgufConfig(dequantize=True)}

    def restore_positions(self, network: PreTrainedModel) -> None:
        """transformers drops the tensors and settings that stretch rotary frequencies."""
        file = self._reader
        del self._reader  # which keeps the whole file mapped
        tensors = {one.name: one.data for one in file.tensors if one.name.startswith("rope_")}
        scalings = [
            field.contents()
            for key, field in file.fields.items()
            if key.endswith("rope.scaling.type")
        ]
        rope = getattr(network.config, "rope_parameters", None) or {}
        is_lost = set(scalings) - {"none"} and not any(name in str(rope) for name in scalings)
        if is_lost or tensors.keys() - {"rope_freqs.weight"}:
            raise Unfit(
                f"{self._path} scales its positions in a way that would be lost. "
                "Put it on a server."
            )
        if tensors:  # as Llama 3.1 and later have
            frequencies = network.base_model.rotary_emb.inv_freq
            frequencies /= torch.tensor(tensors["rope_freqs.weight"], device=frequencies.device)
