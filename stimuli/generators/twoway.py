"""Stimuli that ask in both directions: from item to category, and from category to item."""

import pandas as pd

from stimuli.design import Design
from stimuli.errors import refuse_first
from stimuli.generators.tsv import Sentences, fill_sentences
from stimuli.tables import with_columns
from stimuli.templates import Templates

# P(category | item), P(item | category) and P(item).
ROLES = ("verification", "generation", "prior")


class SentencesInRoles(Sentences):
    name = "twoway"
    required = ["role", "frame", "context", "target"]
    optional = ["suffix"]
    template_keys = dict.fromkeys(ROLES, list[str])

    def generate(self, norms: pd.DataFrame, templates: Templates, design: Design) -> pd.DataFrame:
        frames = [(role, frame) for role in ROLES for frame in templates.need(role)]
        roles, sentences = map(list, zip(*frames, strict=True))
        stimuli = fill_sentences(norms, sentences, templates, design)
        return with_columns(stimuli, {"role": roles * len(norms)})

    def complete(self, stimuli: pd.DataFrame, design: Design) -> pd.DataFrame:
        stimuli["role"], listed = stimuli["role"].str.lower(), ", ".join(ROLES)
        refuse_first(stimuli, ~stimuli["role"].isin(ROLES), f"the role is none of {listed}")
        n_roles = stimuli.groupby(self.unit.keys)["role"].transform("nunique")
        refuse_first(
            stimuli, n_roles < len(ROLES), f"{{item!r}} needs a row in each role: {listed}"
        )
        return super().complete(stimuli, design)

    def quick(self, stimuli: pd.DataFrame) -> pd.DataFrame:
        return stimuli.drop_duplicates([*self.unit.keys, "role"])


GENERATOR = SentencesInRoles()
