"""What the tasks on arguments share: their cells, and Osherson's eleven phenomena."""

import numpy as np
import pandas as pd

from probing.analysis.correlations import number
from probing.tasks.findings import OWN, Breakdown, Figure, Findings
from probing.tasks.participant import Participant
from probing.tasks.task import StudyOptions, Task
from stimuli.argument_generator import ArgumentGenerator
from stimuli.norms.arguments import name_key
from stimuli.norms.phenomena import SIDES, gpt4_shares, read_pairs, side_of
from stimuli.norms.reading import DEFAULT_ARGUMENTS
from stimuli.stimulus_set import norms_and_templates

_TIED_WITHIN = 1e-4  # what the order of a batch can move a score by
_MEANINGS = {"rho_within": "Spearman's, mean within cells", "rho": "Spearman's, over all arguments"}


class ArgumentTask(Task):
    generator: ArgumentGenerator
    citation = (
        "Osherson, D. N., Smith, E. E., Wilkie, O., López, A., & Shafir, E. (1990). "
        "Category-based induction. Psychological Review, 97, 185–200."
    )
    breakdowns = [
        Breakdown(
            "phenomena",
            "The eleven phenomena",
            "How often the argument that Osherson's theory calls stronger is preferred, in Han et "
            "al.'s pairs. For people it is the share of their choices. For models it is the share "
            "of pairs, and a tie counts half. GPT-4's are from Han et al.'s sign tests. People do "
            "not always follow the theory, so compare a model with them.",
            "phenomenon",
            "Share that follows the theory",
            0.5,
        )
    ]

    @property
    def all_figures(self) -> list[Figure]:
        return [
            figure._replace(meaning=_MEANINGS.get(figure.key, figure.meaning))
            for figure in super().all_figures
        ]

    def add_tables(
        self, findings: Findings, participant: Participant, options: StudyOptions
    ) -> None:
        if options.stimuli is not None:
            return
        norms, templates = norms_and_templates(self.generator, options)
        is_hans = norms.is_whole and norms.built_in and norms.built_in.name == DEFAULT_ARGUMENTS
        if not (is_hans and templates.lexicon.is_english):
            return
        shown = findings.tables["items"]["category"].map(name_key)
        pairs, gpt4 = (
            table[table["category"].map(name_key).isin(shown)]
            for table in (read_pairs(), gpt4_shares())
        )
        stimuli = self.generator.for_pairs(pairs, norms.table, templates, options)
        stimuli = self.generator.quick(stimuli) if options.quick else stimuli
        pairs = findings.tables["pairs"] = self._compared(
            pairs, self.score(stimuli, participant, options)
        )
        shares = {
            "people": pairs.groupby("phenomenon", sort=False)["people"].mean(),
            "GPT-4": gpt4.groupby("phenomenon")["share"].mean(),
            OWN: pairs.groupby("phenomenon")["follows_theory"].mean(),
        }
        findings.figures["phenomena"] = {
            who: {name: number(share[name]) for name in shares["people"].index}
            for who, share in shares.items()
        }

    def _compared(self, pairs: pd.DataFrame, scores: pd.DataFrame) -> pd.DataFrame:
        means = self.means(scores, score=scores["score"])
        stronger, weaker = (
            side_of(pairs, side).merge(means, how="left")["score"].to_numpy() for side in SIDES
        )
        lead = np.where(abs(stronger - weaker) < _TIED_WITHIN, 0, stronger - weaker)
        return pairs.assign(
            stronger_score=stronger, weaker_score=weaker, follows_theory=(1 + np.sign(lead)) / 2
        )
