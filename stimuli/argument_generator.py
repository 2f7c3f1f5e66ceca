"""What the generators for arguments share: their norms, and names as a sentence's subject."""

from collections.abc import Iterable, Iterator
from typing import NamedTuple

import pandas as pd

from stimuli.design import Design
from stimuli.errors import InputError, refuse_first, source_of
from stimuli.generator import Generator
from stimuli.norms import ARGUMENT, Norms
from stimuli.norms.arguments import (
    GENERAL,
    KINDS,
    KINDS_ARE_GUESSED,
    names_in,
    read_arguments,
    without_quantifier,
)
from stimuli.norms.phenomena import arguments_of
from stimuli.nouns import Lexicon, Noun
from stimuli.templates import Templates


class Argument(NamedTuple):
    premises: list[Noun]
    conclusion: Noun
    category: Noun


class ArgumentGenerator(Generator):
    unit = ARGUMENT
    reads = "arguments"

    def read_norms(self, design: Design) -> Norms:
        return read_arguments(design)

    def prepared(self, norms: pd.DataFrame, lexicon: Lexicon) -> pd.DataFrame:
        if not lexicon.is_english and norms.attrs.get(KINDS_ARE_GUESSED):
            raise InputError(
                f"{source_of(norms)}: in another language than English, a column `kind` must say "
                "of each argument whether it is general or specific"
            )
        names = norms[["category"]].assign(item=norms["premises"].map(names_in)).explode("item")
        lexicon.prepare(names.drop_duplicates(), "write those, and give them as --stimuli")
        return norms

    def for_pairs(
        self, pairs: pd.DataFrame, norms: pd.DataFrame, templates: Templates, design: Design
    ) -> pd.DataFrame:
        """The stimuli of the arguments that the phenomena compare."""
        return self.generate(arguments_of(pairs), templates, design)

    def complete(self, stimuli: pd.DataFrame, design: Design) -> pd.DataFrame:
        refuse_first(stimuli, ~stimuli["kind"].isin(KINDS), "the kind is general or specific")
        return super().complete(stimuli, design)


def subject(text: str, is_plural: bool = True) -> Noun:
    """A phrase that templates take as it is, and that verbs agree with."""
    return Noun("plural" if is_plural else "mass", {"name": text})


def subjects(names: Iterable[str], category: str, lexicon: Lexicon) -> dict[str, Noun]:
    """Each name as it stands for its whole kind: robins, spinach."""
    distinct = list(dict.fromkeys(names))
    if not (lexicon.is_english and distinct):
        return {name: subject(name) for name in distinct}
    read = lexicon.items(pd.DataFrame({"item": distinct, "category": category}))
    return {name: _as_a_kind(noun) for name, (noun, _) in zip(distinct, read, strict=True)}


def named_in(arguments: pd.DataFrame) -> list[str]:
    """The members that premises and conclusions name."""
    premises = (name for cell in arguments["premises"] for name in names_in(cell))
    conclusions = arguments.loc[arguments["kind"] != GENERAL, "conclusion"]
    return sorted({*premises, *conclusions})


def in_words(arguments: pd.DataFrame, lexicon: Lexicon) -> Iterator[Argument]:
    members = {
        category: subjects(named_in(rows), str(category), lexicon)
        for category, rows in arguments.groupby("category")
    }
    wholes = {
        conclusion: _all_of(conclusion, lexicon)
        for conclusion in arguments.loc[arguments["kind"] == GENERAL, "conclusion"].unique()
    }
    categories = {name: whole(str(name), lexicon) for name in members}
    for premises, conclusion, category, kind in arguments[ARGUMENT.keys[:4]].to_numpy():
        nouns = members[category]
        yield Argument(
            [nouns[name] for name in names_in(premises)],
            (wholes if kind == GENERAL else nouns)[conclusion],
            categories[category],
        )


def whole(category: str, lexicon: Lexicon) -> Noun:
    noun = lexicon.category(category).noun
    return _as_a_kind(noun) if lexicon.is_english else subject(noun.form("name"))


def _as_a_kind(noun: Noun) -> Noun:
    return subject(noun.form("plural"), noun.is_plural("plural"))


def _all_of(conclusion: str, lexicon: Lexicon) -> Noun:
    if not lexicon.is_english:
        return subject(conclusion)
    noun = whole(without_quantifier(conclusion), lexicon)
    return subject(f"all {noun.form('name')}", noun.is_plural("name"))


def orders_of(premises: list[Noun]) -> list[list[Noun]]:
    """Each premise in each place, forwards and backwards: every order, for up to three."""
    places = range(len(premises))
    turns = [(*places[first:], *places[:first]) for first in places]
    orders = dict.fromkeys([*turns, *(turn[::-1] for turn in turns)])
    return [[premises[place] for place in order] for order in orders]
