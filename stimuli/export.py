"""Stimuli to take elsewhere: to another program, or to people."""

import os
import warnings
from collections.abc import Mapping, Sequence

import pandas as pd

from stimuli.design import Design, picked
from stimuli.errors import InputError, unknown_name
from stimuli.experiments.false_sentences import with_false_sentences
from stimuli.experiments.lists import as_conditions, with_lists
from stimuli.experiments.sentences import with_sentences
from stimuli.generator import Generator
from stimuli.generators import built_in_generators
from stimuli.stimulus_set import LANGUAGE, generated, norms_and_templates, stimulus_set
from stimuli.tables import Source


def make_stimuli(
    task: str | Generator,
    *,
    norms: Source | None = None,
    arguments: Source | None = None,
    members: Source | None = None,
    stimuli: Source | None = None,
    texts: Source | None = None,
    most_typical: str | None = None,
    columns: Mapping[str, str] | None = None,
    raters: str | None = None,
    category: str | None = None,
    missing: str | Sequence[str | float] | None = None,
    encoding: str | None = None,
    templates: str | os.PathLike[str] | None = None,
    categories: str | Sequence[str] | None = None,
    quick: bool = False,
    separator: str | None = None,
    seed: int = 0,
    false_sentences: bool = False,
    lists: int | None = None,
) -> pd.DataFrame:
    """A task's stimuli, a row each. Those that are sentences also have the whole `sentence`.

    Args:
        task: The name of a built-in task, or the generator of your own.
        norms: The name of built-in norms, a file or a DataFrame. By default, rosch1975.
        arguments: In place of `norms`, for the tasks on arguments. By default, han2024.
        members: For coverage, each category's members, with the columns `item` and `category`.
        stimuli: Ready-made stimuli to check and complete, in place of `norms`.
        texts: For bridge, descriptions, with the columns `item` and `text`.
        most_typical: "high" or "low": which end of your ratings is typical.
        columns: Your headings by our names, as in `{"item": "Word"}`.
        raters: If your norms have a column for each rater, their headings, as in "P*".
        category: That of every item, if your file has no such column.
        missing: The codes that stand for no rating in your file, such as 99.
        encoding: Your file's, if it is not Unicode.
        templates: A TOML file of sentences and nonce words.
        categories: Only these.
        quick: One frame, or for cbi one nonce word a frame.
        separator: What precedes every target. By default, what a writer would put there.
        seed: For word orders, false sentences and lists.
        false_sentences: For tsv, add a false sentence for each true one.
        lists: Deal the items into this many counterbalanced lists, for `write_lists`.
    """
    design, known = picked(Design, locals()), built_in_generators()
    if isinstance(task, str) and task not in known:
        raise unknown_name("task", task, known)
    generator = known[task] if isinstance(task, str) else task
    design.refuse_unused(generator.all_options, generator.name)
    if false_sentences and (generator.name != "tsv" or stimuli is not None):
        raise InputError("--false-sentences is for --task tsv, and needs norms, not --stimuli")
    inputs = norms_and_templates(generator, design) if false_sentences else None
    made = generated(generator, design, *inputs) if inputs else stimulus_set(generator, design)
    for note in made.notes:
        warnings.warn(note, stacklevel=2)
    table = made.table if lists is None else with_lists(made.table, generator.unit, lists, seed)
    if inputs:
        table = with_false_sentences(table, inputs[0].table, inputs[1], design)
        if LANGUAGE in table:
            table[LANGUAGE] = made.language
    if generator.has_sentences:
        table = with_sentences(table, separator)
    if lists is not None:
        table = as_conditions(table, [*generator.unit.columns, *generator.columns], seed)
    return made.norms.for_users(table)
