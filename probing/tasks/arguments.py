"""The model's own induction: how much the premises raise their conclusion's log-probability."""

import pandas as pd

from probing.analysis.correlations import rho_within
from probing.tasks.argument_task import ArgumentTask
from probing.tasks.findings import Figure, Findings
from probing.tasks.participant import Participant, Request
from probing.tasks.task import StudyOptions
from stimuli.generators.arguments import GENERATOR
from stimuli.tables import with_columns


class Reasoning(ArgumentTask):
    generator = GENERATOR
    title = "Arguments"
    description = (
        "A test of the model's reasoning. The score is the conclusion's log-probability after the "
        "premises, less that after as many premises about nothing in particular."
    )
    pll = "target-l2r"
    figures = [Figure("rho_uncorrected", "within, with the conclusion's own probability left in")]

    def score(
        self, stimuli: pd.DataFrame, participant: Participant, options: StudyOptions
    ) -> pd.DataFrame:
        neutral = stimuli["neutral_context"].tolist()
        requests = (
            request
            for at, cloze in enumerate(self.clozes(stimuli))
            for request in (
                Request(at, "score", cloze),
                Request(at, "neutral_logprob", cloze._replace(context=neutral[at])),
            )
        )
        scores = participant.scores(stimuli, requests, "--quick takes a third as long.")
        scores = with_columns(scores, {"logprob": scores["score"]})
        return scores.assign(score=scores["logprob"] - scores["neutral_logprob"])

    def analyse(self, scores: pd.DataFrame, seed: int) -> Findings:
        items = self.means(scores, score=scores["score"], uncorrected_score=scores["logprob"])
        found = self.findings(scores, items, seed)
        found.figures["rho_uncorrected"] = rho_within(self.pairs(items, "uncorrected_score"))
        found.figures |= self.by_frame(scores)
        return found
