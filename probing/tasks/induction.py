"""Category-based induction: log P(All birds can dax. | Robins can dax.), less two confounds."""

import functools
from collections.abc import Iterator

import pandas as pd

from probing.analysis.confounds import adjust, pooled_r_squared, share_above
from probing.analysis.correlations import agreement, compared, rho_and_interval
from probing.tasks.task import Asking, Findings, Request, Task, clozes_in, item_means
from stimuli import Cloze
from stimuli.shuffling import split_orders
from stimuli.tables import with_columns


def requests(stimuli: pd.DataFrame) -> Iterator[Request]:
    arguments = stimuli[["premise", "conclusion", "control", "shuffled"]].itertuples(index=False)
    for position, (premise, conclusion, control, shuffled) in enumerate(arguments):
        yield Request(position, "score", Cloze(premise, conclusion))
        yield Request(position, "control_score", Cloze(premise, control))
        for order in split_orders(shuffled):
            yield Request(position, "shuffled_score", Cloze(order, conclusion))


def analyse(scores: pd.DataFrame, seed: int) -> Findings:
    adjusted, cells = adjust(scores)
    items = item_means(
        scores,
        score=adjusted,
        unadjusted_score=scores["score"],
        levels_score=adjust(scores, levels=True)[0],
    )
    figures = agreement(items, TASK.rescaled, seed)
    for variant in ("unadjusted", "levels"):
        pairs = compared(items, TASK.rescaled, f"{variant}_score")
        figures[f"rho_{variant}"], figures[f"ci_{variant}"] = rho_and_interval(pairs, seed)
    left_out = cells.loc[cells["left_out"] != "", "left_out"]
    figures |= {
        "r_squared": pooled_r_squared(scores),
        "ts_positive": share_above(scores, "control_score"),
        "pos_positive": share_above(scores, "shuffled_score"),
        "n_arguments": len(scores),
        "n_cells": len(cells),
        "n_cells_left_out": len(left_out),
    }
    reasons = "; ".join(f"{count} with {why}" for why, count in left_out.value_counts().items())
    if len(left_out) == len(cells):
        figures["why_undefined"] = f"no cell could be fitted ({reasons})"
    notes = [f"{len(left_out)} of {len(cells)} cells are left out ({reasons})."] if reasons else []
    scores = with_columns(scores, {"adjusted_score": adjusted})
    return Findings({"scores": scores, "items": items, "cells": cells}, figures, notes)


def score(stimuli: pd.DataFrame, asking: Asking) -> pd.DataFrame:
    return asking.scores(stimuli, requests(stimuli), "--quick takes a fifth as long.")


_ARGUMENTS = functools.partial(clozes_in, columns=("premise", "conclusion"))
TASK = Task(score, analyse, pll="original", rescaled=True, clozes=_ARGUMENTS)
