"""What a writer puts between two pieces of text."""

import regex

_UNSPACED = (
    r"[\p{scx=Han}\p{scx=Hiragana}\p{scx=Katakana}\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}\p{Tibetan}]"
    r"(?<![\x00-\u036f])"  # the middle dot and some accents count as Han too
)
_FULL_WIDTH_MARK = r"(?=\p{P})[\u3001-\u303f\uff01-\uff65]"
_QUOTES = "\"'“”‘’"
_HAS_UNSPACED = regex.compile(_UNSPACED)
_LEANS_LEFT = regex.compile(
    rf"""[,;:!?%…،؛؟।\p{{Pe}}] | {_FULL_WIDTH_MARK}
    | ['.\p{{Pf}}](?!\w)  # not .22, 'twas or »Halt
    | (?:['’](?:s|d|m|t|ll|re|ve)|n['’]t)\b
    | [-‐‑]\p{{L}}""",
    regex.VERBOSE | regex.IGNORECASE,
)
_LEANS_RIGHT = regex.compile(
    rf"""(?: [\p{{Ps}}¿¡] | {_FULL_WIDTH_MARK} | \w[-‐‑]
    | (?<!\S)(?:[{_QUOTES}«]|(?:[cdjlmnst]|qu)['’])  # an opening quotation mark, or l'
    )$""",
    regex.VERBOSE | regex.IGNORECASE,
)
_EDGE = 4  # characters on either side that settle it


def has_unspaced_script(text: str) -> bool:
    return not text.isascii() and bool(_HAS_UNSPACED.search(text))


def line_breaks(before: str, after: str) -> str:
    """Those that stand between the two texts, without the spaces around them."""
    between = before[len(before.rstrip()) :] + after[: len(after) - len(after.lstrip())]
    return "\n" * (between.count("\n") or between.count("\r"))


def leans_left(before: str, after: str) -> bool:
    """Whether `after` opens with closing punctuation, a clitic or the rest of a hyphenated word."""
    if after.startswith('"'):
        return before.count('"') % 2 == 1
    return bool(_LEANS_LEFT.match(after))


def space_between(before: str, after: str) -> str:
    """For two stripped texts, of which neither is empty."""
    end = before[-_EDGE:]
    if leans_left(before, after) or _LEANS_RIGHT.search(end):
        return ""
    edges = end.rstrip(_QUOTES)[-1:], after[:_EDGE].lstrip(_QUOTES)[:1]
    return "" if all(map(has_unspaced_script, edges)) else " "
