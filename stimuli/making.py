"""A task's stimuli, generated from norms or read from a stimulus file."""

from typing import Any, Protocol

import pandas as pd

from stimuli import bridge, induction, rating, twoway, verification
from stimuli.design import Design
from stimuli.errors import InputError, refuse_first, source_of
from stimuli.norms import (
    ITEM,
    ROSCH,
    load_norms,
    select_categories,
    tidy_items,
    with_checked_typicality,
    with_ratings,
    with_typicality,
)
from stimuli.tables import Source, read_table, with_columns
from stimuli.templates import Templates, load_templates


class Generator(Protocol):
    """What a task's module holds."""

    @property
    def REQUIRED(self) -> tuple[str, ...]: ...
    @property
    def OPTIONAL(self) -> tuple[str, ...]: ...
    def generate(
        self, norms: pd.DataFrame, templates: Templates, design: Design, /
    ) -> pd.DataFrame: ...
    def complete(self, stimuli: pd.DataFrame, design: Design, /) -> pd.DataFrame: ...
    def quick(self, stimuli: pd.DataFrame, /) -> pd.DataFrame: ...


GENERATORS: dict[str, Generator] = {
    "tsv": verification,
    "cbi": induction,
    "bridge": bridge,
    "twoway": twoway,
    "rate": rating,
}


def make_stimuli(task: str, **options: Any) -> pd.DataFrame:
    """A row a stimulus. The keywords are the fields of `Design`."""
    design = Design(**options)
    if task not in GENERATORS:
        raise InputError(f"there is no task {task!r}. The tasks are {', '.join(GENERATORS)}.")
    generator = GENERATORS[task]
    if design.stimuli is None:
        stimuli = _generated(generator, design)
    else:
        stimuli = _read(design.stimuli, generator, design)
    return generator.quick(stimuli) if design.quick else stimuli


def _generated(generator: Generator, design: Design) -> pd.DataFrame:
    norms = load_norms(
        ROSCH if design.norms is None else design.norms,
        most_typical=design.most_typical,
        columns=design.columns,
        encoding=design.encoding,
        seed=design.seed,
    )
    templates = load_templates(design.templates)
    norms = templates.lexicon.prepare(norms)
    if design.categories:
        norms = select_categories(norms, design.categories)
    stimuli = generator.generate(norms, templates, design)
    if templates.lexicon.is_english:
        return stimuli
    return with_columns(stimuli, {"stimulus_language": templates.sections["language"]})


def _read(source: Source, generator: Generator, design: Design) -> pd.DataFrame:
    if any(given is not None for given in (design.norms, design.templates, design.texts)):
        raise InputError("--stimuli takes the place of --norms, --templates and --texts")
    table = read_table(
        source,
        [*ITEM, *generator.REQUIRED],
        ["rating", "typicality", *generator.OPTIONAL],
        columns=design.columns,
        encoding=design.encoding,
    )
    table = tidy_items(table)
    if "typicality" in table:
        table = with_checked_typicality(table)
        direction = table["rating"].corr(table["typicality"]) if design.most_typical else 0
        if direction * (1 if design.most_typical == "high" else -1) < 0:
            raise InputError(
                f"{source_of(table)}: `typicality` must rise with typicality, which contradicts "
                f"--most-typical {design.most_typical}. Head the column `rating` to use that."
            )
    else:
        table = with_typicality(with_ratings(table, design.most_typical), design.most_typical)
    refuse_first(
        table,
        table.duplicated(ITEM) & ~table.duplicated([*ITEM, "typicality"]),
        "{item!r} has another rating in an earlier row",
    )
    if design.categories:
        table = select_categories(table, design.categories)
    return generator.complete(table, design)


def language_of(stimuli: pd.DataFrame) -> str:
    return str(stimuli["stimulus_language"].iloc[0]) if "stimulus_language" in stimuli else "en"


def text_columns(task: str) -> list[str]:
    """The columns that the task's generator writes."""
    return [*GENERATORS[task].REQUIRED, *GENERATORS[task].OPTIONAL]
