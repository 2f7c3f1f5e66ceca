"""What a task is."""

import pkgutil
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from probing.scoring.engine import Rule
from probing.scoring.scorer import Scorer
from probing.tasks import TASKS
from stimuli import Cloze, InputError
from stimuli.errors import ClozeError, row_error
from stimuli.norms import ITEM, ITEM_COLUMNS
from stimuli.tables import with_columns


class Request(NamedTuple):
    """A cloze whose score goes into one cell of the scores. Several for one cell are averaged."""

    position: int
    column: str
    cloze: Cloze


class Asking(NamedTuple):
    """The model, and how it is to be asked."""

    scorer: Scorer
    rule: Rule
    seed: int

    def logprobs(
        self, stimuli: pd.DataFrame, requests: Iterable[Request], advice: str = ""
    ) -> pd.DataFrame:
        """A row a request, with its `position` and `column`. An error names the stimulus' row."""
        positions, columns, clozes = zip(*requests, strict=True)
        try:
            scored = self.scorer.score(clozes, **self.rule._asdict(), advice=advice)
        except ClozeError as error:
            raise row_error(
                stimuli, stimuli.index[positions[error.position]], error.cause
            ) from None
        return scored.assign(position=positions, column=columns)

    def scores(
        self, stimuli: pd.DataFrame, requests: Iterable[Request], advice: str = ""
    ) -> pd.DataFrame:
        """The stimuli with the columns requested, and the unknown tokens of `score`."""
        scored = self.logprobs(stimuli, requests, advice)
        means = scored.groupby(["column", "position"])["logprob"].mean()
        new = {column: means[column].to_numpy() for column in scored["column"].unique()}
        return with_columns(stimuli, new | {"n_unknown": n_unknown(scored)})


def n_unknown(scored: pd.DataFrame) -> np.ndarray:
    return scored[scored["column"] == "score"].groupby("position")["n_unknown"].max().to_numpy()


@dataclass
class Findings:
    """`tables` has `scores` and `items`, and whatever else the run folder should keep."""

    tables: dict[str, pd.DataFrame]
    figures: dict[str, Any]
    notes: list[str] = field(default_factory=list)


@dataclass(frozen=True)
class Task:
    score: Callable[[pd.DataFrame, Asking], pd.DataFrame]  # stimuli → scores
    analyse: Callable[[pd.DataFrame, int], Findings]  # scores and a seed → findings
    needs: str = "clozes"  # of a model: clozes, chat or encoder
    pll: str | None = None
    rescaled: bool = False  # whether scores and ratings go to 0..1 within categories, for `rho`
    # The cloze of each stimulus' `score`, in which an n-gram may or may not see the item.
    clozes: Callable[[pd.DataFrame], list[Cloze]] | None = None


def find_task(name: str) -> Task:
    if name not in TASKS:
        raise InputError(f"there is no task {name!r}. The tasks are {', '.join(TASKS)}.")
    return pkgutil.resolve_name(TASKS[name])


def clozes_in(table: pd.DataFrame, columns: Iterable[str] = Cloze._fields) -> list[Cloze]:
    return [Cloze(*parts) for parts in table[list(columns)].itertuples(index=False)]


def item_means(scores: pd.DataFrame, **columns: pd.Series | np.ndarray) -> pd.DataFrame:
    """A row an item, in order of appearance, with the mean of each column of values given."""
    table = scores[ITEM_COLUMNS].assign(**columns)
    means = {name: "mean" if name in columns else "first" for name in table.columns.drop(ITEM)}
    return table.groupby(ITEM, sort=False, as_index=False).agg(means)
