"""Typicality with no labels: a chat model's log-odds that a text belongs to a concept."""

import itertools
import math
import re
import warnings
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from probing.classifier.examples import concept_list, read_texts
from probing.models.abilities import Chat, Rule
from probing.models.kinds import ModelSource, open_model
from probing.models.model import Model, ModelOptions
from probing.settings import digest
from probing.tasks.participant import Participant, Request
from probing.tasks.rate import little_mass_note
from stimuli import Cloze, InputError
from stimuli.design import picked
from stimuli.tables import Source, with_columns

# Chosen by its agreement with labels, as docs/classifier.md tells. No rating had a part in that.
QUESTION = 'Does this belong in the category "{concept}"? Answer Yes or No.'
_WINDOW_BYTES = 6000  # about 1,000 words of English, and as many tokens in most other scripts
_WORD_END = re.compile(r"(\S{0,40}(?=\s))?")


@dataclass(frozen=True)
class Question:
    """It comes after the text, so that one reading of the text serves every concept."""

    wording: str = QUESTION
    answers: Sequence[str] = ("Yes", "No")

    def __post_init__(self) -> None:
        if "{concept}" not in self.wording:
            raise InputError("--question needs {concept}, where the concept's name goes")
        if len(self.answers) != 2 or self.answers[0].strip() == self.answers[1].strip():
            raise InputError("--answers are two different words: for yes, and then for no")

    def clozes(self, text: str, concept: str) -> list[Cloze]:
        asked = self.wording.replace("{concept}", concept)
        return [Cloze(f"{text}\n\n{asked}", answer) for answer in self.answers]


def rate_texts(
    source: Source,
    concept: str | Sequence[str],
    model: ModelSource,
    *,
    question: str = QUESTION,
    answers: Sequence[str] = Question.answers,
    columns: Mapping[str, str] | None = None,
    encoding: str | None = None,
    device: str | None = None,
    dtype: str = "float32",
    revision: str | None = None,
    server: str | None = None,
    cache: bool = True,
    trust_remote_code: bool = False,
) -> pd.DataFrame:
    """The table, with `asked_<concept>` for each concept, and `scale_mass`.

    Its `attrs` have the `signature`.

    Args:
        source: A file or a DataFrame with `text`.
        concept: The name of one or several, such as "Mystery novel".
        model: A chat model, as for `run`.
        question: What follows each text, with `{concept}` in it.
        answers: The words for yes and for no.
        columns, encoding, device, dtype, revision, server, cache, trust_remote_code: As for `run`.
    """
    options, asking = picked(ModelOptions, locals()), Question(question, answers)
    table = read_texts(source, ["text"], columns, encoding)
    found = asked(table, concept_list(concept), open_model(model, options), asking)
    scored = with_columns(table, found)
    scored.attrs |= found.attrs
    return scored


def asked(
    table: pd.DataFrame, concepts: list[str], model: Model, question: Question
) -> pd.DataFrame:
    """A long text gets the mean of its windows."""
    concepts = list(dict.fromkeys(concept.strip() for concept in concepts))
    if not (concepts and all(concepts)):
        raise InputError('name the concept, as in --concept "Mystery novel"')
    requests = (
        Request(position, f"asked_{concept}", cloze)
        for position, text in enumerate(table["text"])
        for concept in concepts
        for window in _windows(text)
        for cloze in question.clozes(window, concept)
    )
    scored = Participant(model, Chat, Rule(chat=True), "").logprobs(table, requests)
    logprobs = scored["logprob"].to_numpy().reshape(-1, 2)
    seen = scored["n_tokens"].to_numpy().reshape(-1, 2) > 0  # a server shows only likely answers
    prompts = scored[::2].assign(
        odds=np.where(seen.any(axis=1), logprobs[:, 0] - logprobs[:, 1], np.nan),
        mass=(np.exp(logprobs) * seen).sum(axis=1),
        n_unseen=(~seen).sum(axis=1),
    )
    found = prompts.groupby(["position", "column"])["odds"].mean(skipna=False).unstack()
    by_text = prompts.groupby("position")
    found = found[prompts["column"].unique()].assign(scale_mass=by_text["mass"].mean())
    if not seen.all():
        found["n_unseen"] = by_text["n_unseen"].sum()
    _note_doubts(found, question)
    wording = digest(question.wording, list(question.answers), concepts)[:10]
    found.attrs["signature"] = model.settings(Chat).but(stimuli=wording).signature
    return found


def _windows(text: str) -> list[str]:
    count = math.ceil(len(text.encode()) / _WINDOW_BYTES)
    even = (len(text) * place // count for place in range(1, count))
    cuts = [found.end() for at in even if (found := _WORD_END.match(text, at))]
    return [text[start:end].strip() for start, end in itertools.pairwise([0, *cuts, len(text)])]


def _note_doubts(found: pd.DataFrame, question: Question) -> None:
    if note := little_mass_note(found["scale_mass"].mean(), " and ".join(question.answers)):
        warnings.warn(note, stacklevel=4)
    if "n_unseen" in found:
        warnings.warn(
            f"For {(found['n_unseen'] > 0).sum():,} texts the server never showed an answer (see "
            "n_unseen). Their odds are then only a bound, or empty if it showed neither.",
            stacklevel=4,
        )
