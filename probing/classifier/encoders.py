"""Texts as the mean of their token vectors."""

import abc
import contextlib
import hashlib
from collections.abc import Iterator, Sequence
from typing import Self

import numpy as np
import torch
import transformers
from torch import nn

from baselines.glove import Glove
from baselines.ngram.words import words_of
from probing.classifier.examples import Texts
from probing.scoring.checkpoint import Checkpoint
from probing.scoring.device_check import check_device
from probing.scoring.devices import pick_device
from probing.scoring.families import is_thread_safe
from probing.scoring.loading import (
    check_tokenizer,
    loading,
    random_tokens,
    refuse_adapter,
    window_of,
)
from probing.scoring.packed import fuse_activations, pack_linears
from probing.scoring.precision import full_float32
from probing.scoring.tokenizing import Tokenizing
from probing.scoring.workers import batch_map, batches_to_fill
from stimuli import InputError
from stimuli.cloze import Passage

_CPU_TOKENS, _GPU_TOKENS = 1024, 16_384
_TEXTS_AT_ONCE = 256
_ATTENTION_DROPOUT = ("attention_probs_dropout_prob", "attention_dropout")


class Encoder(nn.Module, abc.ABC):
    identity: str
    thread_safe = False

    @abc.abstractmethod
    def tokenize(self, texts: Texts) -> tuple[list[np.ndarray], np.ndarray]:
        """Each text's token ids, and whether it was cut to fit."""

    @abc.abstractmethod
    def token_vectors(self, ids: torch.Tensor, mask: torch.Tensor) -> torch.Tensor: ...

    @property
    def device(self) -> torch.device:
        return next(self.parameters()).device

    def forward(self, tokens: Sequence[np.ndarray]) -> torch.Tensor:
        lengths = np.array([len(ids) for ids in tokens])
        present = np.arange(max(1, lengths.max())) < lengths[:, None]
        padded = np.zeros(present.shape, np.int64)
        padded[present] = np.concatenate(tokens)
        ids, mask = (torch.as_tensor(array, device=self.device) for array in (padded, present))
        vectors = self.token_vectors(ids, mask).float() * mask[..., None]
        return vectors.sum(1) / mask.sum(1, keepdim=True).clamp(min=1)

    def batches(self, tokens: Sequence[np.ndarray]) -> Iterator[np.ndarray]:
        """The positions of texts of like length, a token budget at a time."""
        budget = _CPU_TOKENS if self.device.type == "cpu" else _GPU_TOKENS
        lengths = np.array([max(1, len(ids)) for ids in tokens])
        order = np.argsort(-lengths, kind="stable")
        while len(order):
            longest = lengths[order[0]]
            batch = order[: max(1, budget // longest)]
            if self.device.type == "cpu":  # where padding costs as much as text
                batch = batch[lengths[batch] >= 0.9 * longest]
            yield batch
            order = order[len(batch) :]

    def embed(self, tokens: Sequence[np.ndarray]) -> np.ndarray:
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
        return self(tokens)

    def for_inference(self) -> Self:
        """Made as fast as it can be. It can no longer be trained or saved."""
        return self


class TransformerEncoder(Encoder):
    def __init__(
        self, checkpoint: Checkpoint, max_tokens: int, device: str | None, trust_remote_code: bool
    ) -> None:
        super().__init__()
        name, place = checkpoint.location, pick_device(device)
        options = {"revision": checkpoint.commit, "trust_remote_code": trust_remote_code}
        with loading(name):
            refuse_adapter(name, checkpoint.commit)
            config = transformers.AutoConfig.from_pretrained(name, **options)
            # Dropping attention weights rules out the fused kernel, which slows training by half.
            config.update({key: 0.0 for key in _ATTENTION_DROPOUT if hasattr(config, key)})
            self.network, report = transformers.AutoModel.from_pretrained(
                name,
                config=config,
                dtype=torch.float32,
                use_kernels=False,
                output_loading_info=True,
                **options,
            )
            self.tokenizer = transformers.AutoTokenizer.from_pretrained(name, **options)
        checkpoint.check_unchanged()
        check_tokenizer(name, self.tokenizer)
        if self.network.config.is_encoder_decoder:
            raise InputError(f"{name} is an encoder-decoder, and a classifier needs an encoder")
        if missing := sorted(key for key in report["missing_keys"] if "pooler" not in key):
            raise InputError(f"{name} lacks weights such as {missing[0]}, which would be random")
        self.max_tokens = min(max_tokens, window_of(self.network) or max_tokens)
        self.identity = f"{checkpoint.identity}/{self.max_tokens}"
        self.text = Tokenizing(self.tokenizer)
        tokens = random_tokens(self.network, self.tokenizer, 4, 70)
        check_device(name, self.network.to(place), tokens, may_move=not device)

    def tokenize(self, texts: Texts) -> tuple[list[np.ndarray], np.ndarray]:
        opening, closing = self.text.opening, self.text.closing
        room, tokens, cut = self.max_tokens - len(opening) - len(closing), [], []
        for first in range(0, len(texts), _TEXTS_AT_ONCE):
            passages = [Passage(text, 0, 0) for text in texts[first : first + _TEXTS_AT_ONCE]]
            for ids, *_ in self.text(passages):
                tokens.append(np.array([*opening, *ids[:room], *closing], np.int32))
                cut.append(len(ids) > room)
        return tokens, np.array(cut)

    def token_vectors(self, ids: torch.Tensor, mask: torch.Tensor) -> torch.Tensor:
        return self.network(input_ids=ids, attention_mask=mask.long())[0]

    def for_inference(self) -> Self:
        self.eval().requires_grad_(False)
        trial = self.tokenize(["A robin is a bird, and so is a penguin."])[0]
        expected = self.embed(trial)
        for shortcut in (pack_linears, fuse_activations):
            # It may fail in any way on an architecture or a PyTorch that it does not fit.
            with contextlib.suppress(Exception), contextlib.ExitStack() as undo:
                shortcut(self.network, undo)
                if np.allclose(self.embed(trial), expected, atol=1e-4):
                    undo.pop_all()
        self.thread_safe = is_thread_safe(self.network.config)
        return self


class GloveEncoder(Encoder):
    def __init__(self, glove: Glove) -> None:
        super().__init__()
        self._ids = glove.ids
        self.vectors = nn.Embedding.from_pretrained(torch.tensor(glove.vectors), freeze=False)
        self.identity = hashlib.sha256(glove.vectors.tobytes()).hexdigest()

    def tokenize(self, texts: Texts) -> tuple[list[np.ndarray], np.ndarray]:
        known = (
            [self._ids[word] for word in words_of(text) if word in self._ids] for text in texts
        )
        return [np.array(ids, np.int32) for ids in known], np.zeros(len(texts), bool)

    def token_vectors(self, ids: torch.Tensor, mask: torch.Tensor) -> torch.Tensor:
        return self.vectors(ids)
