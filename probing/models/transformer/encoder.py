"""Texts as the mean of their token vectors. A long one is read in windows."""

import abc
import functools
import math
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import Self, TypeAlias

import numpy as np
import torch
import transformers
from torch import nn

from probing.models.abilities import Facts, Score, Vectors
from probing.models.checkpoint import Checkpoint
from probing.models.model import ModelOptions
from probing.models.transformer.device_check import check_device
from probing.models.transformer.devices import halved, on_device, within_memory
from probing.models.transformer.families import is_thread_safe, window_of
from probing.models.transformer.linears import speed_up_linears
from probing.models.transformer.loading import Pretrained
from probing.models.transformer.precision import full_float32
from probing.models.transformer.tokens import PlainTokenizer, Tokens
from probing.models.transformer.workers import batch_map, batches_to_fill
from stimuli import InputError
from stimuli.cloze import Passage

Texts: TypeAlias = Sequence[str] | np.ndarray
Windows: TypeAlias = list[np.ndarray]  # one text's token ids, in the stretches that are fed

_WINDOW_TOKENS = 512
_CPU_TOKENS, _GPU_TOKENS = 1024, 16_384
_TEXTS_AT_ONCE, _CHARACTERS_AT_ONCE = 256, 400_000
_ATTENTION_DROPOUT = ("attention_probs_dropout_prob", "attention_dropout")


def mean_pool(vectors: torch.Tensor, mask: torch.Tensor) -> torch.Tensor:
    return (vectors * mask[..., None]).sum(1) / mask.sum(1, keepdim=True).clamp(min=1)


def window_weights(windows: Windows) -> np.ndarray:
    """Every token of a text counts alike."""
    lengths = np.array([max(1, len(ids)) for ids in windows], np.float32)
    return lengths / lengths.sum()


def in_chunks(texts: Texts) -> list[list[str]]:
    """Small enough to hold as tokens, however long the texts."""
    chunks: list[list[str]] = []
    characters = 0
    for text in texts:
        if not chunks or len(chunks[-1]) == _TEXTS_AT_ONCE or characters > _CHARACTERS_AT_ONCE:
            chunks.append([])
            characters = 0
        chunks[-1].append(text)
        characters += len(text)
    return chunks


