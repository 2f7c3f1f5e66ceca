"""Stimuli for taxonomic sentence verification: A robin is a [bird]."""

from collections.abc import Mapping
from typing import ClassVar

import pandas as pd

from stimuli.cloze import Cloze
from stimuli.design import Design
from stimuli.errors import refuse_first
from stimuli.generator import Generator
from stimuli.tables import with_columns
from stimuli.templates import Templates, fill_cloze


class Sentences(Generator):
    name = "tsv"
    required = ["context", "target"]
    optional = ["suffix", "frame"]
    options = ["separator"]
    template_keys: ClassVar[Mapping[str, object]] = {"sentences": list[str]}

    def generate(self, norms: pd.DataFrame, templates: Templates, design: Design) -> pd.DataFrame:
        return fill_sentences(norms, templates.need("sentences"), templates, design)

    def complete(self, stimuli: pd.DataFrame, design: Design) -> pd.DataFrame:
        if "suffix" not in stimuli:
            stimuli["suffix"] = ""
        refuse_first(stimuli, stimuli["target"] == "", "the target is empty")
        refuse_first(
            stimuli,
            stimuli.duplicated([*self.unit.keys, *Cloze._fields]),
            f"{self.unit.shown} has the same sentence in an earlier row",
        )
        return stimuli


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


GENERATOR = Sentences()
