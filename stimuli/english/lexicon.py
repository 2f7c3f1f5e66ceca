"""Looking words up in lexicon.tsv, which scripts/lexicon/build.py makes."""

import functools
from collections.abc import Sequence
from typing import NamedTuple

from stimuli.english.suffixes import possible_singulars
from stimuli.english.words import key_of, tails
from stimuli.norms.catalogue import DATA

LEXICON = DATA / "lexicon.tsv"
NOT_NOUNS = ("adjective", "verb")  # as fields


class Sense(NamedTuple):
    field: str
    noun_type: str
    spelling: str = ""  # where it has capitals, with "the" if the name takes it


class Entry(NamedTuple):
    senses: list[Sense]  # the commonest first
    plural: str = ""  # where the ending does not give it
    has_kinds: bool | None = None  # "a metal" or "a type of wood", where the first sense misleads


@functools.cache
def _lines() -> dict[str, str]:
    """Left unparsed, since a study needs few of them."""
    lines = LEXICON.read_text(encoding="utf-8").splitlines()
    return dict(line.split("\t", 1) for line in lines)


@functools.cache
def _irregular_singulars() -> dict[str, str]:
    plurals = ((line.split("\t")[1], key) for key, line in _lines().items() if "\t" in line)
    return {plural: key for plural, key in plurals if plural.isalpha() and plural != key}


def entry(name: str) -> Entry:
    line = _lines().get(key_of(name))
    if line is None:
        return Entry([])
    senses, plural, kinds = [*line.split("\t"), "", ""][:3]
    parsed = [Sense(*sense.split(":")) for sense in senses.split("|")]
    return Entry(parsed, plural, kinds == "yes" if kinds else None)


def singulars_of(name: str) -> list[str]:
    """The keys of the entries that have this name as their plural."""
    key = key_of(name)
    irregular = _irregular_singulars().get(key)
    return [form for form in [irregular, *possible_singulars(key)] if form and form in _lines()]


def senses_of(name: str) -> list[Sense]:
    """Its own senses, then those that it has as a plural: "glasses" are worn, or drunk from."""
    own = entry(name).senses
    if name.lower().endswith(("'s", "’s")):
        return own
    as_plural = [
        sense._replace(noun_type="plural")
        for singular in singulars_of(name)
        for sense in entry(singular).senses
        if sense.noun_type == "count" or (sense.noun_type == "mass" and not sense.spelling)
        if sense.field not in NOT_NOUNS
    ]
    return sorted(own + as_plural, key=lambda sense: sense.field in NOT_NOUNS)


def commonest(senses: Sequence[Sense]) -> Sense:
    """The first sense, a common noun before a name."""
    return next((sense for sense in senses if not sense.spelling), senses[0])


@functools.lru_cache(maxsize=1 << 16)  # a study asks several times about each item
def known_core(name: str) -> tuple[str, list[Sense]]:
    """The longest part around the head that the lexicon has: "bulldog" in "toy bulldog"."""
    for core in tails(name):
        if senses := senses_of(core):
            return core, senses
    return "", []
