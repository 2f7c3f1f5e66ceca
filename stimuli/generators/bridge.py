"""Texts about each item, from which a classifier learns the item's category."""

import pandas as pd

from stimuli.design import Design
from stimuli.errors import refuse_first, source_of
from stimuli.generator import Generator
from stimuli.norms import ITEM
from stimuli.tables import Source, read_table, with_columns
from stimuli.tables.cells import tidy_names
from stimuli.templates import Templates, fill_sentence


class Descriptions(Generator):
    name = "bridge"
    required = ["text"]
    optional = ["word", "anchor"]
    options = ["texts"]
    template_keys = {"frames": list[str]}

    def generate(self, norms: pd.DataFrame, templates: Templates, design: Design) -> pd.DataFrame:
        """`word` is the form that an item shares with its twins, as "foot" does with "feet".

        `anchor` is the text with the category's name in the item's place.
        """
        items, categories = zip(*templates.lexicon.items(norms), strict=True)
        if design.texts is None:
            frames = templates.need("frames")
            texts = {
                column: [[fill_sentence(frame, item=noun) for frame in frames] for noun in nouns]
                for column, nouns in (("text", items), ("anchor", [one.noun for one in categories]))
            }
        else:
            texts = {"text": _descriptions(norms, design.texts, design.encoding)}
        words = [
            item.form("plural" if "plural" in item.fields else "name").lower() for item in items
        ]
        # A column of the user's own must not pass for anchors.
        norms = with_columns(norms, {"anchor": ""}).drop(columns="anchor")
        stimuli = with_columns(norms, texts | {"word": words}).explode(list(texts))
        return stimuli.astype(dict.fromkeys(texts, str))

    def complete(self, stimuli: pd.DataFrame, design: Design) -> pd.DataFrame:
        stimuli = super().complete(stimuli, design)
        if "anchor" in stimuli:
            refuse_first(stimuli, stimuli["anchor"] == "", "the anchor is empty")
        words = stimuli.get("word", stimuli["item"])
        return stimuli.assign(word=words.where(words != "", stimuli["item"]).str.lower())


def _descriptions(norms: pd.DataFrame, source: Source, encoding: str | None) -> list[list[str]]:
    table = read_table(source, ["item", "text"], ["category"], encoding=encoding)
    refuse_first(table, table["text"] == "", "the text is empty")
    keys = [name for name in ITEM.keys if name in table]

    def names(rows: pd.DataFrame) -> list[tuple[str, ...]]:
        return list(zip(*(tidy_names(rows[name]).str.lower() for name in keys), strict=True))

    found: dict[tuple[str, ...], list[str]] = {}
    for name, text in zip(names(table), table["text"], strict=True):
        found.setdefault(name, []).append(text)
    lacking = pd.Series([name not in found for name in names(norms)])
    escaped = source_of(table).replace("{", "{{").replace("}", "}}")
    refuse_first(norms, lacking, f"{{item!r}} has no text in {escaped}")
    return [found[name] for name in names(norms)]


GENERATOR = Descriptions()
