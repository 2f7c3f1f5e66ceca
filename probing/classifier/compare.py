"""The Python face of `probe classifier compare`: every measure against human ratings."""

import gc
import os
import warnings
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy.stats import zscore

from baselines.glove import read_glove
from probing.analysis.pearson import pearson_by_label
from probing.classifier.asking import Question, asked
from probing.classifier.examples import (
    find_concept,
    fingerprints,
    from_labels,
    read_texts,
    shares_of,
)
from probing.classifier.fitter import Fitter, content_hash, open_encoder, workspace_for
from probing.classifier.labels import SHARE, labelled, labels_of, share_columns
from probing.classifier.measures import exemplar, prototype, tau
from probing.classifier.recipe import ClassifierSettings, Recipe
from probing.classifier.representations import Representation, representations
from probing.classifier.splits import check_learnable, hold_out
from probing.folders import table_checksum
from probing.models.kinds import open_model
from probing.models.model import ModelOptions
from probing.models.transformer.encoder import Texts, TransformerEncoder
from probing.progress import say
from probing.settings import digest
from stimuli import InputError
from stimuli.errors import refuse_first, source_of
from stimuli.norms.codes import refuse_undeclared
from stimuli.norms.ratings import with_ratings
from stimuli.tables import Source, with_columns

ASKED, SUM = "chat model: asked", "sum of tau and asked"
_COSINES = {"prototype": prototype, "exemplar": exemplar}


@dataclass(frozen=True)
class Comparison:
    measures: pd.DataFrame  # a row a measure
    scores: pd.DataFrame  # the rated table, with a column a measure
    concept: str
    chosen: str  # the measure with the lowest validation loss
    settings: ClassifierSettings

    @property
    def signature(self) -> str:
        return self.settings.signature


def compare_classifiers(
    train: Source,
    rated: Source,
    concept: str,
    *,
    most_typical: str | None = None,
    missing: str | Sequence[str | float] | None = None,
    glove: str | os.PathLike[str] | None = None,
    ask: str | None = None,
    ask_about: str | None = None,
    dtype: str = "float32",
    server: str | None = None,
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
) -> Comparison:
    """Compare every measure with human ratings, none of which has a part in training.

    Args:
        train: As the `source` of `train_classifier`.
        rated: A file or a DataFrame with `text`, `rating` and, if you have it, `label`.
        concept: The one that the ratings are of.
        most_typical: "high" or "low": which end of the ratings is typical.
        missing: What stands for no rating, such as 99.
        glove: A file of word vectors, in GloVe's text format.
        ask: A chat model, to be asked as `rate_texts` asks. Its answer is one more measure, and
            so is the sum of that and the chosen classifier's tau, both standardised.
        ask_about: The concept as the question names it, such as "Mystery novel".
        dtype, server: For the chat model.
        columns, encoding, device, model, revision, frozen, epochs, learning_rate, batch_size,
        max_tokens, validation, seed, trust_remote_code: As for `train_classifier`.
    """
    recipe, columns = Recipe.asked(locals()), dict(columns or {})
    if not ask and (ask_about or server or dtype != "float32"):
        raise InputError("--ask-about, --dtype and --server are for the chat model: add --ask")
    table = read_texts(
        train,
        ["text", "label"],
        {name: columns[name] for name in columns.keys() - {"rating"}},
        encoding,
    )
    judged = read_texts(
        rated,
        ["text", "rating"],
        {name: columns[name] for name in columns.keys() - {"group", "genres"}},
        encoding,
    )
    judged = with_ratings(judged, most_typical, missing)
    refuse_undeclared(judged, judged["rating"], missing)
    typicality = judged["rating"].to_numpy() * (-1 if most_typical == "low" else 1)
    table = _without_rated(labelled(table), judged)
    binary = from_labels(table, concept)
    concept = binary.concepts[0]
    split = hold_out(binary, recipe.validation, recipe.seed)
    vectors = read_glove(glove, binary.texts) if glove else None
    scores, losses = dict(_without_text(judged, concept)), {}
    encoder = open_encoder(recipe, device)
    was_cut = _cuts(encoder, binary.texts, judged["text"].tolist())
    answers = None
    if ask:
        options = ModelOptions(
            device=device, dtype=dtype, server=server, trust_remote_code=trust_remote_code
        )
        answers = asked(judged, [ask_about or concept], open_model(ask, options), Question())
        gc.collect()  # a chat model that is spread over GPUs is not freed otherwise
    with workspace_for(encoder, binary, recipe) as workspace:
        chosen = list(representations(table, concept, Fitter(encoder, workspace), vectors, recipe))
        for representation in chosen:
            check_learnable(representation.examples.take(split[0]))
        for number, representation in enumerate(chosen, 1):
            say(f"[{number}/{len(chosen)}] {representation.name}")
            found, loss = _measured(
                representation, split, binary.shares[:, 0], concept, judged["text"].to_numpy(object)
            )
            scores |= {
                f"{representation.name}: {measure}": values for measure, values in found.items()
            }
            losses[f"{representation.name}: tau"] = loss
    best = min(losses, key=losses.__getitem__)
    if answers is not None:
        scores[ASKED] = answers.iloc[:, 0].to_numpy()
        scores[SUM] = zscore([scores[best], scores[ASKED]], axis=1, nan_policy="omit").sum(axis=0)
    is_member = _members(judged, concept)
    measures = pd.DataFrame(
        {
            "measure": name,
            "validation_loss": losses.get(name, np.nan),
            **pearson_by_label(values, typicality, is_member),
        }
        for name, values in scores.items()
    )
    settings = recipe.settings(
        encoder.identity, digest([content_hash(one.examples) for one in chosen])
    ).but(
        # GloVe is always fine-tuned too.
        batch_size=recipe.batch_size if vectors or not recipe.frozen else None,
        rated=table_checksum(judged.filter(regex=f"(?i)^(text|rating|label|{SHARE}.*)$"))[:10],
        most_typical=most_typical,
        glove=vectors and vectors.checksum[:10],
        asked=None if answers is None else f"({answers.attrs['signature']})",
    )
    scored = with_columns(judged, {"typicality": typicality, "was_cut": was_cut, **scores})
    return Comparison(measures, scored, concept, best, settings)


