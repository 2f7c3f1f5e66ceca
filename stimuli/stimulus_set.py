"""A task's stimuli, generated from norms or read from a stimulus file."""

import dataclasses
from typing import NamedTuple

import pandas as pd

from stimuli.design import Design
from stimuli.errors import InputError, refuse_first, source_of
from stimuli.experiments.sentences import without_sentences
from stimuli.generator import Generator
from stimuli.generators import built_in_generators
from stimuli.norms import Norms, Unit
from stimuli.norms.codes import refuse_undeclared
from stimuli.norms.names import tidy_keys
from stimuli.norms.ratings import (
    refuse_split_ratings,
    with_checked_typicality,
    with_ratings,
    with_typicality,
)
from stimuli.norms.reading import recognised
from stimuli.norms.sources import read_rows
from stimuli.norms.trials import IS_TRUE, SENTENCE, without_false_sentences
from stimuli.nouns import guessed_note
from stimuli.tables import Source, with_columns
from stimuli.templates import Templates, load_templates

LANGUAGE = "stimulus_language"


class StimulusSet(NamedTuple):
    table: pd.DataFrame
    norms: Norms

    @property
    def language(self) -> str:
        return str(self.table[LANGUAGE].iloc[0]) if LANGUAGE in self.table else "en"

    @property
    def notes(self) -> list[str]:
        return list(filter(None, [guessed_note(self.table)]))


def stimulus_set(generator: Generator, design: Design) -> StimulusSet:
    if design.stimuli is None:
        return generated(generator, design, *norms_and_templates(generator, design))
    return _read(design.stimuli, generator, design)


def norms_and_templates(generator: Generator, design: Design) -> tuple[Norms, Templates]:
    """The whole norms, whichever categories are asked for."""
    norms = generator.read_norms(design)
    every = built_in_generators() | {generator.name: generator}
    keys = {name: other.template_keys for name, other in every.items()}
    templates = load_templates(
        design.templates, generator.name, generator.english_templates(), keys
    )
    table = generator.prepared(norms.table.copy(), templates.lexicon)
    return dataclasses.replace(norms, table=table), templates


def generated(
    generator: Generator, design: Design, norms: Norms, templates: Templates
) -> StimulusSet:
    norms = norms.only(design.categories)
    table = generator.generate(norms.table, templates, design)
    if not templates.lexicon.is_english:
        table = with_columns(table, {LANGUAGE: templates.language})
    return StimulusSet(generator.quick(table) if design.quick else table, norms)


def _read(source: Source, generator: Generator, design: Design) -> StimulusSet:
    for option in (generator.reads, "templates", "texts", "members"):
        if getattr(design, option) is not None:
            raise InputError(f"--stimuli takes the place of --{option}")
    if design.raters:
        raise InputError("--raters is for --norms. A stimulus file has one rating an item.")
    unit, for_people = generator.unit, [SENTENCE, IS_TRUE] * generator.has_sentences
    optional = ["rating", "typicality", *generator.optional, *for_people]
    table = read_rows(source, unit, generator.required, optional, design)
    if for_people:
        table = without_sentences(without_false_sentences(table))
    table = _with_typicality(tidy_keys(table, unit), unit, design)
    refuse_first(
        table,
        table.duplicated(unit.keys) & ~table.duplicated([*unit.keys, "typicality"]),
        f"{unit.shown} has another rating in an earlier row",
    )
    norms = recognised(Norms(table, unit).passed_back(source)).only(design.categories)
    table = generator.complete(norms.table, design)
    return StimulusSet(generator.quick(table) if design.quick else table, norms)


def _with_typicality(table: pd.DataFrame, unit: Unit, design: Design) -> pd.DataFrame:
    if "typicality" not in table:
        refuse_split_ratings(table, unit.keys)
        table = with_ratings(table, design.most_typical, design.missing)
        refuse_undeclared(table, table["rating"], design.missing)
        return with_typicality(table, unit, design.most_typical)
    table = with_checked_typicality(table, unit, design.missing)
    direction = table["rating"].corr(table["typicality"]) if design.most_typical else 0
    if direction * (1 if design.most_typical == "high" else -1) < 0:
        raise InputError(
            f"{source_of(table)}: `typicality` must rise with typicality, which contradicts "
            f"--most-typical {design.most_typical}. Head the column `rating` to use that."
        )
    return table
