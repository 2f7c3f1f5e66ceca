"""The Python face of `probe classifier train`."""

import dataclasses
import os
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from probing.classifier.classifier import FORMAT, check_unused, save_classifier
from probing.classifier.examples import (
    examples_of,
    read_texts,
)
from probing.classifier.fitter import Fitter, content_hash, open_encoder, workspace_for
from probing.classifier.labels import for_training
from probing.classifier.measures import beside_chance, quality, tau
from probing.classifier.recipe import Recipe
from probing.classifier.splits import hold_out
from probing.models.transformer.encoder import TransformerEncoder
from stimuli.design import picked
from stimuli.tables import Source


def train_classifier(
    source: Source,
    out: str | os.PathLike[str],
    *,
    concept: str | None = None,
    columns: Mapping[str, str] | None = None,
    encoding: str | None = None,
    device: str | None = None,
    model: str = Recipe.model,
    revision: str | None = None,
    frozen: bool = False,
    epochs: int = Recipe.epochs,
    learning_rate: float = Recipe.learning_rate,
    batch_size: int = Recipe.batch_size,
    max_tokens: int | None = Recipe.max_tokens,
    validation: float = Recipe.validation,
    seed: int = 0,
    trust_remote_code: bool = False,
) -> dict[str, Any]:
    """Train and save a classifier, and return its summary.

    Args:
        source: A file or a DataFrame, with `text` and either `label` or `share_<concept>`.
        out: A new folder, for the classifier.
        concept: One class to set against all the others together.
        columns: Your headings by our names, as in `{"text": "Blurb"}`.
        encoding: Your file's, if it is not Unicode.
        device: cpu, mps, cuda or cuda:N. By default, the best there is.
        model: Any encoder, by its hub name or folder.
        revision: A hub model's branch, tag or commit.
        frozen: Fit only the last layer, which is far quicker.
        epochs: At most.
        learning_rate: Adam's, at its peak.
        batch_size: Texts in a step.
        max_tokens: Longer texts are cut, and counted. By default they are read whole, in windows.
        validation: The share held out to stop on.
        seed: For the splits, the order of the texts and dropout.
        trust_remote_code: Whether code that comes with the model may run.
    """
    recipe, folder = picked(Recipe, locals()), Path(out).expanduser()
    check_unused(folder)
    table = read_texts(source, ["text"], columns, encoding)
    examples = examples_of(for_training(table), concept)
    training, held = map(examples.take, hold_out(examples, recipe.validation, recipe.seed))
    encoder = open_encoder(recipe, device)
    with workspace_for(encoder, examples, recipe) as workspace:
        fitter = Fitter(encoder, workspace)
        fitted = fitter.fit(training, held, recipe)
        logprobs = fitted.linear.logprobs(fitter.vectors(held.texts, fitted))
        summary = {
            "format": FORMAT,
            "priors": dict(zip(examples.concepts, training.priors.tolist(), strict=True)),
            "concept": concept,
            "max_tokens": encoder.max_tokens,
            "n_training": len(training),
            "n_validation": len(held),
            "n_cut": int(encoder.cuts(examples.texts).sum()),
            **quality(logprobs, held.shares, examples.concepts),
            **beside_chance(logprobs, tau(logprobs, training.priors), held.shares),
            "losses": fitted.losses,
            "recipe": dataclasses.asdict(recipe),
            "signature": recipe.settings(encoder.identity, content_hash(examples)).signature,
        }
        assert isinstance(fitted.encoder, TransformerEncoder)
        save_classifier(folder, fitted.encoder, fitted.linear, examples.texts, summary)
    return summary
