"""Taxonomic sentence verification: log P(bird | A robin is a _ .)"""

import pandas as pd

from probing.analysis.correlations import agreement, by_frame
from probing.tasks.task import Asking, Findings, Request, Task, clozes_in, item_means


def score(stimuli: pd.DataFrame, asking: Asking) -> pd.DataFrame:
    requests = (Request(place, "score", cloze) for place, cloze in enumerate(clozes_in(stimuli)))
    return asking.scores(stimuli, requests)


def analyse(scores: pd.DataFrame, seed: int) -> Findings:
    items = item_means(scores, score=scores["score"])
    figures = agreement(items, TASK.rescaled, seed) | by_frame(scores)
    return Findings({"scores": scores, "items": items}, figures)


TASK = Task(score, analyse, pll="target-l2r", clozes=clozes_in)
