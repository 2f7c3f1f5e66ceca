"""Category-based induction: log P(All birds can dax. | Robins can dax.), less two confounds."""

from collections.abc import Iterator

import pandas as pd

from probing.analysis.confounds import adjust, pooled_r_squared, share_above
from probing.analysis.correlations import rho_and_interval
from probing.tasks.controls import add_nonce_words
from probing.tasks.findings import DotChart, Figure, Findings, Panel
from probing.tasks.participant import Participant, Request
from probing.tasks.task import ItemTask, StudyOptions
from probing.tasks.tsv import MISRA
from stimuli import Cloze
from stimuli.generators.cbi import GENERATOR
from stimuli.shuffling import split_orders
from stimuli.tables import with_columns

_SHARES = {"ts_positive": "above its control", "pos_positive": "above its shuffles"}
_RHOS = {"rho": "adjusted", "rho_unadjusted": "unadjusted", "rho_levels": "adjusted on levels"}


class Induction(ItemTask):
    generator = GENERATOR
    title = "Category-based induction"
    description = (
        "Does a made-up fact about an item carry over to its whole category? The score is the "
        "conclusion's log-probability, less what any conclusion or any word order would gain."
    )
    citation = MISRA
    pll = "original"
    rescaled = True
    figures = [
        Figure("rho_unadjusted", "with the confounds left in", "Unadjusted", "ci_unadjusted"),
        Figure("rho_levels", "with the other form of the order confound", "On levels", "ci_levels"),
        Figure("r_squared", "of the confounds, in one fit"),
        Figure("ts_positive", "share scored above their control"),
        Figure("pos_positive", "share scored above their shuffles"),
    ]
    charts = [
        DotChart(
            "confounds",
            "The two confounds",
            "Left: how often a conclusion scores above one about an unrelated category, and above "
            "itself after a shuffled premise. Right: how much ρ depends on adjusting for the two.",
            [Panel("Share of arguments", _SHARES, 0.5, (0, 1)), Panel("ρ over all items", _RHOS)],
        )
    ]

    def clozes(self, stimuli: pd.DataFrame) -> list[Cloze]:
        return list(map(Cloze, stimuli["premise"], stimuli["conclusion"]))

    def score(
        self, stimuli: pd.DataFrame, participant: Participant, options: StudyOptions
    ) -> pd.DataFrame:
        return participant.scores(stimuli, requests(stimuli), "--quick takes a fifth as long.")

    def analyse(self, scores: pd.DataFrame, seed: int) -> Findings:
        adjusted, cells = adjust(scores)
        on_levels = adjust(scores, levels=True)[0]
        items = self.means(
            scores, score=adjusted, unadjusted_score=scores["score"], levels_score=on_levels
        )
        found = self.findings(with_columns(scores, {"adjusted_score": adjusted}), items, seed)
        found.tables["cells"], figures = cells, found.figures
        for variant in ("unadjusted", "levels"):
            pairs = self.pairs(items, f"{variant}_score")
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
        if reasons:
            found.notes.append(f"{len(left_out)} of {len(cells)} cells are left out ({reasons}).")
        return found

    def add_controls(self, findings: Findings, participant: Participant) -> None:
        super().add_controls(findings, participant)
        add_nonce_words(findings, participant)


def requests(stimuli: pd.DataFrame) -> Iterator[Request]:
    arguments = stimuli[["premise", "conclusion", "control", "shuffled"]].itertuples(index=False)
    for position, (premise, conclusion, control, shuffled) in enumerate(arguments):
        yield Request(position, "score", Cloze(premise, conclusion))
        yield Request(position, "control_score", Cloze(premise, control))
        for order in split_orders(shuffled):
            yield Request(position, "shuffled_score", Cloze(order, conclusion))
