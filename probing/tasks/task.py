"""What a task declares. Commands, run folders and the report know a task by nothing else."""

import pkgutil
from collections.abc import Sequence
from dataclasses import dataclass
from typing import ClassVar

import numpy as np
import pandas as pd

from probing.analysis.correlations import agreement, by_frame, compared
from probing.models.abilities import Ability, Chat, Clozes, Rule
from probing.models.model import Model
from probing.models.scorer import cloze_rule, under_rule
from probing.settings import Settings
from probing.tasks import controls, known_tasks
from probing.tasks.findings import Breakdown, DotChart, Figure, Findings
from probing.tasks.participant import Participant, Request
from stimuli import Cloze
from stimuli.design import Design, for_some_tasks
from stimuli.errors import unknown_name
from stimuli.generator import Generator
from stimuli.norms import Unit

AGREEMENT = [
    Figure("rho_within", "Spearman's, mean within categories", "ρ within categories", "ci_within"),
    Figure("rho", "Spearman's, over all items", "ρ over all items", "ci"),
]
PARTIAL = Figure("rho_partial", "within, given {covariates}", interval="ci_partial")
CEILING = [
    Figure("reliability", "of the ratings, split-half"),
    Figure("rho_ceiling", "the most that this reliability allows", "Ceiling"),
]


@dataclass(frozen=True, kw_only=True)
class StudyOptions(Design):
    """The keywords of `run` that are not the model's."""

    pll: str | None = for_some_tasks(None)
    bow_correction: bool = for_some_tasks(False)
    fine_tune: bool = for_some_tasks(False)
    encoder: str | None = for_some_tasks(None)
    covariates: str | Sequence[str] | None = None


class Task:
    """As it stands, it scores each stimulus' cloze and correlates their means with the ratings."""

    generator: Generator  # its name, its templates, and what a row is and is compared within
    title: ClassVar[str]
    description: ClassVar[str]  # in plain words
    citation: ClassVar[str] = ""
    needs: ClassVar[type[Ability]] = Clozes
    options: ClassVar[list[str]] = ["pll", "bow_correction"]  # beside its generator's
    pll: ClassVar[str | None] = None
    figures: ClassVar[list[Figure]] = []
    charts: ClassVar[list[DotChart]] = []
    breakdowns: ClassVar[list[Breakdown]] = []
    rescaled = False  # whether scores and ratings go to 0..1 within categories, for `rho`
    asks_every_category = False  # even where --categories shows only some

    @property
    def name(self) -> str:
        return self.generator.name

    @property
    def unit(self) -> Unit:
        return self.generator.unit

    @property
    def all_options(self) -> list[str]:
        return [*self.options, *self.generator.all_options]

    @property
    def all_figures(self) -> list[Figure]:
        return [*AGREEMENT, *self.figures, PARTIAL, *CEILING]

    def rule(self, options: StudyOptions, masks: bool) -> Rule:
        return cloze_rule(
            masks,
            Rule(
                options.pll or self.pll,
                options.separator,
                self.needs is Chat,
                options.bow_correction,
            ),
        )

    def settings(self, model: Model, options: StudyOptions, rule: Rule) -> Settings:
        of_model = model.settings(self.needs)
        return under_rule(of_model, rule) if issubclass(self.needs, Clozes) else of_model

    def clozes(self, stimuli: pd.DataFrame) -> list[Cloze]:
        """That of each stimulus' `score`."""
        parts = stimuli.reindex(columns=Cloze._fields, fill_value="")
        return [Cloze(*cloze) for cloze in parts.itertuples(index=False)]

    def score(
        self, stimuli: pd.DataFrame, participant: Participant, options: StudyOptions
    ) -> pd.DataFrame:
        clozes = enumerate(self.clozes(stimuli))
        return participant.scores(stimuli, (Request(at, "score", cloze) for at, cloze in clozes))

    def examples(self, stimuli: pd.DataFrame) -> list[str]:
        """What the report shows of the stimuli, with what is scored in square brackets."""
        if not all(cloze.target for cloze in self.clozes(stimuli[:1])):
            return [str(stimuli[self.generator.required[0]].iloc[0])]
        return [cloze.joined().marked() for cloze in self.clozes(stimuli[:1])]

    def analyse(self, scores: pd.DataFrame, seed: int) -> Findings:
        seen = controls.in_window(scores)
        findings = self.findings(scores, self.means(scores, score=seen), seed)
        findings.figures |= self.by_frame(scores.assign(score=seen))
        return findings

    def add_controls(self, findings: Findings, participant: Participant) -> None:
        """What else could explain the result."""
        controls.add_unknown_tokens(findings, self.unit)

    def add_tables(
        self, findings: Findings, participant: Participant, options: StudyOptions
    ) -> None:
        """What the run folder keeps beside the scores of the stimuli."""

    def means(self, scores: pd.DataFrame, **columns: pd.Series | np.ndarray) -> pd.DataFrame:
        """A row a unit, in order of appearance, with the mean of each column of values given."""
        table, keys = scores[self.unit.columns].assign(**columns), self.unit.keys
        means = {name: "mean" if name in columns else "first" for name in table.columns.drop(keys)}
        return table.groupby(keys, sort=False, as_index=False).agg(means)

    def findings(self, scores: pd.DataFrame, items: pd.DataFrame, seed: int) -> Findings:
        figures = agreement(self.unit.labelled(items, score="score"), self.rescaled, seed)
        return Findings({"scores": scores, "items": items}, figures)

    def pairs(self, items: pd.DataFrame, column: str = "score", **others: str) -> pd.DataFrame:
        return compared(self.unit.labelled(items, score=column, **others), self.rescaled)

    def by_frame(self, scores: pd.DataFrame) -> dict[str, object]:
        if "frame" not in scores or scores["frame"].nunique() < 2:
            return {}
        return {"by_frame": by_frame(self.unit.labelled(scores, score="score", frame="frame"))}


class ItemTask(Task):
    """A task on items in categories, for which word frequency is a control and a baseline."""

    @property
    def all_figures(self) -> list[Figure]:
        return [*super().all_figures, *controls.NGRAM_FIGURES]

    def score(
        self, stimuli: pd.DataFrame, participant: Participant, options: StudyOptions
    ) -> pd.DataFrame:
        scores, order = super().score(stimuli, participant, options), participant.facts.order
        return controls.with_window(scores, self.clozes(stimuli), order) if order else scores

    def add_controls(self, findings: Findings, participant: Participant) -> None:
        super().add_controls(findings, participant)
        if order := participant.facts.order:
            controls.add_ngram_reach(findings, self.clozes(findings.tables["scores"]), order)
        controls.add_item_measures(findings, participant)


def find_task(name: str) -> Task:
    if name not in (known := known_tasks()):
        raise unknown_name("task", name, known)
    return pkgutil.resolve_name(known[name][0])()
