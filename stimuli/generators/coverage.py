"""What similarity-coverage needs: each argument's names, its category's members, and frames."""

from collections.abc import Iterable, Mapping
from typing import Any

import pandas as pd

from stimuli.argument_generator import ArgumentGenerator, named_in, subject, subjects, whole
from stimuli.cloze import Cloze
from stimuli.design import Design
from stimuli.errors import InputError, refuse_first, row_error
from stimuli.norms import ITEM
from stimuli.norms.arguments import GENERAL, name_key, names_in, without_quantifier
from stimuli.norms.names import tidy_keys
from stimuli.norms.phenomena import arguments_of, outsiders
from stimuli.nouns import Lexicon, Noun
from stimuli.tables import read_table, with_columns
from stimuli.templates import Templates, fill_cloze, fill_sentence

FEWEST_MEMBERS, MOST_MEMBERS = 5, 300
_OF_A_CATEGORY = ["members", "category_name", "frames", "phrase", "singular"]


class Covered(ArgumentGenerator):
    """Names are as in a sentence, parted by `;`, and `singular` lists those with singular verbs.

    `beyond` has the members of a wider category, where the argument is about one.
    """

    name = "coverage"
    required = ["premise_names", "members", "category_name", "frames", "phrase"]
    optional = ["conclusion_name", "beyond", "singular"]
    options = ["members", "separator"]
    template_keys = {"frames": list[str], "phrase": str}

    def generate(self, norms: pd.DataFrame, templates: Templates, design: Design) -> pd.DataFrame:
        listed = _listed_members(design)
        beyond = _wider_members(norms, listed, templates.lexicon)
        return self._stimuli(norms, _members(norms, listed), beyond, templates, design)

    def for_pairs(
        self, pairs: pd.DataFrame, norms: pd.DataFrame, templates: Templates, design: Design
    ) -> pd.DataFrame:
        """As in Osherson's model, the category is the narrowest that holds the whole argument."""
        arguments, beyond = arguments_of(pairs), []
        outside = outsiders(pairs)
        for row in arguments.itertuples():
            others = outside[str(row.category)]
            is_wider = _is_wider(row) or not others.isdisjoint(names_in(str(row.premises)))
            beyond.append(sorted(others) if is_wider else [])
        members = _members(norms, _listed_members(design))
        return self._stimuli(arguments, members, beyond, templates, design)

    def _stimuli(
        self,
        arguments: pd.DataFrame,
        members: dict[str, list[str]],
        beyond: list[list[str]],
        templates: Templates,
        design: Design,
    ) -> pd.DataFrame:
        rows = arguments[self.unit.keys].assign(beyond=beyond).reset_index(drop=True)
        made = pd.concat(
            _in_a_category(some, members[str(category)], templates)
            for category, some in rows.groupby("category")
        ).sort_index()
        columns = {name: made[name].to_numpy() for name in self.columns}
        return self.complete(with_columns(arguments, columns), design)

    def complete(self, stimuli: pd.DataFrame, design: Design) -> pd.DataFrame:
        stimuli = super().complete(stimuli, design)
        stimuli = stimuli.assign(**{name: stimuli.get(name, "") for name in self.optional})
        of_category = stimuli.groupby("category")[_OF_A_CATEGORY].transform("first")
        n_members = stimuli["members"].map(lambda cell: len(set(names_in(cell))))
        faults = {
            f"{self.unit.shown} has an earlier row": stimuli.duplicated(self.unit.keys),
            "a specific argument has a conclusion_name, and a general one has none": (
                (stimuli["kind"] == GENERAL) != (stimuli["conclusion_name"] == "")
            ),
            f"{', '.join(_OF_A_CATEGORY)} must be the same in every row of {{category!r}}": (
                stimuli[_OF_A_CATEGORY].ne(of_category).any(axis=1)
            ),
            f"{{category!r}} has over {MOST_MEMBERS} members. List fewer with --members.": (
                n_members + stimuli["beyond"].str.count(";") > MOST_MEMBERS
            ),
            f"coverage needs {FEWEST_MEMBERS} members of {{category!r}}. Give --members.": (
                (n_members < FEWEST_MEMBERS) & (n_members.max() < FEWEST_MEMBERS)
            ),
        }
        for cause, faulty in faults.items():
            refuse_first(stimuli, faulty, cause)
        return stimuli

    def quick(self, stimuli: pd.DataFrame) -> pd.DataFrame:
        return stimuli.assign(frames=stimuli["frames"].str.partition(" | ")[0])


