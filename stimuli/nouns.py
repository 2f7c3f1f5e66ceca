"""The forms that a norm's items and categories take in a sentence."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import pandas as pd

from stimuli.english.articles import article
from stimuli.english.categories import category_forms, in_mid_sentence
from stimuli.english.foreign import foreign_language
from stimuli.english.members import AMBIGUOUS, UNKNOWN, Members, Reading
from stimuli.english.plurals import plural
from stimuli.english.rosch import listed_forms
from stimuli.errors import InputError, listed, refuse_first, row_error
from stimuli.norms.names import FORM_COLUMNS
from stimuli.tables import with_columns
from stimuli.tables.cells import as_text, is_blank

NOUN_TYPES = ("count", "mass", "plural", "proper")
GUESSED = "guessed"  # the column that says why an item's forms are a guess
_ITEMS_IN_NOTE = 10
_ADD_NOUN_TYPES = f"add a column noun_type ({', '.join(NOUN_TYPES)})"


@dataclass(frozen=True)
class Noun:
    """`fields` holds what a template can ask of it: `name`, `article`, `plural`, any column."""

    noun_type: str
    fields: Mapping[str, Any] = field(repr=False)

    def form(self, name: str) -> str:
        if name == "indefinite":
            return f"{self.form('article')} {self.form('name')}".strip()
        if name == "countable":  # "bird", but "type of furniture"
            return (
                self.form("indefinite").partition(" ")[2]
                if self.form("article")
                else self.form("name")
            )
        if name not in self.fields:
            raise InputError(
                f"a template needs the {name} of {self.fields['name']!r}. Give it in a column "
                f"{name!r} of the norms or, for a category, under [categories] in the templates."
            )
        return as_text(self.fields[name]).strip()

    def is_plural(self, form: str) -> bool:
        return self.noun_type == "plural" or (form == "plural" and self.noun_type == "count")


@dataclass(frozen=True)
class Category:
    key: str  # its name in the templates
    noun: Noun


class _Item(NamedTuple):
    noun: Noun
    category: Category
    doubt: str = ""
    may_be_foreign: bool = False


@dataclass(frozen=True)
class Lexicon:
    """Derives English forms. In another language, each form is as the user gives it."""

    is_english: bool
    categories: Mapping[str, Mapping[str, str]]
    reads_items_alone: bool = False  # without what the other members say of an unclear word

    def category(self, written: str) -> Category:
        key = written.lower()
        if not self.is_english:
            given = {"name": written, **self.categories.get(key, {})}
            return Category(key, Noun(given.get("noun_type", "count"), given))
        derived = category_forms(written)
        if key not in self.categories:
            key = derived["name"].lower()
        own = self.categories.get(key, {})
        if "name" in own:
            derived = {"noun_type": category_forms(own["name"])["noun_type"]}
        elif own.get("noun_type") in ("mass", "plural") and key == written.lower():
            derived = {"name": in_mid_sentence(written)}  # so it has no singular
        given = derived | ({"noun_type": "count"} if "plural" in own else {}) | dict(own)
        if given["noun_type"] in ("mass", "plural"):
            given.setdefault("article", "a type of")
        return Category(key, _english_noun(given, given["noun_type"]))

    def prepare(self, norms: pd.DataFrame, if_meant: str = _ADD_NOUN_TYPES) -> pd.DataFrame:
        """Refuse norms in another language, and mark the items whose forms are guesses."""
        if not self.is_english:
            return norms
        read = self._read(norms)
        _refuse_another_language(norms, read, if_meant)
        doubts = pd.Series([item.doubt for item in read], norms.index, dtype=object)
        return with_columns(norms, {GUESSED: doubts}) if any(doubts) else norms

    def items(self, norms: pd.DataFrame) -> list[tuple[Noun, Category]]:
        return [(item.noun, item.category) for item in self._read(norms)]

    def _read(self, norms: pd.DataFrame) -> list[_Item]:
        """An item depends only on its own category's rows, so a subset reads the same."""
        categories = {name: self.category(name) for name in norms["category"].unique()}
        members = {
            name: _members(categories[name].noun, items.tolist())
            for name, items in norms.groupby("category", sort=False)["item"]
            if self.is_english
        }
        found = []
        for row, cells in zip(norms.index, norms.to_dict("records"), strict=True):
            name = cells["category"]
            if self.is_english and self.reads_items_alone:
                members[name] = _members(categories[name].noun, [cells["item"]])
            try:
                found.append(_item(cells, categories[name], members.get(name)))
            except InputError as error:
                raise row_error(norms, row, str(error)) from None
        return found


