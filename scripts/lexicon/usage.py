"""What corpora and a medical lexicon say of a noun's plural."""

import csv
import gzip
import importlib.metadata
from typing import NamedTuple

from wordfreq import word_frequency
from wordnet import WordNet

from stimuli.english.suffixes import regular_plural

_ENOUGH = 3e-7  # a rarer singular's plural may be missing from the counts by chance


class Usage(NamedTuple):
    plural: str
    share: float | None  # of the plural among the word's uses
    only: str | None  # "count" or "mass", where SPECIALIST allows the word no other use


def specialist_plurals() -> dict[str, list[str]]:
    """LemmInflect's table of the SPECIALIST Lexicon, where a mass noun is its own plural."""
    package = importlib.metadata.distribution("lemminflect")
    path = str(package.locate_file("lemminflect/resources/infl_lu.csv.gz"))
    with gzip.open(path, "rt", encoding="utf-8") as file:
        return {row[0]: row[2].split("/") for row in csv.reader(file) if row[1] == "noun"}


def usage_of(word: str, wordnet: WordNet, specialist: dict[str, list[str]]) -> Usage:
    listed = specialist.get(word, [])
    plural = _commonest_plural(word, [*listed, *wordnet.irregular_plurals.get(word, [])], wordnet)
    singulars, plurals = word_frequency(word, "en"), word_frequency(plural, "en")
    uses = singulars + plurals
    share = plurals / uses if uses >= _ENOUGH and plural != word else None
    only = "mass" if listed == [word] else "count" if listed and word not in listed else None
    return Usage(plural, share, only)


def _commonest_plural(word: str, listed: list[str], wordnet: WordNet) -> str:
    """A form that is a noun in its own right, as "opera" is, is frequent for other reasons."""
    regular = regular_plural(word)
    others = [form for form in listed if form != word and form not in wordnet.nouns]
    fitting = [form for form in others if form.isalpha() and form[0] == word[0]]
    return max([regular, *fitting], key=lambda form: word_frequency(form, "en"))
