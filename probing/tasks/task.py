"""What a task is."""

import pkgutil
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from probing.tasks import TASKS
from stimuli import Cloze, InputError
from stimuli.norms import ITEM, ITEM_COLUMNS


class Request(NamedTuple):
    """A cloze whose score goes into one cell of the scores. Several for one cell are averaged."""

    position: int
    column: str
    cloze: Cloze


@dataclass
class Findings:
    """`tables` has `scores` and `items`, and whatever else the run folder should keep."""

    tables: dict[str, pd.DataFrame]
    figures: dict[str, Any]
    notes: list[str] = field(default_factory=list)


@dataclass(frozen=True)
class Task:
    pll: str
    requests: Callable[[pd.DataFrame], Iterator[Request]]
    analyse: Callable[[pd.DataFrame, int], Findings]
    rescaled: bool = False  # whether scores and ratings go to 0..1 within categories, for `rho`
    advice: str = ""  # shown with the time estimate of a long run


def find_task(name: str) -> Task:
    if name not in TASKS:
        raise InputError(f"there is no task {name!r}. The tasks are {', '.join(TASKS)}.")
    return pkgutil.resolve_name(TASKS[name])


def item_means(scores: pd.DataFrame, **columns: pd.Series | np.ndarray) -> pd.DataFrame:
    """A row an item, in order of appearance, with the mean of each column of values given."""
    table = scores[ITEM_COLUMNS].assign(**columns)
    means = {name: "mean" if name in columns else "first" for name in table.columns.drop(ITEM)}
    return table.groupby(ITEM, sort=False, as_index=False).agg(means)