def guessed_items(stimuli: pd.DataFrame) -> list[str]:
    if GUESSED not in stimuli:
        return []
    guessed = stimuli[stimuli[GUESSED].isin([UNKNOWN, AMBIGUOUS])]
    return guessed.drop_duplicates(["item", "category"])["item"].tolist()


def guessed_note(stimuli: pd.DataFrame) -> str | None:
    """One note on the items whose forms were guessed, or None if there are none."""
    if not (items := guessed_items(stimuli)):
        return None
    return (
        f"The English forms of {len(items):,} item{'s' * (len(items) > 1)} were guessed: "
        f"{listed(list(map(repr, items)), _ITEMS_IN_NOTE)}. Read the stimuli that the column "
        f"`{GUESSED}` marks, and correct any with a column noun_type ({', '.join(NOUN_TYPES)})."
    )


def _members(category: Noun, items: list[str]) -> Members:
    return Members(category.form("name"), items, category.fields.get("items"))


def _item(cells: dict[str, Any], category: Category, members: Members | None) -> _Item:
    """`members` is None in another language."""
    given = {
        column: cell
        for column, cell in cells.items()
        if column not in FORM_COLUMNS or not is_blank(cell)
    }
    name, noun_type = cells["item"], given.get("noun_type", "").lower()
    if noun_type and noun_type not in NOUN_TYPES:
        raise InputError(f"the noun_type {noun_type!r} is none of {', '.join(NOUN_TYPES)}")
    if members is None:
        no_article = {"article": ""} if "article" in cells else {}
        return _Item(Noun(noun_type or "count", {**no_article, **given, "name": name}), category)
    if not noun_type and given.keys() & {"article", "plural"}:
        noun_type = "count"
    known = listed_forms(name, category.key)
    if known and noun_type in ("", known["noun_type"]):
        forms = _completed(known | given | {"name": known["name"]})
        return _Item(Noun(known["noun_type"], forms), category)
    reading = members.read(name, noun_type)
    noun = _english_noun(
        _definite_forms(reading) | given | {"name": reading.name}, reading.noun_type
    )
    return _Item(noun, category, reading.doubt, members.borrows)


def _definite_forms(reading: Reading) -> dict[str, str]:
    if not reading.definite:
        return {}
    is_count = reading.noun_type == "count"
    return {"article": "the"} if is_count else {"article": "the", "plural": f"the {reading.name}"}


def _english_noun(given: dict[str, Any], noun_type: str) -> Noun:
    if noun_type == "count":
        for form, derive in (("article", article), ("plural", plural)):
            given[form] = given.get(form) or derive(given["name"])
    return Noun(noun_type, _completed(given))


def _completed(forms: dict[str, Any]) -> dict[str, Any]:
    return {"article": "", **forms, "plural": forms.get("plural") or forms["name"]}


def _refuse_another_language(norms: pd.DataFrame, read: list[_Item], if_meant: str) -> None:
    telling = [pair for pair in zip(norms["item"], read, strict=True) if not pair[1].may_be_foreign]
    unknown = {name for name, item in telling if item.doubt == UNKNOWN}
    if found := foreign_language(unknown, len({name for name, _ in telling})):
        language, names = found
        refuse_first(
            norms,
            norms["item"].isin(names),
            f"{{item!r}} and many other items look like {language}, but the templates are English. "
            "Give templates in that language with --templates. If the items are meant for English "
            f"sentences, {if_meant}.",
        )
