"""The best estimate: a fixed sum of a language model's scores and an encoder's."""

import pandas as pd

from probing.analysis.correlations import rho_within
from probing.models.abilities import Chat, Rule
from probing.models.model import Model
from probing.settings import Settings
from probing.tasks.controls import in_window
from probing.tasks.encoder import encoder_beside, encoder_setting
from probing.tasks.findings import Figure, Findings
from probing.tasks.participant import Participant
from probing.tasks.task import ItemTask, StudyOptions, Task
from stimuli.generators.estimate import ANSWERS, GENERATOR, NAMES, SENTENCES
from stimuli.tables import with_columns

# For nats and a cosine as they are. Scaling them within a list would tie an item to the others.
WEIGHTS = {"generation": 1, "contrast": -0.8, "verification": 0.3, "similarity": 4, "question": 0.5}


class Estimate(ItemTask):
    generator = GENERATOR
    title = "Best estimate"
    description = (
        "How much more readily does the model name the item as a good member than as a poor one? "
        "Verification, an encoder's cosine and a chat model's Yes against No are added to that."
    )
    citation = "This toolkit's own. Its frames and weights were chosen on four sets of norms."
    pll = "target-l2r"
    options = [*ItemTask.options, "encoder"]
    figures = [Figure(f"rho_{part}", f"within, by {part} alone") for part in WEIGHTS]

    def settings(self, model: Model, options: StudyOptions, rule: Rule) -> Settings:
        return super().settings(model, options, rule).but(encoder=encoder_setting(model, options))

    def examples(self, stimuli: pd.DataFrame) -> list[str]:
        firsts = stimuli[stimuli["role"].isin([*SENTENCES, "yes"])].drop_duplicates("role")
        return [cloze.joined().marked() for cloze in self.clozes(firsts)]

    def score(
        self, stimuli: pd.DataFrame, participant: Participant, options: StudyOptions
    ) -> pd.DataFrame:
        def rows(*roles: str) -> pd.DataFrame:
            return stimuli[stimuli["role"].isin(roles)]

        encoder, names = encoder_beside(participant.model, options), rows(NAMES)
        cosines = encoder.cosines(list(zip(names["context"], names["target"], strict=True)))
        parts = [
            super().score(rows(*SENTENCES), participant, options),
            with_columns(names, {"score": cosines, "n_unknown": 0}),
        ]
        if participant.facts.chats and len(answers := rows(*ANSWERS)):
            in_chat = participant._replace(ability=Chat, rule=Rule(chat=True))
            parts.append(Task.score(self, answers, in_chat, options))
        return pd.concat(parts).sort_index(kind="stable")

    def items(self, scores: pd.DataFrame) -> pd.DataFrame:
        """A row an item, with its score and each part of it."""
        seen = in_window(scores)
        items = self.means(
            scores,
            **{role: seen.where(scores["role"] == role) for role in (*GENERATOR.roles, *ANSWERS)},
        )
        items["question"] = items.pop("yes") - items.pop("no")
        parts = [part for part in WEIGHTS if part != "question" or items[part].notna().any()]
        items.insert(
            len(self.unit.columns), "score", sum(WEIGHTS[part] * items[part] for part in parts)
        )
        return items.rename(columns={part: f"{part}_score" for part in WEIGHTS})

    def analyse(self, scores: pd.DataFrame, seed: int) -> Findings:
        items = self.items(scores)
        found = self.findings(scores, items, seed)
        for part in WEIGHTS:
            found.figures[f"rho_{part}"] = rho_within(self.pairs(items, f"{part}_score"))
        if lacking := int(items["score"].isna().sum()):
            found.notes.append(f"{lacking:,} items lack a part, so they have no score.")
        return found
