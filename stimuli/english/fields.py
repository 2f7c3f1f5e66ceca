"""Semantic fields, by which a category chooses among a word's senses."""

import collections
import tomllib
from collections.abc import Sequence
from typing import NamedTuple

from stimuli.english.lexicon import Sense, known_core
from stimuli.english.plurals import singular
from stimuli.english.words import around_head, key_of, tails, without_article
from stimuli.norms.catalogue import DATA


class Field(NamedTuple):
    """A table of fields.toml, which describes the keys."""

    type: str
    categories: str
    near: Sequence[str] = ()
    converts: Sequence[str] = ()
    makes: bool = False
    definite: bool = False


FIELDS = {
    name: Field(**table)
    for name, table in tomllib.loads((DATA / "fields.toml").read_text(encoding="utf-8")).items()
}
_FIELD_OF_CATEGORY = {
    key_of(category): name
    for name, field in FIELDS.items()
    for category in field.categories.split()
}
# "A type of music" and "a music style" are about music.
_CLASSIFIERS = {
    "article", "branch", "class", "form", "item", "kind", "means", "method", "mode", "piece",
    "sort", "source", "species", "style", "type", "variety",
}  # fmt: skip
# In these any word can be a name: Rose, Bath, Apple.
NAME_FIELDS = ("name", "location", "river", "brand", "title")
_VOTERS_NEEDED = 3
_LATER_SENSE = 0.6  # of a member's vote


def field_of_category(name: str, members: Sequence[Sequence[Sense]]) -> str | None:
    """The field that the category's name gives, unless its members are plainly of another."""
    topic, named = _topic(name), named_field(name)
    if len(members) < _VOTERS_NEEDED:
        return named or _field_of_first_sense(topic)
    if named and (_share_in(named, members) >= 0.25 or not _most_voted(members, needed=0.6)):
        return named
    guessed = _field_of_first_sense(topic)
    if guessed and _share_in(guessed, members) >= 0.75:
        return guessed
    return _most_voted(members, needed=0.4)


def named_field(name: str) -> str | None:
    """The field that lists the category. A "type of book" is a genre, and no title."""
    topic = _topic(name)
    listed = (_FIELD_OF_CATEGORY.get(key_of(core)) for core in tails(topic))
    field = next(filter(None, listed), None)
    if field in NAME_FIELDS and topic != name.lower():
        return "subject" if field == "title" else None
    return field


def fitting(senses: Sequence[Sense], field: str | None) -> Sense | None:
    """The sense in the field or near it, or one that the field converts."""
    if field is None:
        return None
    for wanted in [field, *FIELDS[field].near]:
        for sense in senses:
            if sense.field == wanted:
                is_make = FIELDS[field].makes and sense.field == "brand"
                return sense._replace(noun_type="count") if is_make else sense
    for sense in senses:
        if sense.field in FIELDS[field].converts:
            noun_type = "plural" if sense.noun_type == "plural" else FIELDS[field].type
            return Sense(field, noun_type, sense.spelling)
    return None


def _topic(name: str) -> str:
    before, head, after = around_head(name.lower())
    if head not in _CLASSIFIERS:
        return name.lower()
    inner = without_article(after.removeprefix(" of "))[1] if after.startswith(" of ") else before
    return singular(inner.strip()) if inner else head


def _field_of_first_sense(topic: str) -> str | None:
    """None for a word such as "thing", which says nothing of what it covers."""
    core, senses = known_core(topic)
    if not senses or core == "thing" or senses[0].field in ("idea", "state", "group"):
        return None
    return senses[0].field


def _most_voted(members: Sequence[Sequence[Sense]], needed: float) -> str | None:
    votes: dict[str, float] = collections.defaultdict(float)
    for senses in members:
        for place, field in enumerate(dict.fromkeys(sense.field for sense in senses)):
            votes[field] += _LATER_SENSE if place else 1
    leader = max(sorted(votes), key=lambda field: votes[field], default=None)
    return leader if leader and votes[leader] >= needed * len(members) else None


def _share_in(field: str, members: Sequence[Sequence[Sense]]) -> float:
    return sum(fitting(senses, field) is not None for senses in members) / len(members)
