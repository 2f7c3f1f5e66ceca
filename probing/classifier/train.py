"""The Python face of `probe classifier train`."""

import dataclasses
import os
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from probing.classifier.classifier import FORMAT, check_unused, save_classifier
from probing.classifier.examples import Concepts, examples_of, read_texts
from probing.classifier.fitter import Fitter, content_hash, open_encoder, workspace_for
from probing.classifier.labels import for_training
from probing.classifier.measures import beside_chance, quality, tau
from probing.classifier.recipe import Recipe
from probing.classifier.splits import hold_out
from probing.models.transformer.encoder import TransformerEncoder
from stimuli.tables import Source


def train_classifier(
    source: Source,
    out: str | os.PathLike[str],
    *,
    concept: Concepts = None,
    columns: Mapping[str, str] | None = None,
    encoding: str | None = None,
    device: str | None = None,
    model: str = Recipe.model,
    revision: str | None = None,
    frozen: bool | None = None,
    epochs: int | None = None,
    learning_rate: float | None = None,
    batch_size: int | None = None,
    max_tokens: int | None = None,
    validation: float = Recipe.validation,
    seed: int = 0,
    trust_remote_code: bool = False,
) -> dict[str, Any]:
    """Train and save a classifier, and return its summary.

    Args:
        source: A file or a DataFrame, with `text` and either `label` or `share_<concept>`.
        out: A new folder, for the classifier.
        concept: One or several, each to be set against its own absence.
        columns: Your headings by our names, as in `{"text": "Blurb"}`.
        encoding: Your file's, if it is not Unicode.
        device: cpu, mps, cuda or cuda:N. By default, the best there is.
        model: Any encoder, by its hub name or folder.
        revision: A hub model's branch, tag or commit.
        frozen: Fit only the last layer. That is the default, unless you give one of the next
            three. False is the paper's recipe.
        epochs: At most. By default 2.
        learning_rate: Adam's, at its peak. By default 2e-5.
        batch_size: Texts in a step. By default 64.
        max_tokens: Longer texts are cut, and counted. By default they are read whole, in windows.
        validation: The share held out to stop on.
        seed: For the splits, the order of the texts and dropout.
        trust_remote_code: Whether code that comes with the model may run.
    """
    recipe, folder = Recipe.asked(locals()), Path(out).expanduser()
    check_unused(folder)
    table = read_texts(source, ["text"], columns, encoding)
    examples = examples_of(for_training(table), concept)
    training, held = map(examples.take, hold_out(examples, recipe.validation, recipe.seed))
    named = examples.concepts[::2] if concept or examples.n_contrasts > 1 else []
    encoder = open_encoder(recipe, device)
    with workspace_for(encoder, examples, recipe) as workspace:
        fitter = Fitter(encoder, workspace)
        fitted = fitter.fit(training, held, recipe)
        logprobs = fitted.linear.logprobs(fitter.vectors(held.texts, fitted))
        summary = {
            "format": FORMAT,
            "priors": dict(zip(examples.concepts, training.priors.tolist(), strict=True)),
            "concept": named if len(named) > 1 else next(iter(named), None),
            "max_tokens": encoder.max_tokens,
            "n_training": len(training),
            "n_validation": len(held),
            "n_cut": int(encoder.cuts(examples.texts).sum()),
            **quality(logprobs, held),
            **beside_chance(logprobs, tau(logprobs, training.priors), held),
            "losses": fitted.losses,
            "recipe": dataclasses.asdict(recipe),
            "signature": recipe.settings(encoder.identity, content_hash(examples)).signature,
        }
        assert isinstance(fitted.encoder, TransformerEncoder)
        save_classifier(folder, fitted.encoder, fitted.linear, examples.texts, summary)
    return summary
