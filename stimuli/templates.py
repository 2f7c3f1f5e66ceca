"""Sentence templates: reading them from TOML, and filling them in."""

import functools
import os
import re
import tomllib
from collections.abc import Mapping
from pathlib import Path
from typing import Any, NamedTuple

from stimuli.cloze import Cloze
from stimuli.errors import InputError
from stimuli.norms import DATA
from stimuli.nouns import NOUN_TYPES, Lexicon, Noun
from stimuli.tables.formats import read_text

_SLOT = re.compile(r"\{([^{}]*)\}")
_TARGET = re.compile(r"([^][]*)\[([^][]+)\]([^][]*)")
_ANY = "*"
# A dict gives the keys allowed, a list its members, and a tuple the alternatives.
_SHAPE = {
    "language": str,
    "tsv": {"sentences": [str]},
    "cbi": {
        "premise": str,
        "conclusion": str,
        "default_controls": [str],
        "words": {_ANY: [str]},
        "frames": [{"predicate": str, "words": (str, [str]), "only": [str], "except": [str]}],
    },
    "bridge": {"frames": [str]},
    "twoway": {"verification": [str], "generation": [str], "prior": [str]},
    "rate": {"prompts": [str], "scale": [str]},
    "categories": {_ANY: {_ANY: str}},
}


class Templates(NamedTuple):
    source: str
    sections: Mapping[str, Any]
    lexicon: Lexicon

    def need(self, task: str, key: str) -> Any:
        if key not in self.sections.get(task, {}):
            raise InputError(f"{self.source}: the task {task} needs `{key}` under [{task}]")
        return self.sections[task][key]


def load_templates(path: str | os.PathLike[str] | None = None) -> Templates:
    """The built-in English templates with the file's keys laid over them, or another language."""
    own = {} if path is None else _read(Path(path).expanduser())
    is_english = re.split("[-_]", own.get("language", "en").lower())[0] in ("en", "english")
    sections = _overlay(_read(DATA / "english.toml"), own) if is_english else own
    return Templates(str(path or "english"), sections, Lexicon(is_english, sections["categories"]))


def _read(path: Path) -> dict[str, Any]:
    if not path.is_file():
        raise InputError(f"{path}: there is no such file")
    try:
        sections = tomllib.loads(read_text(path))
    except tomllib.TOMLDecodeError as error:
        raise InputError(f"{path}: this is not TOML. {error}") from None
    if fault := _fault(sections, _SHAPE, ""):
        raise InputError(f"{path}: {fault}")
    categories = {name.lower(): forms for name, forms in sections.get("categories", {}).items()}
    for name, forms in categories.items():
        if not {forms.get("noun_type", "count"), forms.get("items", "count")} <= set(NOUN_TYPES):
            raise InputError(f"{path}: {name}'s noun types must be {' or '.join(NOUN_TYPES)}")
    return {**sections, "categories": categories}


def _fault(value: Any, shape: Any, where: str) -> str | None:
    if isinstance(shape, tuple):
        faults = [_fault(value, alternative, where) for alternative in shape]
        return faults[-1] if all(faults) else None
    if shape is str:
        return None if isinstance(value, str) else f"`{where}` must be text in quotation marks"
    if isinstance(shape, list):
        if not (isinstance(value, list) and value):
            return f"`{where}` must be a list with something in it"
        return next(filter(None, (_fault(member, shape[0], where) for member in value)), None)
    if not isinstance(value, dict):
        return f"`{where}` must be a table"
    for key, member in value.items():
        inner = f"{where}.{key}".lstrip(".")
        if key not in shape and _ANY not in shape:
            return f"`{inner}` is not a setting. Those here are {', '.join(shape)}."
        if fault := _fault(member, shape.get(key, shape.get(_ANY)), inner):
            return fault
    return None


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


def fill_sentence(template: str, **nouns: Noun) -> str:
    subject, form = subject_of(template, nouns)
    return capitalise(fill(template, nouns, subject.is_plural(form)))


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