def probes(
    stimulus: Mapping[Any, str], item: str, other: str, separator: str | None
) -> list[Cloze]:
    """How readily does `other` follow `item`? In each frame of the stimulus' category."""
    nouns = _nouns(stimulus, item=item, other=other)
    return [fill_cloze(frame, separator, **nouns) for frame in stimulus["frames"].split(" | ")]


def phrase(stimulus: Mapping[Any, str], item: str) -> str:
    return fill_sentence(stimulus["phrase"], **_nouns(stimulus, item=item))


def _nouns(stimulus: Mapping[Any, str], **names: str) -> dict[str, Noun]:
    singular = names_in(stimulus["singular"])
    names |= {"category": stimulus["category_name"]}
    return {role: subject(name, name not in singular) for role, name in names.items()}


def _listed_members(design: Design) -> dict[str, list[str]]:
    if design.members is None:
        return {}
    table = tidy_keys(read_table(design.members, ITEM.keys, encoding=design.encoding), ITEM)
    refuse_first(table, table["item"].str.contains(";"), "give {item!r} a row for each member")
    groups = table.groupby(table["category"].map(name_key))["item"]
    return {str(category): items.tolist() for category, items in groups}


def _members(arguments: pd.DataFrame, listed: dict[str, list[str]]) -> dict[str, list[str]]:
    refuse_first(
        arguments,
        ~arguments["category"].map(name_key).isin(listed) & bool(listed),
        "--members lists no member of {category!r}",
    )
    return {
        str(category): listed.get(name_key(str(category))) or named_in(rows)
        for category, rows in arguments.groupby("category")
    }


def _is_wider(argument: Any) -> bool:
    concluded = name_key(without_quantifier(argument.conclusion))
    return bool(argument.kind == GENERAL and concluded != name_key(argument.category))


def _wider_members(
    arguments: pd.DataFrame, listed: dict[str, list[str]], lexicon: Lexicon
) -> list[list[str]]:
    found = []
    for row in arguments.itertuples():
        wider = name_key(without_quantifier(str(row.conclusion)))
        is_wider = lexicon.is_english and _is_wider(row)
        if is_wider and wider not in listed:
            raise row_error(
                arguments,
                row.Index,
                f"{row.conclusion!r} is not about the category {row.category!r}. Make them the "
                f"same or, if it is wider, list the members of {wider!r} with --members.",
            )
        found.append(listed[wider] if is_wider else [])
    return found


def _in_a_category(rows: pd.DataFrame, members: list[str], templates: Templates) -> pd.DataFrame:
    category, frames = rows["category"].iloc[0], templates.need("frames")
    if any(" | " in frame or "{item}" not in frame or "{other}" not in frame for frame in frames):
        raise InputError(f"{templates.source}: a frame needs {{item}} and {{other}}, and no ' | '")
    # Each list is read alone, since each may have its own way with capitals.
    lists = (rows["beyond"].explode().dropna(), members, named_in(rows))
    nouns = {
        name: noun
        for names in lists
        for name, noun in subjects(names, category, templates.lexicon).items()
    }
    whole_category = whole(category, templates.lexicon)

    def joined(names: Iterable[str]) -> str:
        return "; ".join(dict.fromkeys(nouns[name].form("name") for name in names))

    conclusions = rows["conclusion"].mask(rows["kind"] == GENERAL, "")
    singular = (noun for noun in (whole_category, *nouns.values()) if not noun.is_plural("name"))
    return pd.DataFrame(
        {
            "premise_names": rows["premises"].map(names_in).map(joined),
            "conclusion_name": conclusions.map(names_in).map(joined),
            "beyond": rows["beyond"].map(joined),
            "members": joined(sorted(members, key=str.lower)),
            "category_name": whole_category.form("name"),
            "frames": " | ".join(frames),
            "phrase": templates.need("phrase"),
            "singular": "; ".join(sorted({noun.form("name") for noun in singular})),
        }
    )


GENERATOR = Covered()
