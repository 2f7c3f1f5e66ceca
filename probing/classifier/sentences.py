"""Where the sentences of a text lie."""

import itertools

import regex

from baselines.ngram.words import SENTENCE_END

# Also a paragraph, other scripts' full stops, and the lost space of "the end.Next", as scraped.
_END = regex.compile(
    SENTENCE_END.pattern + r"|\n\s*\n|[।؟۔]|(?<=\p{Ll}{2})[.!?][\"”]?(?=[\"“]?\p{Lu}[\p{Ll} ])"
)
_SAYS_SOMETHING = regex.compile(r"\p{L}")
_OPENS_IN_LOWER_CASE = regex.compile(r"[^\p{L}\p{N}]*\p{Ll}")
_GOES_ON = regex.compile(r"\s*[\p{Ll}\p{Pe}\p{Pf}.!?]")  # after "e.g. " or '"Stop!" '


def sentences_of(text: str) -> list[str]:
    """Joined, they are the text. Each has a letter, unless the text has none."""
    starts, last_letter = [0], regex.search(r"(?r)\p{L}", text)
    uses_capitals = not _OPENS_IN_LOWER_CASE.match(text)
    for end in (found.end() for found in _END.finditer(text)):
        has_more = last_letter and end <= last_letter.start()
        goes_on = uses_capitals and _GOES_ON.match(text, end)
        if has_more and not goes_on and _SAYS_SOMETHING.search(text, starts[-1], end):
            starts.append(end)
    return [text[start:end] for start, end in itertools.pairwise([*starts, len(text)])]
