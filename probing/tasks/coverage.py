"""Similarity-coverage, on the similarities that a model shows between a category's members."""

import numpy as np
import pandas as pd

from probing.analysis.coverage import similarities, strength
from probing.models.abilities import Rule, Unfit
from probing.models.model import Model
from probing.settings import Settings
from probing.tasks.argument_task import ArgumentTask
from probing.tasks.encoder import encoder_beside, encoder_setting
from probing.tasks.findings import Findings
from probing.tasks.participant import Participant, Request
from probing.tasks.task import StudyOptions
from stimuli.errors import listed
from stimuli.generators.coverage import FEWEST_MEMBERS, GENERATOR, phrase, probes
from stimuli.norms.arguments import names_in
from stimuli.tables import with_columns


class Coverage(ArgumentTask):
    generator = GENERATOR
    title = "Similarity-coverage"
    description = (
        "A test of the model's similarities, not of its reasoning. The model and an encoder say "
        "how alike each two members are, and Osherson's formula makes a strength of that: how "
        "near the premises are to the conclusion, and to the category's members."
    )
    pll = "target-l2r"
    options = [*ArgumentTask.options, "encoder"]

    def settings(self, model: Model, options: StudyOptions, rule: Rule) -> Settings:
        return super().settings(model, options, rule).but(encoder=encoder_setting(model, options))

    def examples(self, stimuli: pd.DataFrame) -> list[str]:
        return str(stimuli["frames"].iloc[0]).split(" | ")

    def score(
        self, stimuli: pd.DataFrame, participant: Participant, options: StudyOptions
    ) -> pd.DataFrame:
        if participant.facts.order:  # its scores would be the encoder's alone
            raise Unfit(f"{participant.model.name} is an n-gram, too short-sighted for coverage")
        scores, n_unknown = np.full(len(stimuli), np.nan), np.zeros(len(stimuli), int)
        for positions in _categories(stimuli):
            category = _Category(stimuli.iloc[positions])
            pairs = category.pairs(participant, options)
            scores[positions] = category.strengths(pairs)
            n_unknown[positions] = category.unknown_tokens(participant)
        return with_columns(stimuli, {"score": scores, "n_unknown": n_unknown})

    def add_tables(
        self, findings: Findings, participant: Participant, options: StudyOptions
    ) -> None:
        scores = findings.tables["scores"]
        tables = [
            _Category(scores.iloc[positions]).pairs(participant, options)
            for positions in _categories(scores)
        ]
        if tables:
            findings.tables["similarities"] = pd.concat(tables)
        if few := scores.loc[scores["score"].isna(), "category"].unique().tolist():
            findings.notes.append(
                f"Coverage needs {FEWEST_MEMBERS} members, so the arguments about {listed(few)} "
                "have no score. List more with --members."
            )
        super().add_tables(findings, participant, options)


def _categories(stimuli: pd.DataFrame) -> list[np.ndarray]:
    """The positions of each one that has members enough."""
    return [
        positions
        for positions in stimuli.groupby("category").indices.values()
        if len(set(names_in(stimuli["members"].iloc[positions[0]]))) >= FEWEST_MEMBERS
    ]


class _Category:
    """Its arguments, with each name as its place in the table of similarities."""

    def __init__(self, stimuli: pd.DataFrame) -> None:
        self.stimuli, self.first = stimuli, stimuli.iloc[0]
        lists = stimuli[["members", "premise_names", "conclusion_name", "beyond"]].map(names_in)
        self.names = list(dict.fromkeys(name for cell in lists.to_numpy().flat for name in cell))
        self.n_members = len(set(names_in(self.first["members"])))
        places = {name: place for place, name in enumerate(self.names)}
        self.arguments = [
            (
                [places[name] for name in premises],
                places[conclusion[0]] if conclusion else None,
                sorted({places[name] for name in (*members, *beyond)}),
            )
            for members, premises, conclusion, beyond in lists.to_numpy()
        ]

    def pairs(self, participant: Participant, options: StudyOptions) -> pd.DataFrame:
        """A row for each ordered pair of names that some argument needs."""
        wording = tuple(self.first[["category", "category_name", "frames", "phrase", "singular"]])
        needed = self._needed()
        asked = (wording, self.n_members, *self.names, needed.tobytes())
        key = (asked, participant.rule, options.encoder)
        return participant.model.once(key, lambda: self._asked(needed, participant, options))

    def strengths(self, pairs: pd.DataFrame) -> list[float]:
        table = pairs.pivot_table("similarity", "item", "other").loc[self.names, self.names]
        values = table.to_numpy()
        return [strength(values, *argument) for argument in self.arguments]

    def unknown_tokens(self, participant: Participant) -> list[int]:
        counts = participant.spell(self.names)["n_unknown"].to_numpy()
        return [
            counts[premises].sum() + (0 if conclusion is None else counts[conclusion])
            for premises, conclusion, _ in self.arguments
        ]

    def _needed(self) -> np.ndarray:
        needed = np.zeros((len(self.names),) * 2, bool)
        needed[: self.n_members] = True
        for premises, conclusion, members in self.arguments:
            compared = members if conclusion is None else [conclusion, *members]
            needed[np.ix_(premises, compared)] = True
        needed |= needed.T
        np.fill_diagonal(needed, False)
        return needed

    def _asked(
        self, needed: np.ndarray, participant: Participant, options: StudyOptions
    ) -> pd.DataFrame:
        names, first = np.array(self.names, object), self.first.to_dict()
        pairs = names[np.argwhere(needed)]
        requests = (
            Request(0, "score", cloze)
            for item, other in pairs
            for cloze in probes(first, item, other, options.separator)
        )
        scored = participant.logprobs(self.stimuli, requests)["logprob"].to_numpy()
        phrases = {name: phrase(first, name) for name in names}
        logprobs, cosines = np.full((2, *needed.shape), np.nan)
        logprobs[needed] = scored.reshape(len(pairs), -1).mean(axis=1)
        cosines[needed] = encoder_beside(participant.model, options).cosines(
            [(phrases[item], phrases[other]) for item, other in pairs]
        )
        values = {
            "logprob": logprobs,
            "cosine": cosines,
            "similarity": similarities(logprobs, cosines, self.n_members),
        }
        kept = needed | np.eye(len(names), dtype=bool)
        items, others = names[np.argwhere(kept)].T
        keys = {"category": first["category"], "item": items, "other": others}
        return pd.DataFrame(keys | {name: table[kept] for name, table in values.items()})
