""" "A" or "an", by the sound that a name begins with."""

import re
import unicodedata

from stimuli.english.lexicon import entry

_LETTERS_WITH_AN = "aefhilmnorsx"
_SILENT_H = re.compile(r"h(?:our|onest|onou?r|eir|ors\b|omage)|yt|yl|x[^aeiouy]")
# Vowels that are said as "you" or "w". The prefix un- is not one: a unit, but an unimportant one.
_SAID_AS_CONSONANT = re.compile(
    r"e[uw]|on(?:ce|e(?![ri]))|ou(?:ija|i\b)|ui|uk[eru]|ub[iu]|ug[ar]|unanim|unary"
    r"|uni(?![mn]|d[ei][^r]|ro|ss)|u[flrstv][aeiouy]"
)
_SAID_AS_WORD = re.compile(r"[^AEIOU]{1,2}[AEIOU][A-Z]{2,}|LAN|RAM|ROM|SIM")  # NASA, but not HIV


def article(name: str) -> str:
    plain = "".join(
        filter(lambda c: not unicodedata.combining(c), unicodedata.normalize("NFD", name))
    )
    first = re.search(r"\d[\d,]*|[^\W\d_]+", plain)
    return "an" if first and _begins_with_vowel(first[0]) else "a"


def _begins_with_vowel(word: str) -> bool:
    if word[0].isdigit():
        return _number_begins_with_vowel(word.replace(",", ""))
    if _is_spelt_out(word):
        return word[0].lower() in _LETTERS_WITH_AN
    word = word.lower()
    return bool(_SILENT_H.match(word)) or (
        word[0] in "aeiou" and not _SAID_AS_CONSONANT.match(word)
    )


def _number_begins_with_vowel(digits: str) -> bool:
    """Eight, eleven and eighteen do, also before "thousand", and as in "1800s"."""
    leads = len(digits) % 3 == 2 or len(digits) == 4
    return digits[0] == "8" or (digits[:2] in ("11", "18") and leads)


def _is_spelt_out(word: str) -> bool:
    if len(word) == 1 or not re.search("[aeiouy]", word, re.IGNORECASE):
        return not word.startswith(("Mc", "Mr", "St"))
    is_word = any(not sense.spelling for sense in entry(word).senses) and len(word) > 3
    return word.isupper() and not is_word and not _SAID_AS_WORD.fullmatch(word)
