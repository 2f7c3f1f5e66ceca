"""Stimuli for the best estimate: sentences, a question with its two answers, and two names."""

import dataclasses

import pandas as pd

from stimuli.cloze import Cloze
from stimuli.design import Design
from stimuli.errors import refuse_first
from stimuli.generators.twoway import SentencesInRoles
from stimuli.nouns import Noun
from stimuli.tables import with_columns
from stimuli.templates import Templates, fill_cloze, fill_sentence

SENTENCES, ANSWERS, NAMES = ("generation", "contrast", "verification"), ("yes", "no"), "similarity"


class Probes(SentencesInRoles):
    name = "estimate"
    roles = (*SENTENCES, NAMES)
    optional_roles = ANSWERS
    template_keys = dict.fromkeys(SENTENCES, list[str]) | dict.fromkeys(("question", *ANSWERS), str)

    @property
    def has_sentences(self) -> bool:
        return False

    def generate(self, norms: pd.DataFrame, templates: Templates, design: Design) -> pd.DataFrame:
        lexicon = dataclasses.replace(templates.lexicon, reads_items_alone=True)
        rows = [
            (role, frame, *cloze)
            for item, category in lexicon.items(norms)
            for role, frame, cloze in _probes(templates, design, item=item, category=category.noun)
        ]
        columns = dict(zip(self.columns, map(list, zip(*rows, strict=True)), strict=True))
        return with_columns(norms.loc[norms.index.repeat(len(rows) // len(norms))], columns)

    def complete(self, stimuli: pd.DataFrame, design: Design) -> pd.DataFrame:
        stimuli = super().complete(stimuli, design)
        counts = stimuli.groupby(self.unit.keys)["role"].transform("nunique")
        refuse_first(
            stimuli,
            (counts != counts.max()) | (counts == len(self.roles) + 1),
            "{item!r} needs rows in the roles yes and no, unless no item has either",
        )
        return stimuli


def _probes(templates: Templates, design: Design, **nouns: Noun) -> list[tuple[str, str, Cloze]]:
    found = [
        (role, frame, fill_cloze(frame, design.separator, **nouns))
        for role in SENTENCES
        for frame in templates.need(role)
    ]
    names = Cloze(nouns["category"].form("name"), nouns["item"].form("name"))
    found.append((NAMES, "{category} [{item}]", names))
    if question := templates.section.get("question"):
        asked = fill_sentence(question, **nouns)
        found += [(role, question, Cloze(asked, templates.need(role))) for role in ANSWERS]
    return found


GENERATOR = Probes()
