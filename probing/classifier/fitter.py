"""From examples to a classifier, with its encoder frozen or fine-tuned."""

import copy
import dataclasses
import hashlib
from typing import NamedTuple

import numpy as np
import torch

from probing.classifier.examples import Examples
from probing.classifier.fine_tuning import Batch, FineTuning
from probing.classifier.linear import Linear, best_fit, stacked
from probing.classifier.recipe import Recipe
from probing.classifier.workspace import Workspace
from probing.models.checkpoint import find_checkpoint
from probing.models.model import ModelOptions
from probing.models.transformer.encoder import Encoder, Texts, TransformerEncoder, in_chunks
from probing.progress import tracked
from probing.settings import digest

_MOST_TEXTS_FOR_A_START = 8192


class Fitted(NamedTuple):
    encoder: Encoder
    linear: Linear
    losses: list[float]  # on the held-out texts, at each check


def open_encoder(recipe: Recipe, device: str | None) -> TransformerEncoder:
    options = ModelOptions(device=device, trust_remote_code=recipe.trust_remote_code)
    return TransformerEncoder(
        find_checkpoint(recipe.model, recipe.revision), options, recipe.max_tokens
    )


def content_hash(examples: Examples) -> str:
    content = hashlib.sha256(examples.shares.tobytes() + examples.groups.tobytes())
    for text in examples.texts:
        content.update(text.encode() + b"\0")
    return content.hexdigest()[:32]


def workspace_for(encoder: Encoder, examples: Examples, recipe: Recipe) -> Workspace:
    return Workspace(encoder.identity, content_hash(examples), dataclasses.asdict(recipe))


def embedded(encoder: Encoder, texts: Texts, workspace: Workspace | None = None) -> np.ndarray:
    """Give a workspace only for an encoder whose weights are still those of its identity."""
    workspace = workspace or Workspace()
    chunks, vectors = in_chunks(texts), []
    for chunk in tracked(f"Reading {len(texts):,} texts", chunks, list(map(len, chunks))):
        key = digest(encoder.identity, chunk)
        if not (saved := workspace.load(key)):
            saved = {"vectors": torch.tensor(encoder.embed(encoder.tokenize(chunk)))}
            workspace.save(key, saved)
        vectors.append(saved["vectors"].numpy())
    return np.vstack(vectors)


class Fitter:
    """Fits any number of classifiers from one pretrained encoder, which embeds each text once."""

    def __init__(self, encoder: Encoder, workspace: Workspace) -> None:
        self.encoder, self._workspace = encoder, workspace
        self._frozen = copy.deepcopy(encoder).for_inference()
        self._vectors: dict[str, np.ndarray] = {}

    def vectors(self, texts: Texts, fitted: Fitted | None = None) -> np.ndarray:
        """From the pretrained encoder, or from a fitted classifier's."""
        if fitted and fitted.encoder is not self.encoder:
            return embedded(copy.deepcopy(fitted.encoder).for_inference(), texts)
        if new := [text for text in dict.fromkeys(texts) if text not in self._vectors]:
            self._vectors.update(
                zip(new, embedded(self._frozen, new, self._workspace), strict=True)
            )
        return np.array([self._vectors[text] for text in texts])

    def fit(self, training: Examples, held: Examples, recipe: Recipe) -> Fitted:
        """Fine-tuning starts from the frozen fit: a random layer would first undo good features."""
        linear = self._layer(training if recipe.frozen else _sample(training, recipe.seed), held)
        if recipe.frozen:
            return Fitted(self.encoder, linear, [])
        own = copy.deepcopy(self.encoder)
        key = digest(
            own.identity, content_hash(training), content_hash(held), dataclasses.asdict(recipe)
        )
        batches = (Batch(own.tokenize(part.texts), part.shares) for part in (training, held))
        tuning = FineTuning(own, linear, recipe)
        return Fitted(
            own, tuning.run(next(batches), next(batches), self._workspace, key), tuning.losses
        )

    def _layer(self, training: Examples, held: Examples) -> Linear:
        vectors, held_vectors = self.vectors(training.texts), self.vectors(held.texts)
        layers = [
            best_fit(vectors, training.shares[:, classes], held_vectors, held.shares[:, classes])
            for classes in training.contrasts
        ]
        return stacked(layers)


def _sample(examples: Examples, seed: int) -> Examples:
    """At random, but with some of every class."""
    rows = np.random.default_rng(seed).permutation(len(examples))[:_MOST_TEXTS_FOR_A_START]
    return examples.take(np.union1d(rows, examples.shares.argmax(axis=0)))