def _cuts(encoder: TransformerEncoder, training: Texts, rated: Texts) -> np.ndarray:
    was_cut = encoder.cuts(rated)
    if (n_cut := encoder.cuts(training).sum()) or was_cut.any():
        warnings.warn(
            f"{n_cut:,} training texts and {was_cut.sum():,} rated ones (see was_cut) are cut at "
            f"{encoder.max_tokens} tokens for the encoder.",
            stacklevel=3,
        )
    return was_cut


def _without_rated(table: pd.DataFrame, judged: pd.DataFrame) -> pd.DataFrame:
    overlap = np.isin(fingerprints(table["text"]), fingerprints(judged["text"]))
    if overlap.all():
        raise InputError(
            f"every text of {source_of(table)} is also rated. For one corpus, use `score --folds`."
        )
    if overlap.any():
        warnings.warn(
            f"{overlap.sum()} training texts are also rated, so they are not trained on.",
            stacklevel=3,
        )
    if unrated := judged["rating"].isna().sum():
        warnings.warn(f"{unrated} texts have no rating, and are in no correlation.", stacklevel=3)
    return table[~overlap]


def _members(judged: pd.DataFrame, concept: str) -> np.ndarray | None:
    if "label" not in judged:
        return None
    labels = labels_of(judged)
    refuse_first(judged, labels.sum(axis=1) == 0, "a rated text needs a label, unless none has one")
    return labels[find_concept(concept, labels.columns, judged)].to_numpy() > 0


def _without_text(judged: pd.DataFrame, concept: str) -> Iterator[tuple[str, np.ndarray]]:
    if (is_member := _members(judged, concept)) is not None:
        yield "label alone", is_member.astype(float)
    if concept.casefold() in map(str.casefold, share_columns(judged)):
        shares = shares_of(judged)
        yield "share of labels", shares[find_concept(concept, shares.columns, judged)].to_numpy()


def _measured(
    representation: Representation,
    split: tuple[np.ndarray, np.ndarray],
    is_member: np.ndarray,
    concept: str,
    texts: np.ndarray,
) -> tuple[dict[str, np.ndarray], float]:
    """Each measure of `texts`, and the validation loss on the question "is it in the concept?"."""
    training, held = map(representation.examples.take, split)
    learned = representation.learn(training, held)
    place = [name.casefold() for name in training.concepts].index(concept.casefold())
    logprobs = learned.logprobs(learned.vectors(held.texts))
    inside, outside = (
        logprobs[:, place],
        np.logaddexp.reduce(np.delete(logprobs, place, axis=1), axis=1),
    )
    loss = float(-np.where(is_member[split[1]], inside, outside).mean())
    vectors = learned.vectors(texts)
    found = {"tau": tau(learned.logprobs(vectors), training.priors)[:, place]}
    if representation.has_cosine:
        members = learned.vectors(training.texts[is_member[split[0]] > 0])
        found |= {name: cosine(vectors, members) for name, cosine in _COSINES.items()}
    return found, loss
