"""Taxonomic sentence verification: log P(bird | A robin is a _ .)"""

from collections.abc import Iterator

import pandas as pd

from probing.analysis.correlations import agreement
from probing.tasks.task import Findings, Request, Task, item_means
from stimuli import Cloze


def requests(stimuli: pd.DataFrame) -> Iterator[Request]:
    for position, parts in enumerate(stimuli[list(Cloze._fields)].itertuples(index=False)):
        yield Request(position, "score", Cloze(*parts))


def analyse(scores: pd.DataFrame, seed: int) -> Findings:
    items = item_means(scores, score=scores["score"])
    return Findings({"scores": scores, "items": items}, agreement(items, TASK.rescaled, seed))


TASK = Task("target-l2r", requests, analyse)