class Encoder(nn.Module, abc.ABC):
    identity: str
    thread_safe = False
    pool: Callable[[torch.Tensor, torch.Tensor], torch.Tensor] = staticmethod(mean_pool)

    @abc.abstractmethod
    def tokenize(self, texts: Texts) -> list[Windows]: ...

    @abc.abstractmethod
    def token_vectors(self, ids: torch.Tensor, mask: torch.Tensor) -> torch.Tensor: ...

    @property
    def device(self) -> torch.device:
        return next(self.parameters()).device

    @functools.cached_property
    def token_budget(self) -> int:
        return _CPU_TOKENS if self.device.type == "cpu" else _GPU_TOKENS

    def forward(self, tokens: Sequence[np.ndarray]) -> torch.Tensor:
        lengths = np.array([len(ids) for ids in tokens])
        present = np.arange(max(1, lengths.max())) < lengths[:, None]
        padded = np.zeros(present.shape, np.int64)
        padded[present] = np.concatenate(tokens)
        ids, mask = (on_device(array, self.device) for array in (padded, present))
        return self.pool(self.token_vectors(ids, mask).float(), mask)

    def batches(self, tokens: Sequence[np.ndarray]) -> Iterator[np.ndarray]:
        """The positions of texts of like length, a token budget at a time."""
        lengths = np.array([max(1, len(ids)) for ids in tokens])
        order = np.argsort(-lengths, kind="stable")
        while len(order):
            longest = lengths[order[0]]
            batch = order[: max(1, self.token_budget // longest)]
            if self.device.type == "cpu":  # where padding costs as much as text
                batch = batch[lengths[batch] >= 0.9 * longest]
            yield batch
            order = order[len(batch) :]

    def embed(self, texts: Sequence[Windows]) -> np.ndarray:
        vectors = self.embed_windows([ids for windows in texts for ids in windows])
        vectors *= np.concatenate(list(map(window_weights, texts)))[:, None]
        return np.add.reduceat(vectors, np.cumsum([0, *map(len, texts[:-1])]))

    def embed_windows(self, tokens: Sequence[np.ndarray]) -> np.ndarray:
        self.eval()
        batches = list(self.batches(tokens))
        in_threads = self.thread_safe and len(batches) >= batches_to_fill(self.device)
        with full_float32(self.device), batch_map(self.device, in_threads) as mapped:
            parts = ([tokens[at] for at in batch] for batch in batches)
            vectors = torch.cat(list(mapped(self._inferred, parts))).cpu().numpy()
        if not np.isfinite(vectors).all():
            raise InputError("the encoder gives NaN. If it was fine-tuned, lower --learning-rate.")
        return vectors[np.concatenate(batches).argsort()]

    @torch.inference_mode()
    def _inferred(self, tokens: Sequence[np.ndarray]) -> torch.Tensor:
        return torch.cat(within_memory(self, tokens, halved))

    def for_inference(self) -> Self:
        """Made as fast as it can be. It can no longer be trained or saved."""
        return self


class TransformerEncoder(Encoder):
    def __init__(
        self, checkpoint: Checkpoint, options: ModelOptions, max_tokens: int | None = None
    ) -> None:
        super().__init__()
        stored = Pretrained(checkpoint, options)
        name, config = stored.name, stored.config
        if getattr(config, "is_encoder_decoder", False):
            raise InputError(f"{name} is an encoder-decoder, and a classifier needs an encoder")
        # Dropping attention weights rules out the fused kernel, which slows training by half.
        config.update({key: 0.0 for key in _ATTENTION_DROPOUT if hasattr(config, key)})
        self.tokenizer = stored.tokenizer()
        self.network, missing = stored.network(transformers.AutoModel, torch.float32, False)
        if missing := [key for key in missing if "pooler" not in key]:
            raise InputError(f"{name} lacks weights such as {missing[0]}, which would be random")
        check_device(name, self.network, self.tokenizer, may_move=not options.device)
        self.max_tokens, self.identity = max_tokens, f"{checkpoint.identity}/{max_tokens}"
        self.text = PlainTokenizer(self.tokenizer)
        n_special, window = len(self.text.opening + self.text.closing), max_tokens or _WINDOW_TOKENS
        self._room = min(window, window_of(self.network) or window) - n_special
        self._kept = max_tokens and max_tokens - n_special

    def plain_tokens(self, texts: Texts) -> Iterator[Tokens]:
        for chunk in in_chunks(texts):
            yield from self.text([Passage(text, 0, 0) for text in chunk])

    def stretches(self, n_tokens: int) -> list[slice]:
        """A text's windows are of one length, so that the last is never a few stray words."""
        n_tokens = min(n_tokens, self._kept or n_tokens)
        count = max(1, math.ceil(n_tokens / self._room))
        return [
            slice(n_tokens * place // count, n_tokens * (place + 1) // count)
            for place in range(count)
        ]

    def framed(self, ids: Iterable[int]) -> np.ndarray:
        return np.array([*self.text.opening, *ids, *self.text.closing], np.int32)

    def tokenize(self, texts: Texts) -> list[Windows]:
        return [
            [self.framed(ids[stretch]) for stretch in self.stretches(len(ids))]
            for ids, *_ in self.plain_tokens(texts)
        ]

    def cuts(self, texts: Texts) -> np.ndarray:
        """Whether each text is longer than `max_tokens`."""
        if not self._kept:
            return np.zeros(len(texts), bool)
        return np.array([len(ids) > self._kept for ids, *_ in self.plain_tokens(texts)], bool)

    def token_vectors(self, ids: torch.Tensor, mask: torch.Tensor) -> torch.Tensor:
        return self.network(input_ids=ids, attention_mask=mask.long())[0]

    def for_inference(self) -> Self:
        self.eval().requires_grad_(False)
        trial = self.tokenize(["A robin is a bird, and so is a penguin."])
        speed_up_linears(self.network, lambda: self.embed(trial), 1e-4)
        self.thread_safe = is_thread_safe(self.network.config)
        return self


class TransformerVectors(Vectors):
    def __init__(self, encoder: TransformerEncoder) -> None:
        self.encoder = encoder

    def facts(self) -> Facts:
        network = self.encoder.network
        return Facts("encoder", network.num_parameters(), network.config.model_type)

    def spell(self, words: Sequence[str]) -> list[Score]:
        unknown = self.encoder.tokenizer.unk_token_id
        spelled = self.encoder.plain_tokens([f" {word}" for word in words])
        return [Score(0.0, len(ids), ids.count(unknown)) for ids, *_ in spelled]
