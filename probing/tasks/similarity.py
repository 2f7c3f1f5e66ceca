"""The cosine of an item's vector with its category's name, and with the other members."""

import numpy as np
import pandas as pd

from probing.analysis.correlations import rho_within
from probing.models.abilities import Embeddings
from probing.tasks.findings import Figure, Findings
from probing.tasks.participant import Participant
from probing.tasks.task import ItemTask, StudyOptions
from stimuli.generators.similarity import GENERATOR
from stimuli.tables import with_columns


class Similarity(ItemTask):
    generator = GENERATOR
    title = "Similarity"
    description = (
        "How near is the item's vector to that of its category's name? The score is their cosine. "
        "Beside it is the item's mean cosine with the other members, its family resemblance."
    )
    needs = Embeddings
    options = []
    figures = [
        Figure("rho_members", "within, by cosine with the other members", "With the members")
    ]

    def examples(self, stimuli: pd.DataFrame) -> list[str]:
        return ["{item_text} ↔ {category_text}".format_map(stimuli.iloc[0])]

    def score(
        self, stimuli: pd.DataFrame, participant: Participant, options: StudyOptions
    ) -> pd.DataFrame:
        texts = [*stimuli["item_text"], *stimuli["category_text"]]
        items, names = np.split(participant.model.engine(Embeddings).directions(texts), 2)
        members = pd.DataFrame(items).groupby(stimuli["category"].to_numpy())
        others = members.transform("sum").to_numpy() - items
        n_others = members[0].transform("count").to_numpy() - 1
        new = {
            "score": (items * names).sum(axis=1),
            "members_score": (items * others).sum(axis=1)
            / np.where(n_others > 0, n_others, np.nan),
            "n_unknown": participant.spell(texts)["n_unknown"]
            .to_numpy()
            .reshape(2, -1)
            .sum(axis=0),
        }
        return with_columns(stimuli, new)

    def analyse(self, scores: pd.DataFrame, seed: int) -> Findings:
        items = self.means(scores, score=scores["score"], members_score=scores["members_score"])
        found = self.findings(scores, items, seed)
        found.figures["rho_members"] = rho_within(self.pairs(items, "members_score"))
        if lacking := int(items["score"].isna().sum()):
            found.notes.append(f"{lacking:,} items have no score, since a word has no vector.")
        return found
