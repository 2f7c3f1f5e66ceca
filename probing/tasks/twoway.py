"""Both directions: log P(category | item), and tau as log P(item | category) - log P(item)."""

import pandas as pd

from probing.analysis.correlations import SAME_WITHIN, agreement, by_frame, compared, rho_within
from probing.tasks import verification
from probing.tasks.task import Findings, Task, clozes_in, item_means
from stimuli.norms import ITEM, ITEM_COLUMNS
from stimuli.twoway import ROLES

_DIRECTIONS = ("verification", "tau")


def analyse(scores: pd.DataFrame, seed: int) -> Findings:
    in_role = {role: scores["score"].where(scores["role"] == role) for role in ROLES}
    prior = in_role["prior"].groupby([scores[name] for name in ITEM]).transform("mean")
    taus = in_role["generation"] - prior
    items = item_means(scores, verification_score=in_role["verification"], tau_score=taus)
    directions = pd.concat([_standardised(items, f"{name}_score") for name in _DIRECTIONS], axis=1)
    # A direction in which all of a category's items tie says nothing, and leaves it to the other.
    items.insert(len(ITEM_COLUMNS), "score", directions.sum(axis=1, min_count=1))
    figures = agreement(items, TASK.rescaled, seed)
    for name in _DIRECTIONS:
        figures[f"rho_{name}"] = rho_within(compared(items, TASK.rescaled, f"{name}_score"))
    figures |= by_frame(
        scores.assign(score=in_role["verification"].fillna(taus)).dropna(subset="score")
    )
    notes = []
    if len(alone := items.loc[items["score"].isna(), "category"].unique()):
        notes.append(
            f"The score compares a category's items, so there is none where they tie or there is "
            f"just one: {', '.join(alone)}. Their verification_score and tau_score stand."
        )
    return Findings({"scores": scores, "items": items}, figures, notes)


def _standardised(items: pd.DataFrame, column: str) -> pd.Series:
    groups = items.groupby("category")[column]
    spread = groups.transform("std")
    return (items[column] - groups.transform("mean")) / spread.where(spread > SAME_WITHIN)


TASK = Task(verification.score, analyse, pll="target-l2r", clozes=clozes_in)
