"""The words of a noun phrase, and the one among them that inflects."""

import re
import unicodedata

PREPOSITIONS = """about against around at by for from in into of on over to under with without
    de du au"""
FUNCTION_WORDS = frozenset(f"{PREPOSITIONS} a an the and or as is it that which you your".split())

_AFTER_HEAD = re.compile(
    rf" (?:{'|'.join(PREPOSITIONS.split())}|that|which|who|where|you|your|we|à la"
    r"|(?:made|found|used|worn|kept|seen|eaten|played|sold|bought|\w{3,}ed) (?:of|in|on|at|by|for"
    r"|to|with|from|as)) (?=\S)|-(?:in|of|at)-(?=\S+$)",
    re.IGNORECASE,
)


def key_of(name: str) -> str:
    """What "Ice-cream", "ice cream" and "icecream" share, as do "café" and "cafe"."""
    return "".join(filter(str.isalnum, unicodedata.normalize("NFKD", name.casefold())))


def around_head(name: str) -> tuple[str, str, str]:
    """Split at the word that inflects: ("old ", "bird", " of prey")."""
    after = _AFTER_HEAD.search(name, 1)
    phrase = name[: after.start()] if after else name
    last = re.search(r"[^ /-]+$", phrase)
    start = last.start() if last else 0
    return phrase[:start], phrase[start:], name[len(phrase) :]


def tails(name: str) -> list[str]:
    """The name and its ever shorter cores: "old bird of prey", "bird of prey", ..., "bird"."""
    before, head, after = around_head(name)
    starts = [0, *(gap.end() for gap in re.finditer(r"[ /-]+", before))]
    cores = [before[start:] + head for start in starts]
    return [core + after for core in cores] + cores if after else cores


def without_gloss(name: str) -> tuple[str, str]:
    """("bat", "animal") from "bat (animal)"."""
    match = re.fullmatch(r"(.*?\w.*?) ?[(\[]([^()\[\]]*)[)\]]", name)
    return (match[1], match[2]) if match else (name, "")


def without_article(name: str) -> tuple[str, str]:
    """("a", "bird") from "A bird"."""
    match = re.fullmatch(r"(an?|the) (\w\S.*)", name, re.IGNORECASE)
    return (match[1].lower(), match[2]) if match else ("", name)
