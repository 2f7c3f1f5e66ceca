"""Stimuli for category-based induction: Robins can dax. All birds can dax."""

import functools
from collections.abc import Iterator
from typing import Any, NamedTuple

import pandas as pd

from stimuli.design import Design
from stimuli.errors import InputError, refuse_first, row_error
from stimuli.norms import ITEM
from stimuli.nouns import Category
from stimuli.shuffling import are_orders_of, shuffle
from stimuli.tables import with_columns
from stimuli.templates import Templates, fill, fill_sentence, subject_of

REQUIRED = ("property", "premise", "conclusion", "control")
OPTIONAL = ("subject", "shuffled", "nonce")
_COLUMNS = ("property", "subject", "premise", "conclusion", "control", "shuffled", "nonce")


class _Cell(NamedTuple):
    """What the arguments about one category and one property share."""

    property: str
    premise_template: str
    conclusion: str
    control: str
    nonce: str


def generate(norms: pd.DataFrame, templates: Templates, design: Design) -> pd.DataFrame:
    cells: dict[str, list[_Cell]] = {}
    rows, arguments = [], []
    for row, (item, category) in zip(norms.index, templates.lexicon.items(norms), strict=True):
        if category.key not in cells:
            cells[category.key] = list(_cells(category, templates))
        _, form = subject_of(cells[category.key][0].premise_template, {"item": item})
        subject = item.form(form)
        for cell in cells[category.key]:
            premise = fill_sentence(cell.premise_template, item=item)
            shuffled = shuffle(premise, subject, cell.property, design.seed)
            rows.append(row)
            arguments.append(
                (
                    cell.property,
                    subject,
                    premise,
                    cell.conclusion,
                    cell.control,
                    shuffled,
                    cell.nonce,
                )
            )
    columns = map(list, zip(*arguments, strict=True))
    return with_columns(norms.loc[rows], dict(zip(_COLUMNS, columns, strict=True)))


def _cells(category: Category, templates: Templates) -> Iterator[_Cell]:
    premise, conclusion = templates.need("cbi", "premise"), templates.need("cbi", "conclusion")
    if "{predicate}" not in premise or "{predicate}" not in conclusion:
        raise InputError(f"{templates.source}: the premise and conclusion need a {{predicate}}")
    control = _control(category, templates)
    for predicate, nonce in _predicates(category, templates):
        about = functools.partial(fill_sentence, conclusion.replace("{predicate}", predicate))
        yield _Cell(
            fill(predicate, {}, plural=True),
            premise.replace("{predicate}", predicate),
            about(category=category.noun),
            about(category=control.noun),
            nonce,
        )


def _predicates(category: Category, templates: Templates) -> list[tuple[str, str]]:
    """Each predicate that applies to the category, with its nonce word."""
    found: dict[str, str] = {}
    for frame in templates.need("cbi", "frames"):
        words = frame.get("words")
        if isinstance(words, str):
            words = templates.need("cbi", "words").get(words)
        if not words or "{word}" not in frame.get("predicate", ""):
            raise InputError(
                f"{templates.source}: the frame {frame} needs a `predicate` with {{word}} in it, "
                "and `words`: a list, or the name of one under [cbi.words]"
            )
        only = map(str.lower, frame.get("only", [category.key]))
        if category.key in only and category.key not in map(str.lower, frame.get("except", [])):
            found |= {frame["predicate"].replace("{word}", word): word for word in words}
    if not found:
        raise InputError(f"{templates.source}: no frame applies to the category {category.key!r}")
    return list(found.items())


def _control(category: Category, templates: Templates) -> Category:
    own = category.noun.fields.get("control")
    for name in [own] if own else templates.need("cbi", "default_controls"):
        if (control := templates.lexicon.category(name)).key != category.key:
            return control
    raise InputError(f"{templates.source}: {category.key!r} needs another category as its control")


def complete(stimuli: pd.DataFrame, design: Design) -> pd.DataFrame:
    """Check a stimulus file, and add what it may leave out."""
    for column in REQUIRED:
        refuse_first(stimuli, stimuli[column] == "", f"the {column} is empty")
    refuse_first(
        stimuli,
        stimuli.duplicated([*ITEM, "property"]),
        "{item!r} has the property {property!r} in an earlier row",
    )
    arguments = stimuli.reindex(columns=["item", *_COLUMNS], fill_value="")
    shuffled = []
    for argument in arguments.itertuples():
        try:
            shuffled.append(_orders_of(argument, design.seed))
        except InputError as error:
            raise row_error(stimuli, argument.Index, str(error)) from None
    last_word = stimuli["property"].str.split().str[-1]
    nonce = arguments["nonce"].where(arguments["nonce"] != "", last_word)
    return stimuli.assign(shuffled=shuffled, nonce=nonce)


def _orders_of(argument: Any, seed: int) -> str:
    if argument.shuffled:
        if not are_orders_of(argument.premise, argument.shuffled):
            raise InputError(
                f"`shuffled` does not hold the words of the premise {argument.premise!r}. "
                "Empty that cell, or delete the column, and the orders will be made again."
            )
        return str(argument.shuffled)
    subject = argument.subject
    if not subject:
        raise InputError(
            "to shuffle the premise, a column `subject` must say which words name the item"
        )
    if argument.item[0].islower():
        subject = subject[0].lower() + subject[1:]
    return shuffle(argument.premise, subject, argument.property, seed)


def quick(stimuli: pd.DataFrame) -> pd.DataFrame:
    """The first nonce word of each frame."""
    pairs = zip(stimuli["property"], stimuli["nonce"], strict=True)
    frames = [name.rpartition(nonce)[::2] for name, nonce in pairs]
    cells = stimuli[["category", "property"]].assign(frame=frames)
    first = cells.groupby(["category", "frame"], sort=False)["property"].transform("first")
    return stimuli[(cells["property"] == first).to_numpy()]
