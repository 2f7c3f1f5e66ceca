"""Arguments as norms: premises about members, and a conclusion about one more or about all."""

import dataclasses
import re
from collections.abc import Callable

import pandas as pd

from stimuli.design import Design
from stimuli.english.plurals import singular
from stimuli.english.words import without_article
from stimuli.errors import refuse_first
from stimuli.norms.catalogue import catalogue
from stimuli.norms.norms import Norms
from stimuli.norms.own import own_norms
from stimuli.norms.reading import DEFAULT_ARGUMENTS, read_norms, recognised
from stimuli.norms.unit import ARGUMENT, Unit
from stimuli.tables.cells import as_text, heading_key

GENERAL, SPECIFIC = KINDS = "general", "specific"
MOST_PREMISES = 50
KINDS_ARE_GUESSED = "kinds_are_guessed"  # in a table's attrs: from the conclusions, as English

_AS_WRITTEN = Unit(ARGUMENT.noun, ARGUMENT.names)  # the rest of its cell follows from these
_QUANTIFIER = re.compile(r"(?i)(?:all(?: of)?(?: the)?|every|each|any)\s+(?=\S)")


def read_arguments(design: Design) -> Norms:
    source = DEFAULT_ARGUMENTS if design.arguments is None else design.arguments
    if isinstance(source, str) and source in catalogue():
        return read_norms(source, ARGUMENT, design)
    norms = own_norms(source, _AS_WRITTEN, design)
    table = with_cells(norms.table)
    _refuse_faulty(table)
    return recognised(dataclasses.replace(norms, table=table, unit=ARGUMENT))


def names_in(cell: str) -> list[str]:
    return [name for part in re.split("[;；]", cell) if (name := part.strip())]


def name_key(name: str) -> str:
    """The same for Robins, robin and a robin."""
    return singular(without_article(name.lower())[1])


def without_quantifier(conclusion: str) -> str:
    found = _QUANTIFIER.match(conclusion)
    return conclusion[found.end() :] if found else conclusion


def with_cells(table: pd.DataFrame) -> pd.DataFrame:
    """With `kind` and `n_premises`. Only English tells the kind, so a file may give its own."""
    own = {heading_key(heading): heading for heading in table}
    table = table.rename(columns={own.get("kind"): "kind"})
    is_general = [
        bool(_QUANTIFIER.match(conclusion)) or name_key(conclusion) == name_key(category)
        for conclusion, category in zip(table["conclusion"], table["category"], strict=True)
    ]
    told = pd.Series(is_general, table.index).map({True: GENERAL, False: SPECIFIC})
    kinds = table["kind"].map(as_text).str.strip().str.lower() if "kind" in table else told
    refuse_first(
        table,
        ~kinds.isin(KINDS) | ((told == GENERAL) & (kinds != GENERAL)),
        "{conclusion!r} is not of the kind {kind!r}. The kinds are general and specific, so if the "
        "column means something else, give it another heading.",
    )
    premises = table["premises"].map(names_in)
    table = table.assign(
        premises=premises.map("; ".join), kind=kinds, n_premises=premises.map(len).astype(str)
    )
    table.attrs = table.attrs | {KINDS_ARE_GUESSED: kinds is told}
    first = [column for column in ARGUMENT.columns if column in table]
    return table[[*first, *table.columns.drop(first)]]


def _refuse_faulty(table: pd.DataFrame) -> None:
    premises = table["premises"].map(lambda cell: list(map(name_key, names_in(cell))))
    conclusions = table["conclusion"].map(name_key)
    named = {*conclusions, *premises.explode()}

    def is_two(name: str) -> bool:
        parts = re.split(r" and | & | \+ |/", name)
        return "," in name or "|" in name or (len(parts) > 1 and name_key(parts[0]) in named)

    def any_premise(test: Callable[[str], object]) -> pd.Series:
        return premises.map(lambda names: any(map(test, names)))

    faults = {
        "the argument has no premise": premises.map(len) == 0,
        f"an argument can have {MOST_PREMISES} premises at most": premises.map(len) > MOST_PREMISES,
        "part the premises {premises!r} with ;": any_premise(is_two),
        "a premise names a member, such as Robins, and {premises!r} has a whole category": (
            any_premise(_QUANTIFIER.match)
        ),
        "{premises!r} has a premise twice": premises.map(len) > premises.map(set).map(len),
        "an argument has one conclusion, not {conclusion!r}": conclusions.str.contains(";"),
        "the conclusion {conclusion!r} is among its own premises": conclusions.combine(
            premises, lambda conclusion, names: conclusion in names
        ),
        f"{ARGUMENT.shown} is the argument of an earlier row. Delete one.": table[["category"]]
        .assign(premises=premises.map(frozenset), conclusion=conclusions)
        .duplicated(),
    }
    for cause, faulty in faults.items():
        refuse_first(table, faulty.astype(bool), cause)
