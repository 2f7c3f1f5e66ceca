"""A sentence-transformers model's own way from token vectors to one for the text."""

import json
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import torch
from safetensors.numpy import load_file

from probing.models.abilities import Embeddings, Unfit
from probing.models.checkpoint import Checkpoint
from probing.models.transformer.encoder import TransformerEncoder, TransformerVectors, mean_pool
from probing.models.transformer.loading import file_in, loading

_POOLS: dict[str, Callable[[torch.Tensor, torch.Tensor], torch.Tensor]] = {
    "cls": lambda vectors, _mask: vectors[:, 0],
    "lasttoken": lambda vectors, mask: vectors[torch.arange(len(mask)), mask.sum(1) - 1],
    "max": lambda vectors, mask: vectors.masked_fill(~mask[..., None], -torch.inf).amax(1),
    "mean": mean_pool,
}
_ACTIVATIONS: dict[str, Callable[[np.ndarray], np.ndarray]] = {
    "Identity": np.asarray,
    "Tanh": np.tanh,
}
_TEXTS_WORTH_TUNING = 50


class SentenceVectors(TransformerVectors, Embeddings):
    """A model that does not describe its own pooling gets the mean of its token vectors."""

    def __init__(self, encoder: TransformerEncoder, checkpoint: Checkpoint) -> None:
        self.encoder, self._checkpoint, self._tuned = encoder, checkpoint, False
        self._layers: list[Callable[[np.ndarray], np.ndarray]] = []
        with loading(checkpoint.name):
            modules = self._config("modules.json")
            for module in modules:
                self._add(module["type"].rpartition(".")[2], module["path"])
            general = self._config("config_sentence_transformers.json") if modules else {}
            self._prompt = general.get("prompts", {}).get(general.get("default_prompt_name"), "")
            self._lower = modules and self._config("sentence_bert_config.json").get("do_lower_case")

    def embed(self, texts: Sequence[str]) -> np.ndarray:
        if len(texts) > _TEXTS_WORTH_TUNING and not self._tuned:
            self.encoder, self._tuned = self.encoder.for_inference(), True
        texts = [self._prompt + text for text in texts]
        tokens = self.encoder.tokenize([text.lower() for text in texts] if self._lower else texts)
        for text, windows in zip(texts, tokens, strict=True):
            if len(windows) > 1:
                raise Unfit(f"{text!r:.60} is too long for {self._checkpoint.name}")
        vectors = self.encoder.embed(tokens)
        for layer in self._layers:
            vectors = layer(vectors)
        return vectors

    def _add(self, kind: str, folder: str) -> None:
        config = self._config(f"{folder}/config.json") if kind in ("Pooling", "Dense") else {}
        activation = _ACTIVATIONS.get(config.get("activation_function", "").rpartition(".")[2])
        if kind == "Pooling" and (pool := _pool_of(config)):
            self.encoder.pool = pool
        elif (
            kind == "Dense"
            and activation
            and (file := file_in(self._checkpoint, f"{folder}/model.safetensors"))
        ):
            weights = load_file(file)
            weight, bias = weights["linear.weight"], weights.get("linear.bias", 0)
            self._layers.append(lambda vectors: activation(vectors @ weight.T + bias))
        elif kind == "Normalize":
            self._layers.append(lambda vectors: vectors / np.linalg.norm(vectors, axis=1)[:, None])
        elif kind != "Transformer":
            raise Unfit(f"{self._checkpoint.name} has a {kind} module that cannot be followed here")

    def _config(self, name: str) -> Any:
        file = file_in(self._checkpoint, name)
        return json.loads(Path(file).read_text(encoding="utf-8")) if file else {}


def _pool_of(config: dict[str, Any]) -> Callable[[torch.Tensor, torch.Tensor], torch.Tensor] | None:
    """Older files have a flag for each mode."""
    flags = [key for key, on in config.items() if key.startswith("pooling_mode_") and on]
    modes = [flag.removeprefix("pooling_mode_").partition("_token")[0] for flag in flags]
    mode = config.get("pooling_mode") or "+".join(modes)
    return _POOLS.get(str(mode)) if config.get("include_prompt", True) else None
