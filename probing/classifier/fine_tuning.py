"""Training an encoder together with its linear layer, resumably."""

import contextlib
import math
import time
import warnings
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np
import torch
from torch import nn
from torch.utils.checkpoint import checkpoint

from probing.classifier.linear import Linear
from probing.classifier.measures import cross_entropy
from probing.classifier.recipe import Recipe
from probing.classifier.trained_linears import training_on_onednn
from probing.classifier.workspace import Workspace
from probing.models.transformer.devices import fits_in_memory
from probing.models.transformer.encoder import Encoder, Windows, window_weights
from probing.progress import Progress
from stimuli import InputError

_CHECKS_AN_EPOCH, _PATIENCE = 4, 4  # so it stops after an epoch with no gain
_SAVE_EVERY_SECONDS = 60  # or that many times as long as saving takes
_WARM_UP_SHARE = 0.1


class Batch(NamedTuple):
    tokens: Sequence[Windows]
    shares: np.ndarray


def has_stalled(losses: Sequence[float]) -> bool:
    """The first is the frozen fit's. Training may begin above it, and need long to pass it."""
    trained = losses[1:]
    return len(trained) > _PATIENCE and min(trained[-_PATIENCE:]) >= min(trained[:-_PATIENCE])


class FineTuning:
    """Changes `encoder` in place, leaving it with the weights that had the lowest held-out loss."""

    def __init__(self, encoder: Encoder, start: Linear, recipe: Recipe) -> None:
        self._encoder, self._recipe, self._device = encoder, recipe, encoder.device
        # Fused Adam pairs tensors up by their layout in memory, and saved ones are contiguous.
        self._head = nn.ParameterList(
            torch.tensor(part, dtype=torch.float32, device=self._device).contiguous()
            for part in start
        )
        self._weights = [*encoder.requires_grad_().parameters(), *self._head]
        self._optimizer = torch.optim.Adam(
            self._weights, recipe.learning_rate, fused=self._device.type in ("cpu", "cuda")
        )
        self._best = [weight.detach().cpu().clone() for weight in self._weights]
        for table in encoder.modules():
            if isinstance(table, nn.Embedding) and self._device.type == "cpu":
                # Each part of a step adds its few rows to the gradient, and makes no whole table.
                table.sparse, table.weight.grad = True, torch.zeros_like(table.weight)
        self._step = 0
        self.losses: list[float] = []

    def run(self, training: Batch, held: Batch, workspace: Workspace, key: str) -> Linear:
        an_epoch = math.ceil(len(training.tokens) / self._recipe.batch_size)
        n_steps, between_checks = (
            an_epoch * self._recipe.epochs,
            math.ceil(an_epoch / _CHECKS_AN_EPOCH),
        )
        if saved := workspace.load(key):
            self._restore(saved)
        else:
            self._check(held)
        next_save = time.monotonic() + _SAVE_EVERY_SECONDS
        advice = "If it stops, the same command carries on. --frozen is far quicker."
        with contextlib.closing(Progress("Fine-tuning", n_steps - self._step, advice)) as progress:
            while self._step < n_steps and not has_stalled(self.losses):
                epoch, place = divmod(self._step, an_epoch)
                order = np.random.default_rng([self._recipe.seed, epoch]).permutation(
                    len(training.tokens)
                )
                rows = np.array_split(order, an_epoch)[place]
                self._train(
                    Batch([training.tokens[row] for row in rows], training.shares[rows]), n_steps
                )
                if self._step % between_checks == 0 or self._step == n_steps:
                    self._check(held)
                if (now := time.monotonic()) > next_save:
                    workspace.save(key, self._state())
                    next_save = now + _SAVE_EVERY_SECONDS * max(1, time.monotonic() - now)
                progress.advance(1)
        self._set_weights(self._best)
        if np.argmin(self.losses) == 0:
            warnings.warn(
                "Fine-tuning did not lower the held-out loss, so the frozen fit is kept.",
                stacklevel=2,
            )
        # What is kept now need only give the result, should a later part of the command be killed.
        self._optimizer.state.clear()
        self._optimizer.zero_grad()
        self._step = n_steps
        workspace.save(key, self._state())
        return self._linear()

    def _train(self, batch: Batch, n_steps: int) -> None:
        """One step. Its texts go through in parts of like length, so that little is padding."""
        rising = (self._step + 1) / (_WARM_UP_SHARE * n_steps)
        falling = (1 - self._step / n_steps) / (1 - _WARM_UP_SHARE)
        self._optimizer.param_groups[0]["lr"] = self._recipe.learning_rate * min(1, rising, falling)
        self._encoder.train()
        while not fits_in_memory(lambda: self._find_gradients(batch)):
            if self._encoder.token_budget <= max(len(windows[0]) for windows in batch.tokens):
                raise InputError(
                    "the device has too little memory for one text. Lower --max-tokens."
                )
            self._encoder.token_budget //= 2
        if not nn.utils.clip_grad_norm_(self._weights, 1.0).isfinite():
            raise InputError("fine-tuning has diverged. Lower --learning-rate.")
        self._optimizer.step()
        self._step += 1

    def _find_gradients(self, batch: Batch) -> None:
        """From nothing, since a pass that ran out of memory may have added some."""
        self._optimizer.zero_grad(set_to_none=False)
        shares = torch.as_tensor(batch.shares, dtype=torch.float32, device=self._device)
        with self._seeded(), training_on_onednn(self._encoder):
            for rows, vectors in self._vectors(batch.tokens):
                weight, bias = self._head
                logits = torch.tensordot(vectors, weight, ([1], [-1])) + bias
                logprobs = logits.log_softmax(-1).flatten(1)
                (-(logprobs * shares[rows]).sum() / batch.shares.sum()).backward()

    def _vectors(self, texts: Sequence[Windows]) -> Iterator[tuple[np.ndarray, torch.Tensor]]:
        """A long text's windows are run again on the way back, so any length fits in memory."""
        is_long = np.array([len(windows) > 1 for windows in texts])
        short = np.flatnonzero(~is_long)
        for part in self._encoder.batches([texts[row][0] for row in short.tolist()]):
            yield short[part], self._encoded([texts[row][0] for row in short[part]])

        def weighted(windows: Windows, weights: torch.Tensor) -> torch.Tensor:
            return weights[None] @ self._encoded(windows)

        for row in np.flatnonzero(is_long).tolist():
            weights = torch.as_tensor(window_weights(texts[row]), device=self._device)
            parts = [
                checkpoint(
                    weighted, [texts[row][at] for at in part], weights[part], use_reentrant=False
                )
                for part in self._encoder.batches(texts[row])
            ]
            yield np.array([row]), torch.stack(parts).sum(0)

    def _encoded(self, windows: Windows) -> torch.Tensor:
        with self._mixed_precision():
            return self._encoder(windows)

    @contextlib.contextmanager
    def _seeded(self) -> Iterator[None]:
        """By step, so that a resumed run drops the same units as an unbroken one."""
        with torch.random.fork_rng([self._device] if self._device.type == "cuda" else []):
            torch.manual_seed(self._recipe.seed * 1_000_003 + self._step)
            yield

    def _mixed_precision(self) -> contextlib.AbstractContextManager[object]:
        if self._device.type == "cuda" and torch.cuda.is_bf16_supported(including_emulation=False):
            return torch.autocast("cuda", torch.bfloat16)
        return contextlib.nullcontext()

    def _check(self, held: Batch) -> None:
        with training_on_onednn(self._encoder):
            vectors = self._encoder.embed(held.tokens)
        self.losses.append(cross_entropy(self._linear().logprobs(vectors), held.shares))
        if np.argmin(self.losses) == len(self.losses) - 1:
            self._best = [weight.detach().cpu().clone() for weight in self._weights]

    def _linear(self) -> Linear:
        return Linear(*(part.detach().cpu().double().numpy() for part in self._head))

    @torch.no_grad()
    def _set_weights(self, values: Sequence[torch.Tensor]) -> None:
        for weight, value in zip(self._weights, values, strict=True):
            weight.copy_(value)

    def _state(self) -> dict[str, torch.Tensor]:
        state = {
            "step": torch.tensor(self._step),
            "losses": torch.tensor(self.losses, dtype=torch.float64),
        }
        for place, weight in enumerate(self._weights):
            state |= {f"now/{place}": weight, f"best/{place}": self._best[place]}
            moments = self._optimizer.state.get(weight, {})
            state |= {f"adam/{place}/{name}": moment for name, moment in moments.items()}
        return state

    def _restore(self, state: dict[str, torch.Tensor]) -> None:
        self._step, self.losses = int(state["step"]), state["losses"].tolist()
        places = range(len(self._weights))
        self._set_weights([state[f"now/{place}"] for place in places])
        self._best = [state[f"best/{place}"] for place in places]
        moments: dict[int, dict[str, torch.Tensor]] = {}
        for _, place, name in (key.split("/") for key in state if key.startswith("adam/")):
            moments.setdefault(int(place), {})[name] = state[f"adam/{place}/{name}"].clone()
        self._optimizer.load_state_dict(self._optimizer.state_dict() | {"state": moments})
