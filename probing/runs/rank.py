"""The Python face of `probe rank`."""

import datetime
import warnings
from collections.abc import Iterable

import pandas as pd

from probing.models.abilities import Clozes
from probing.models.cache import remembered
from probing.models.checkpoint import find_checkpoint
from probing.models.kinds import ModelSource, open_model
from probing.models.model import ModelOptions
from probing.settings import digest
from probing.tasks.encoder import ENCODER
from probing.tasks.estimate import Estimate
from probing.tasks.participant import Participant
from probing.tasks.task import StudyOptions
from stimuli import InputError
from stimuli.design import picked
from stimuli.errors import listed
from stimuli.nouns import guessed_items
from stimuli.stimulus_set import stimulus_set

MODEL = "HuggingFaceTB/SmolLM2-135M"


def rank(
    category: str,
    items: Iterable[str],
    *,
    model: ModelSource | None = None,
    encoder: str | None = None,
    device: str | None = None,
    dtype: str = "float32",
    cache: bool = True,
    trust_remote_code: bool = False,
    server: str | None = None,
    start_token: str | None = None,
    revision: str | None = None,
) -> pd.DataFrame:
    """The items with their `score` in the task estimate and its parts, most typical first.

    An item's score does not depend on the others.

    Args:
        category: Such as "bird".
        items: Such as `["robin", "penguin"]`.
        model: A language model, as for `run`. By default SmolLM2-135M; larger ones do better.
        encoder: For the cosine of item and category. By default all-MiniLM-L12-v2.
        device, dtype, cache, trust_remote_code, server, start_token, revision: As for `run`.
    """
    model_options, task = picked(ModelOptions, locals()), Estimate()
    norms = pd.DataFrame({"item": _distinct(items), "category": category})
    norms.attrs["source"] = "the items"
    options = StudyOptions(norms=norms, encoder=encoder or _as_of_today(ENCODER, cache))
    stimuli = stimulus_set(task.generator, options)
    if model is None:
        model = MODEL if server or revision else _as_of_today(MODEL, cache)
    opened = open_model(model, model_options)
    rule = task.rule(options, opened.facts(Clozes).masks)
    scores = task.score(stimuli.table, Participant(opened, Clozes, rule, stimuli.language), options)
    if len(unknown := scores.loc[scores["n_unknown"] > 0, "item"].unique()):
        warnings.warn(f"The model cannot spell {listed(unknown.tolist())}.", stacklevel=2)
    if guessed := guessed_items(stimuli.table):
        said = (
            stimuli.table.query("role == 'verification'").drop_duplicates("item").set_index("item")
        )
        sentences = [cloze.joined().text for cloze in task.clozes(said.loc[guessed])]
        warnings.warn(f"These word forms are guesses: {listed(sentences)}", stacklevel=2)
    ranked = task.items(scores).drop(columns=["category", "rating", "typicality"])
    return ranked.sort_values("score", ascending=False, ignore_index=True).dropna(axis=1, how="all")


def _distinct(items: Iterable[str]) -> list[str]:
    names = [items] if isinstance(items, str) else list(items)
    if not names:
        raise InputError("there are no items to rank. Give some, as in: probe rank bird robin emu")
    return list({" ".join(str(name).lower().split()): name for name in reversed(names)}.values())[
        ::-1
    ]


def _as_of_today(name: str, cache: bool) -> str:
    """Asking the hub for a default model's revision would take most of a repeat's time."""
    if not cache:
        return name
    key = digest(name, datetime.date.today().isoformat())
    commit = remembered(key, lambda: find_checkpoint(name, None).commit)
    return f"{name}@{commit}" if commit else name
