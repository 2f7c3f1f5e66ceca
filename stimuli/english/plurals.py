"""From a noun phrase to its plural, and back."""

import re

from stimuli.english.lexicon import entry, singulars_of
from stimuli.english.suffixes import looks_plural, regular_plural
from stimuli.english.words import around_head

_SINGULAR_VERB = {"are": "is", "have": "has", "do": "does", "go": "goes", "don't": "doesn't"}
_PLURAL_VERB = {one: many for many, one in _SINGULAR_VERB.items()}
_UNCHANGING = r"(?:can|could|may|might|must|should|will|would|you|we|people|an?|the|\w+ed)\b"
_RELATIVE_VERB = re.compile(rf"^( (?:that|which|who) )(?!{_UNCHANGING})([\w']+)")


def plural(name: str) -> str:
    if " " in (whole := entry(name).plural).replace("-", " "):
        return _with_case_of(name, whole)
    if pair := re.fullmatch(r"(\S+) and (\S+)", name):
        return " and ".join(word if looks_plural(word) else plural(word) for word in pair.groups())
    before, head, after = around_head(name)
    listed = "" if head.isupper() else entry(head).plural
    if listed:
        head = _with_case_of(head, listed)
    elif re.fullmatch(r"[A-Z]\w+[^aeiou]y", head):  # Kennedys, Chevys
        head += "s"
    else:
        head = regular_plural(head)
    return before + head + _RELATIVE_VERB.sub(lambda at: at[1] + _plural_verb(at[2]), after)


def singular(name: str) -> str:
    """The name itself, if it is no plural or has no singular."""
    before, head, after = around_head(name)
    one = _singular_word(head)
    if one == head:
        return name
    return before + one + _RELATIVE_VERB.sub(lambda at: at[1] + _singular_verb(at[2]), after)


def _singular_word(word: str) -> str:
    own = entry(word)
    types = {sense.noun_type for sense in own.senses if not sense.spelling}
    is_subject = word.endswith("ics") and "mass" in types
    if "count" in types or is_subject or own.has_kinds is not None:
        return word
    for key in singulars_of(word):
        if plural(key) == word.lower():
            return _with_case_of(word, key)
    if not types and looks_plural(word):
        return _without_s(word)
    return word


def _without_s(word: str) -> str:
    if re.search(r"\w\wies$", word):
        return word.removesuffix("ies") + "y"
    return re.sub(r"(?:(?<=ss|ch|sh)|(?<=x))es$|(?<!s)s$", "", word)


def _with_case_of(model: str, word: str) -> str:
    return word[:1].upper() + word[1:] if model[:1].isupper() else word


def _singular_verb(verb: str) -> str:
    return _SINGULAR_VERB.get(verb) or regular_plural(verb)


def _plural_verb(verb: str) -> str:
    return _PLURAL_VERB.get(verb) or _without_s(verb)
