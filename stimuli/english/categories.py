"""A category's name, from the heading that it has in the norms."""

import re

from stimuli.english.capitals import as_common_noun, style_of
from stimuli.english.lexicon import commonest, entry, known_core, senses_of
from stimuli.english.plurals import plural, singular
from stimuli.english.suffixes import looks_mass
from stimuli.english.words import around_head, tails, without_article, without_gloss

_CONJUNCTION = re.compile(r",? (?:and|or|&|and/or) |, | ?/ ?")


def category_forms(written: str) -> dict[str, str]:
    """The singular `name` and its `noun_type`, and a `plural` where it has several heads."""
    name = in_mid_sentence(without_article(without_gloss(written)[0])[1])
    parts = _conjuncts(name)
    singulars = [singular(part) for part in parts]
    counted = [one != part or _is_counted(one) for part, one in zip(parts, singulars, strict=True)]
    if len(parts) == 1:
        return {"name": singulars[0], "noun_type": "count" if counted[0] else _uncounted_type(name)}
    if not all(counted):
        return {"name": _listed(singulars, "or"), "noun_type": "plural", "plural": name}
    plurals = _listed([plural(one) for one in singulars], "and")
    return {"name": _listed(singulars, "or"), "noun_type": "count", "plural": plurals}


def _is_counted(name: str) -> bool:
    """Whether a member can be "a" one: a bird, a metal, but not a furniture."""
    for core in tails(name):
        if (has_kinds := entry(core).has_kinds) is not None:
            return has_kinds
    senses = senses_of(around_head(name)[1])
    return commonest(senses).noun_type == "count" if senses else not looks_mass(name)


def _uncounted_type(name: str) -> str:
    senses = known_core(name)[1]
    return "plural" if senses and commonest(senses).noun_type == "plural" else "mass"


def in_mid_sentence(written: str) -> str:
    """A heading's capitals are a style. Those after a lower-case start are the user's choice."""
    if written[0].islower() and not written.islower():
        return written
    core, senses = known_core(written)
    spelling = commonest(senses).spelling if senses else ""
    return as_common_noun(written, core, spelling, style_of([written]))


def _conjuncts(name: str) -> list[str]:
    """ "Fruits and vegetables" has two heads, and "black and white animal" has one."""
    parts = _CONJUNCTION.split(name)
    if not all(parts) or around_head(name)[2]:
        return [name]
    are_nouns = all(singular(part) != part for part in parts[:-1]) or " " not in parts[-1]
    return parts if are_nouns else [name]


def _listed(names: list[str], conjunction: str) -> str:
    return f"{', '.join(names[:-1])} {conjunction} {names[-1]}"
