"""Several tasks' scores for the same items, and what each adds to the others."""

from collections.abc import Mapping

import numpy as np
import pandas as pd

from stimuli.norms import Unit

_LEAST_ITEMS_A_TASK = 5


def side_by_side(tasks: Mapping[str, pd.DataFrame], unit: Unit) -> pd.DataFrame:
    """The items that every task scored, with a column for each task."""
    joined, *others = (
        items[[*unit.columns, "score"]].rename(columns={"score": task})
        for task, items in tasks.items()
    )
    for other in others:
        joined = joined.merge(other)
    return joined.dropna(subset=list(tasks))


def added_variance(joined: pd.DataFrame, tasks: list[str]) -> dict[str, float]:
    """R² of human typicality from all the tasks, and what is lost by leaving each one out.

    Everything is first ranked within its category, so differences between categories earn nothing.
    """
    rated = joined.dropna(subset="typicality")
    if len(rated) < _LEAST_ITEMS_A_TASK * len(tasks):
        return {}
    ranks = rated.groupby("group")[["typicality", *tasks]].rank(pct=True)
    ranks -= ranks.groupby(rated["group"]).transform("mean")
    human = ranks["typicality"].to_numpy()
    if not human.any():
        return {}

    def r_squared(columns: list[str]) -> float:
        inputs = ranks[columns].to_numpy()
        fitted = inputs @ np.linalg.lstsq(inputs, human)[0]
        return float(fitted @ fitted / (human @ human))

    together = r_squared(tasks)
    alone = {f"{task} alone": r_squared([task]) for task in tasks}
    adds = {
        f"{task} adds": together - r_squared([other for other in tasks if other != task])
        for task in tasks
    }
    return {**alone, "together": together, **adds}
