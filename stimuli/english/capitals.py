"""The capitals that a name has in mid-sentence, decided for each word."""

import enum
import re
from collections.abc import Sequence

from stimuli.english.lexicon import senses_of
from stimuli.english.words import FUNCTION_WORDS

_WORD = re.compile(r"[^\W_]+(?:['’][^\W_]+)*")


class Style(enum.Enum):
    """How most of a list is typed. Only among lower-case names does a capital mean something."""

    LOWER = enum.auto()
    CAPITALISED = enum.auto()
    UPPER = enum.auto()


def style_of(names: Sequence[str]) -> Style:
    cased = [name for name in names if name[0].isalpha()]
    if 2 * sum(name[0].isupper() for name in cased) <= len(cased):
        return Style.LOWER
    upper = [name for name in cased if name.isupper()]
    # Short ones may be abbreviations, which are in capitals in any style.
    is_upper = upper == cased or (2 * len(upper) > len(cased) and max(map(len, upper)) > 4)
    return Style.UPPER if is_upper else Style.CAPITALISED


def as_common_noun(name: str, core: str, spelling: str, style: Style) -> str:
    """`core` is the part of the name that the lexicon has: as `spelling`, or in lower case."""
    before, _, after = name.rpartition(core) if core else (name, "", "")
    is_abbreviation = style is Style.LOWER and core.isupper() and len(core) <= 4
    if not is_abbreviation:
        core = _with_capitals_of(spelling, core)
    return _modifiers(before, style) + core + _modifiers(after, style)


def as_name(name: str, spelling: str, style: Style) -> str:
    """`spelling` is the lexicon's, or "". Capitals that the user chose are kept."""
    if spelling and name in (name.lower(), name.upper(), name.title(), name.capitalize()):
        return _with_capitals_of(spelling, name)
    if style is Style.UPPER or name.islower() or name == name.title():
        return _WORD.sub(_titled, name)
    return name


def _titled(word: re.Match[str]) -> str:
    is_minor = word.start() and word[0].lower() in FUNCTION_WORDS and len(word[0]) > 1
    return word[0].lower() if is_minor else word[0].capitalize()


def _with_capitals_of(spelling: str, name: str) -> str:
    """The user's letters and punctuation, with the lexicon's capitals."""
    capitals = (letter.isupper() for letter in spelling.removeprefix("the ") if letter.isalnum())
    return "".join(
        letter.upper() if letter.isalnum() and next(capitals, False) else letter.lower()
        for letter in name
    )


def _modifiers(text: str, style: Style) -> str:
    """Names stay names inside a common noun: "New Zealand lamb", "English bulldog"."""
    words = list(_WORD.finditer(text))
    if not words:
        return text
    start = words[0].start()
    for word in reversed(words[:3]):
        if spelling := _only_spelling(text[start : word.end()]):
            first = _with_capitals_of(spelling, text[start : word.end()])
            return text[:start] + first + _modifiers(text[word.end() :], style)
    return text[:start] + _modifier(words[0][0], style) + _modifiers(text[words[0].end() :], style)


def _only_spelling(name: str) -> str:
    """The name's capitals, if it has them in every sense."""
    if len(name) == 1 or any(word.lower() in FUNCTION_WORDS for word in _WORD.findall(name)):
        return ""
    senses = senses_of(re.sub(r"(?i)['’]s$", "", name))
    return senses[0].spelling if senses and all(sense.spelling for sense in senses) else ""


def _modifier(word: str, style: Style) -> str:
    """Lower case, but for capitals that no style explains: iPod, X-ray, Eton mess."""
    if len(word) == 1 and word != "A":
        return word
    if style is Style.LOWER:
        senses = senses_of(word)
        is_common = senses and not any(sense.spelling for sense in senses)
        return word.lower() if is_common or word.lower() in FUNCTION_WORDS else word
    if not re.search("(?i)[aeiouy]|[^a-z0-9]", word) and word != word.capitalize():  # SSD
        return word
    is_styled = style is Style.UPPER or word in (word.title(), word.capitalize())
    return word.lower() if is_styled else word
