"""Stimuli for category-based induction: Robins can dax. All birds can dax."""

import functools
from collections.abc import Iterator
from typing import Any, NamedTuple

import pandas as pd
from typing_extensions import TypedDict  # pydantic takes no other on Python 3.11

from stimuli.design import Design
from stimuli.errors import InputError, refuse_first, row_error
from stimuli.generator import Generator
from stimuli.nouns import Category
from stimuli.shuffling import are_orders_of, shuffle
from stimuli.tables import with_columns
from stimuli.templates import Templates, fill, fill_sentence, subject_of

_COLUMNS = ("property", "subject", "premise", "conclusion", "control", "shuffled", "nonce")


_Frame = TypedDict(
    "_Frame",
    {"predicate": str, "words": list[str] | str, "only": list[str], "except": list[str]},
    total=False,
)


class _Cell(NamedTuple):
    """What the arguments about one category and one property share."""

    property: str
    premise_template: str
    conclusion: str
    control: str
    nonce: str


class Arguments(Generator):
    name = "cbi"
    required = ["property", "premise", "conclusion", "control"]
    optional = ["subject", "shuffled", "nonce"]
    options = ["separator"]
    template_keys = {
        "premise": str,
        "conclusion": str,
        "default_controls": list[str],
        "words": dict[str, list[str]],
        "frames": list[_Frame],
    }

    def generate(self, norms: pd.DataFrame, templates: Templates, design: Design) -> pd.DataFrame:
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

    def complete(self, stimuli: pd.DataFrame, design: Design) -> pd.DataFrame:
        stimuli = super().complete(stimuli, design)
        refuse_first(
            stimuli,
            stimuli.duplicated([*self.unit.keys, "property"]),
            "{item!r} has the property {property!r} in an earlier row",
        )
        cells = stimuli.groupby(["category", "property"])
        for column in ("conclusion", "control"):
            refuse_first(
                stimuli,
                stimuli[column] != cells[column].transform("first"),
                f"the {column} {{{column}!r}} is not that of the other rows of its category and "
                "property, so scores would follow its own probability. For arguments whose "
                "conclusions differ, use --task arguments.",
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

    def quick(self, stimuli: pd.DataFrame) -> pd.DataFrame:
        """The first nonce word of each frame."""
        pairs = zip(stimuli["property"], stimuli["nonce"], strict=True)
        frames = [name.rpartition(nonce)[::2] for name, nonce in pairs]
        cells = stimuli[["category", "property"]].assign(frame=frames)
        first = cells.groupby(["category", "frame"], sort=False)["property"].transform("first")
        return stimuli[(cells["property"] == first).to_numpy()]


def _cells(category: Category, templates: Templates) -> Iterator[_Cell]:
    premise, conclusion = templates.need("premise"), templates.need("conclusion")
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
    for frame in templates.need("frames"):
        words = frame.get("words")
        if isinstance(words, str):
            words = templates.need("words").get(words)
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
    for name in [own] if own else templates.need("default_controls"):
        if (control := templates.lexicon.category(name)).key != category.key:
            return control
    raise InputError(f"{templates.source}: {category.key!r} needs another category as its control")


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


GENERATOR = Arguments()
