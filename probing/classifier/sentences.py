"""Where the sentences of a text lie."""

import itertools

import regex

from baselines.ngram.words import SENTENCE_END

# Also a paragraph, other scripts' full stops, and the lost space of "the end.Next", as scraped.
_END = regex.compile(
    SENTENCE_END.pattern + r"|\n\s*\n|[।؟۔]|(?<=\p{Ll}{2})[.!?][\"”]?(?=[\"“]?\p{Lu}[\p{Ll} ])"
)
_SAYS_SOMETHING = regex.compile(r"\p{L}")
_GOES_ON = regex.compile(r"\s*[\p{Ll}\p{Pe}\p{Pf}.!?]")


def sentences_of(text: str) -> list[str]:
    """Joined, they are the text. Each has a letter, unless the text has none."""
    starts, last_letter = [0], regex.search(r"(?r)\p{L}", text)
    for end in (found.end() for found in _END.finditer(text)):
        has_more = last_letter and end <= last_letter.start()
        if has_more and _SAYS_SOMETHING.search(text, starts[-1], end) and not _goes_on(text, end):
            starts.append(end)
    return [text[start:end] for start, end in itertools.pairwise([*starts, len(text)])]


def _goes_on(text: str, end: int) -> bool:
    """After "e.g. " or '"Stop!" ', but not where a whole text is in lower case."""
    return bool(_GOES_ON.match(text, end)) and text[0].isupper()
