"""Stimuli for taxonomic sentence verification: A robin is a [bird]."""

import pandas as pd

from stimuli.cloze import Cloze
from stimuli.design import Design
from stimuli.errors import refuse_first
from stimuli.norms import ITEM
from stimuli.tables import with_columns
from stimuli.templates import Templates, fill_cloze

REQUIRED = ("context", "target")
OPTIONAL = ("suffix", "frame")


def generate(norms: pd.DataFrame, templates: Templates, design: Design) -> pd.DataFrame:
    sentences = templates.need("tsv", "sentences")
    return fill_sentences(norms, sentences, templates, design)


def fill_sentences(
    norms: pd.DataFrame, sentences: list[str], templates: Templates, design: Design
) -> pd.DataFrame:
    clozes = [
        fill_cloze(sentence, design.separator, item=item, category=category.noun)
        for item, category in templates.lexicon.items(norms)
        for sentence in sentences
    ]
    columns = dict(zip(Cloze._fields, map(list, zip(*clozes, strict=True)), strict=True))
    if len(sentences) > 1:
        columns["frame"] = sentences * len(norms)
    return with_columns(norms.loc[norms.index.repeat(len(sentences))], columns)


def complete(stimuli: pd.DataFrame, _design: Design) -> pd.DataFrame:
    """Check a stimulus file, and add what it may leave out."""
    if "suffix" not in stimuli:
        stimuli["suffix"] = ""
    refuse_first(stimuli, stimuli["target"] == "", "the target is empty")
    refuse_first(
        stimuli,
        stimuli.duplicated([*ITEM, *Cloze._fields]),
        "{item!r} has the same sentence in an earlier row",
    )
    return stimuli


def quick(stimuli: pd.DataFrame) -> pd.DataFrame:
    """Each item's first sentence."""
    return stimuli.drop_duplicates(ITEM)
