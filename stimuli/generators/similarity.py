"""The two texts whose vectors are compared: an item's, and its category's."""

import pandas as pd

from stimuli.design import Design
from stimuli.errors import refuse_first
from stimuli.generator import Generator
from stimuli.tables import with_columns
from stimuli.templates import Templates, fill_phrase


class Names(Generator):
    name = "similarity"
    required = ["item_text", "category_text"]
    template_keys = {"item": str, "category": str}

    def generate(self, norms: pd.DataFrame, templates: Templates, design: Design) -> pd.DataFrame:
        nouns = [{"item": item, "category": of.noun} for item, of in templates.lexicon.items(norms)]
        texts = {
            f"{key}_text": [fill_phrase(templates.need(key), **both) for both in nouns]
            for key in self.template_keys
        }
        return with_columns(norms, texts)

    def complete(self, stimuli: pd.DataFrame, design: Design) -> pd.DataFrame:
        refuse_first(stimuli, stimuli.duplicated(self.unit.keys), "{item!r} has an earlier row")
        return super().complete(stimuli, design)


GENERATOR = Names()
