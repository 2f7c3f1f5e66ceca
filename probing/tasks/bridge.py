"""Classifier typicality for the items of a set of norms, learned from their categories alone."""

from typing import Any

import pandas as pd

from probing.analysis.correlations import agreement
from probing.tasks.task import Asking, Findings, Task, item_means
from stimuli.tables import with_columns


def score(stimuli: pd.DataFrame, asking: Asking) -> pd.DataFrame:
    engine: Any = asking.scorer.engine
    found = engine.out_of_fold(stimuli[["item", "word", "category", "text"]], asking.seed)
    return with_columns(stimuli, found)


def analyse(scores: pd.DataFrame, seed: int) -> Findings:
    items = item_means(scores, score=scores["score"])
    figures = agreement(items, TASK.rescaled, seed)
    figures |= {
        "log_loss": float(-scores["logprob"].mean()),
        "accuracy": float(scores["correct"].mean()),
    }
    return Findings({"scores": scores, "items": items}, figures)


TASK = Task(score, analyse, needs="encoder")
