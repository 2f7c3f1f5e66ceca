"""Stimuli that ask in both directions: from item to category, and from category to item."""

import pandas as pd

from stimuli import verification
from stimuli.design import Design
from stimuli.errors import refuse_first
from stimuli.norms import ITEM
from stimuli.tables import with_columns
from stimuli.templates import Templates

# P(category | item), P(item | category) and P(item).
ROLES = ("verification", "generation", "prior")
REQUIRED = ("role", "frame", "context", "target")
OPTIONAL = ("suffix",)


def generate(norms: pd.DataFrame, templates: Templates, design: Design) -> pd.DataFrame:
    frames = [(role, frame) for role in ROLES for frame in templates.need("twoway", role)]
    roles, sentences = map(list, zip(*frames, strict=True))
    stimuli = verification.fill_sentences(norms, sentences, templates, design)
    return with_columns(stimuli, {"role": roles * len(norms)})


def complete(stimuli: pd.DataFrame, design: Design) -> pd.DataFrame:
    """Check a stimulus file, and add what it may leave out."""
    stimuli["role"] = stimuli["role"].str.lower()
    refuse_first(stimuli, ~stimuli["role"].isin(ROLES), f"the role is none of {', '.join(ROLES)}")
    refuse_first(
        stimuli,
        stimuli.groupby(ITEM)["role"].transform("nunique") < len(ROLES),
        f"{{item!r}} needs a row in each role: {', '.join(ROLES)}",
    )
    return verification.complete(stimuli, design)


def quick(stimuli: pd.DataFrame) -> pd.DataFrame:
    """Each item's first sentence in each role."""
    return stimuli.drop_duplicates([*ITEM, "role"])
