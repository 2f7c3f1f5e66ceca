"""Telling norms in another language from English norms with rare words."""

import unicodedata
from collections.abc import Collection

# Each language's name and wordfreq list. Large lists know more nouns, but are slow to read.
_LANGUAGES = {
    "de": ("German", "large"),
    "nl": ("Dutch", "large"),
    "fr": ("French", "large"),
    "es": ("Spanish", "large"),
    "it": ("Italian", "small"),
    "pt": ("Portuguese", "small"),
    "pl": ("Polish", "small"),
    "cs": ("Czech", "small"),
    "sv": ("Swedish", "small"),
    "nb": ("Norwegian", "small"),
    "da": ("Danish", "small"),
    "fi": ("Finnish", "small"),
    "hu": ("Hungarian", "small"),
    "ro": ("Romanian", "small"),
    "tr": ("Turkish", "small"),
}
_SHORTEST = 5  # a shorter nonce word is often a word somewhere
_TEN_TIMES = 100  # in centibels, as wordfreq's bands are
_UNSEEN = 900


def foreign_language(unknown: Collection[str], total: int) -> tuple[str, set[str]] | None:
    """The language and its items, if many of `total` items are among the `unknown` and are in it.

    Being unknown is not enough, since nonce words and rare terms are too.
    """
    if len(unknown) < max(2, 0.4 * total):
        return None
    needed = max(2, 0.25 * total)
    if len(in_script := {name for name in unknown if not _is_latin(name)}) >= needed:
        return "another language", in_script
    names = {name: name.casefold().split() for name in unknown if len(name) >= _SHORTEST}
    words = {word for parts in names.values() for word in parts}
    english = _rarities(words, "en", "large")
    found = {}
    for code, (language, size) in _LANGUAGES.items():
        rarities = _rarities(words, code, size).items()
        own = {
            word for word, rarity in rarities if rarity + _TEN_TIMES < english.get(word, _UNSEEN)
        }
        found[language] = {name for name, parts in names.items() if own.issuperset(parts)}
    best = max(found, key=lambda language: len(found[language]))
    return (best, found[best]) if len(found[best]) >= needed else None


def _is_latin(name: str) -> bool:
    return all("LATIN" in unicodedata.name(letter, "") for letter in name if letter.isalpha())


def _rarities(words: set[str], language: str, size: str) -> dict[str, int]:
    import wordfreq  # takes a moment, and English norms do without it

    bands = enumerate(wordfreq.get_frequency_list(language, size))
    return {word: rarity for rarity, band in bands for word in words.intersection(band)}
