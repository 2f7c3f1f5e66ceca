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
    roles: tuple[str, ...] = ROLES
    optional_roles: tuple[str, ...] = ()
    template_keys = dict.fromkeys(ROLES, list[str])

    def generate(self, norms: pd.DataFrame, templates: Templates, design: Design) -> pd.DataFrame:
        frames = [(role, frame) for role in ROLES for frame in templates.need(role)]
        roles, sentences = map(list, zip(*frames, strict=True))
        stimuli = fill_sentences(norms, sentences, templates, design)
        return with_columns(stimuli, {"role": roles * len(norms)})

    def complete(self, stimuli: pd.DataFrame, design: Design) -> pd.DataFrame:
        roles, known = stimuli["role"].str.lower(), [*self.roles, *self.optional_roles]
        refuse_first(stimuli, ~roles.isin(known), f"the role is none of {', '.join(known)}")
        needed = stimuli.assign(role=roles.where(roles.isin(self.roles)))
        refuse_first(
            stimuli,
            needed.groupby(self.unit.keys)["role"].transform("nunique") < len(self.roles),
            f"{{item!r}} needs a row in each role: {', '.join(self.roles)}",
        )
        stimuli["role"] = roles
        return super().complete(stimuli, design)

    def quick(self, stimuli: pd.DataFrame) -> pd.DataFrame:
        return stimuli.drop_duplicates([*self.unit.keys, "role"])


GENERATOR = SentencesInRoles()
