"""What a noun's ending says of its number, where nothing else is known."""

import re

_PLURAL_ENDINGS = [
    (re.compile(pattern), ending)
    for pattern, ending in [
        (r"(fish|craft|sheep|deer|^[A-Z]\w+ese)$", r"\1"),
        (r"(?<=[a-z]{3})(?<!hu)man$", "men"),
        (r"(kni|wi)fe$", r"\1ves"),
        (r"(shel|wol|loa|lea)f$", r"\1ves"),
        (r"(hero|potato|tomato)$", r"\1es"),
        (r"sis$", "ses"),
        (r"([^aeiou]|qu)y$", r"\1ies"),
        (r"(s|x|z|ch|sh)$", r"\1es"),
    ]
]
_SINGULAR_ENDINGS = [
    ("s", ""), ("es", ""), ("ies", "y"), ("men", "man"), ("ses", "sis"), ("ves", "fe"), ("ves", "f")
]  # fmt: skip
_MASS_ENDINGS = re.compile(
    r"(ness|ism|ology|graphy|itis|osis|emia|phobia|ware|wear|[a-z]{2}[^r]ing|[a-z]{4}ics)$"
)


def regular_plural(word: str) -> str:
    if word.isupper() or not word[-1:].isalpha():
        return word + "s"
    for pattern, ending in _PLURAL_ENDINGS:
        if pattern.search(word):
            return pattern.sub(ending, word)
    return word + "s"


def possible_singulars(word: str) -> list[str]:
    """The words of which this could be a regular plural, the likeliest first."""
    return [
        word.removesuffix(ending) + singular
        for ending, singular in _SINGULAR_ENDINGS
        if word.endswith(ending) and len(word) > len(ending) + 1 and not word.endswith("ss")
    ]


def looks_plural(word: str) -> bool:
    return bool(re.search(r"\w[^sui'’]s$", word))


def looks_mass(word: str) -> bool:
    return bool(_MASS_ENDINGS.search(word))
