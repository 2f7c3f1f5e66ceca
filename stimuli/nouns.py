"""The forms that a norm's items and categories take in a sentence."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

import pandas as pd

from stimuli import english
from stimuli.errors import InputError, row_error
from stimuli.norms import FORM_COLUMNS
from stimuli.tables.cells import as_text, is_blank

NOUN_TYPES = ("count", "mass", "plural", "proper")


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


@dataclass(frozen=True)
class Lexicon:
    """Derives English forms. In another language, each form is as the user gives it."""

    is_english: bool
    categories: Mapping[str, Mapping[str, str]]

    def category(self, written: str) -> Category:
        key, name = written.lower(), written
        if self.is_english:
            name = key if written.isupper() or _is_heading(written) else written
            if key not in self.categories and english.noun_type(key) == "plural":
                key, name = english.singular(key), english.singular(name)
        given = {"name": name, **self.categories.get(key, {})}
        if not self.is_english:
            return Category(key, Noun(given.get("noun_type", "count"), given))
        noun_type = given.get("noun_type") or english.noun_type(given["name"], "count")
        if noun_type in ("mass", "plural"):
            given.setdefault("article", "a type of")
        return Category(key, _english_noun(given, noun_type))

    def prepare(self, norms: pd.DataFrame) -> pd.DataFrame:
        """Settle what is judged on the whole table, so that a subset of it reads the same."""
        norms.attrs["capitals"] = _capitals_of(norms["item"])
        return norms

    def items(self, norms: pd.DataFrame) -> list[tuple[Noun, Category]]:
        categories = {name: self.category(name) for name in norms["category"].unique()}
        capitals = norms.attrs.get("capitals")
        found = []
        for row, cells in zip(norms.index, norms.to_dict("records"), strict=True):
            category = categories[cells["category"]]
            try:
                found.append((self._item(cells, category, capitals), category))
            except InputError as error:
                raise row_error(norms, row, str(error)) from None
        return found

    def _item(self, cells: dict[str, Any], category: Category, capitals: str | None) -> Noun:
        given = {
            column: cell
            for column, cell in cells.items()
            if column not in FORM_COLUMNS or not is_blank(cell)
        }
        name, noun_type = cells["item"], given.get("noun_type", "").lower()
        if noun_type and noun_type not in NOUN_TYPES:
            raise InputError(f"the noun_type {noun_type!r} is none of {', '.join(NOUN_TYPES)}")
        if not self.is_english:
            no_article = {"article": ""} if "article" in cells else {}
            return Noun(noun_type or "count", {**no_article, **given, "name": name})
        if not noun_type and given.keys() & {"article", "plural"}:
            noun_type = "count"
        listed = english.listed_forms(name, category.key)
        if listed and noun_type in ("", listed["noun_type"]):
            return Noun(listed["noun_type"], _completed(listed | given | {"name": listed["name"]}))
        usual = noun_type or category.noun.fields.get("items")
        if capitals and name[0].isupper():
            name = _in_mid_sentence(name, usual, capitals)
        return _english_noun(given | {"name": name}, noun_type or english.noun_type(name, usual))


def _capitals_of(names: pd.Series) -> str | None:
    """A column typed ALL in capitals, or with a First on each name, says nothing about names."""
    if names.str[0].str.islower().any():
        return None
    return "all" if (names == names.str.upper()).all() else "first"


def _is_heading(name: str) -> bool:
    return name in (name.capitalize(), name.title())


def _in_mid_sentence(name: str, noun_type: str | None, capitals: str) -> str:
    if noun_type is None:
        raise InputError(
            f"every item has a capital, so {name!r} could be a name or a common noun. Write common "
            f"nouns in lower case, or add a column noun_type ({', '.join(NOUN_TYPES)})."
        )
    return (
        name.lower() if noun_type != "proper" and (capitals == "all" or _is_heading(name)) else name
    )


def _english_noun(given: dict[str, Any], noun_type: str) -> Noun:
    if noun_type == "count":
        for form, derive in (("article", english.article), ("plural", english.plural)):
            given[form] = given.get(form) or derive(given["name"])
    return Noun(noun_type, _completed(given))


def _completed(forms: dict[str, Any]) -> dict[str, Any]:
    return {"article": "", **forms, "plural": forms.get("plural") or forms["name"]}
