"""Sentence templates: reading them from TOML, and filling them in."""

import functools
import os
import re
from collections.abc import Mapping
from pathlib import Path
from typing import Any, NamedTuple

from stimuli.cloze import Cloze
from stimuli.errors import InputError
from stimuli.norms.catalogue import DATA
from stimuli.nouns import NOUN_TYPES, Lexicon, Noun
from stimuli.toml_files import read_toml

_SLOT = re.compile(r"\{([^{}]*)\}")
_TARGET = re.compile(r"([^][]*)\[([^][]+)\]([^][]*)")


class Templates(NamedTuple):
    """One task's."""

    source: str
    task: str
    section: Mapping[str, Any]
    language: str
    lexicon: Lexicon

    def need(self, key: str) -> Any:
        if not self.section.get(key):
            raise InputError(
                f"{self.source}: the task {self.task} needs `{key}` under [{self.task}]"
            )
        return self.section[key]


def load_templates(
    path: str | os.PathLike[str] | None,
    task: str,
    english: Mapping[str, object],
    keys: Mapping[str, Mapping[str, object]],
) -> Templates:
    """The English templates with the file's keys laid over them, or the file's in another language.

    `keys` gives the type of each key of each task, since one file may serve several.
    """
    given = {} if path is None else _read_checked(Path(path).expanduser(), keys)
    language = given.get("language", "en")
    is_english = re.split("[-_]", language.lower())[0] in ("en", "english")
    if is_english:
        given = _overlay(read_toml(DATA / "english.toml") | {task: english}, given)
    lexicon = Lexicon(is_english, given["categories"])
    return Templates(str(path or "english"), task, given.get(task, {}), language, lexicon)


def _read_checked(path: Path, keys: Mapping[str, Mapping[str, object]]) -> dict[str, Any]:
    shared = {"language": str, "categories": dict[str, dict[str, str]]}
    sections = read_toml(path, {**shared, **keys})
    categories = {name.lower(): forms for name, forms in sections.get("categories", {}).items()}
    for name, forms in categories.items():
        if not {forms.get("noun_type", "count"), forms.get("items", "count")} <= set(NOUN_TYPES):
            raise InputError(f"{path}: {name}'s noun types must be {' or '.join(NOUN_TYPES)}")
    return {**sections, "categories": categories}


def _overlay(base: dict[str, Any], own: dict[str, Any]) -> dict[str, Any]:
    nested = {
        key: _overlay(base[key], value)
        for key, value in own.items()
        if isinstance(value, dict) and key in base
    }
    return base | own | nested


@functools.cache
def _parts(template: str) -> list[str]:
    """Literal text and the insides of braces, in turn."""
    parts = _SLOT.split(template)
    if any("{" in text or "}" in text for text in parts[::2]):
        raise InputError(f"the template {template!r} has a brace without a partner")
    return parts


def _slots(template: str, nouns: Mapping[str, Noun]) -> list[tuple[Noun, str]]:
    found = []
    for slot in _parts(template)[1::2]:
        role, _, form = slot.partition(".")
        if role in nouns:
            found.append((nouns[role], form or "name"))
        elif slot.count("|") != 1:
            raise InputError(
                f"the template {template!r} cannot fill {{{slot}}}. "
                f"It can use {' and '.join(nouns) or 'word'}, and pairs such as {{is|are}}."
            )
    return found


def subject_of(template: str, nouns: Mapping[str, Noun]) -> tuple[Noun, str]:
    """The first noun and its form. Each `{is|are}` agrees with it."""
    slots = _slots(template, nouns)
    if not slots:
        raise InputError(f"the template {template!r} must mention {' or '.join(nouns)}")
    return slots[0]


def fill(template: str, nouns: Mapping[str, Noun], plural: bool) -> str:
    forms = iter(_slots(template, nouns))
    pieces = list(_parts(template))
    for place in range(1, len(pieces), 2):
        if "|" in pieces[place]:
            pieces[place] = pieces[place].split("|")[plural]
        else:
            noun, form = next(forms)
            pieces[place] = noun.form(form)
    return " ".join(filter(None, "".join(pieces).split(" ")))


def capitalise(sentence: str) -> str:
    return sentence[:1].upper() + sentence[1:]


def fill_phrase(template: str, **nouns: Noun) -> str:
    subject, form = subject_of(template, nouns)
    return fill(template, nouns, subject.is_plural(form))


def fill_sentence(template: str, **nouns: Noun) -> str:
    return capitalise(fill_phrase(template, **nouns))


def fill_cloze(template: str, separator: str | None, **nouns: Noun) -> Cloze:
    """Fill a template whose target is in square brackets."""
    match = _TARGET.fullmatch(template)
    if not match:
        raise InputError(f"the template {template!r} must have one target in [square brackets]")
    subject, form = subject_of(template, nouns)
    context, target, suffix = (
        fill(part, nouns, subject.is_plural(form)) for part in match.groups()
    )
    cloze = Cloze(capitalise(context), target if context else capitalise(target), suffix)
    text, start, end = cloze.joined(separator)
    for part, written, joined in (
        (context, match[1][-1:], text[start]),
        (suffix, match[3][:1], text[end : end + 1]),
    ):
        if part.strip() and (written == " ") != (joined == " "):
            raise InputError(
                f"the template {template!r} is not spaced as it would be scored: {text!r}. "
                "Space it so, or name what goes around the target with --separator."
            )
    return cloze
