"""Token scores as a table, by token or summed into words."""

import bisect
import itertools
import re
from collections.abc import Iterable, Iterator

import pandas as pd

from probing.models.abilities import Piece, Score
from stimuli.cloze import Passage


def token_table(scored: Iterable[tuple[Passage, list[Piece]]], per: str) -> pd.DataFrame:
    positions, rows = [], []
    for position, (passage, pieces) in enumerate(scored):
        if per == "word":
            units: list[tuple] = list(_words(passage, pieces))
        else:
            units = [
                (one.token, _written(passage, one), one.logprob, 1, int(one.unknown))
                for one in pieces
            ]
        positions += [position] * len(units)
        rows += [(number, *unit) for number, unit in enumerate(units, 1)]
    names = ["word"] if per == "word" else ["token", "token_text"]
    return pd.DataFrame(rows, index=positions, columns=["position", *names, *Score._fields])


def _written(passage: Passage, piece: Piece) -> str:
    """Tokens that split a character each show all of it."""
    text = passage.text[piece.start : piece.end]
    return text.strip() or text or " "


def _words(passage: Passage, pieces: list[Piece]) -> Iterator[tuple[str, float, int, int]]:
    """A word is what stands between spaces, and takes the space before it."""
    words = list(re.compile(r"\S+").finditer(passage.text, passage.start, passage.end))
    ends = [word.end() for word in words]

    def word_of(piece: Piece) -> int:
        return min(bisect.bisect_right(ends, piece.start), len(words) - 1)

    for first, group in itertools.groupby(pieces, word_of):
        members = list(group)
        last = max(first, bisect.bisect_left(ends, members[-1].end))  # a token may span a space
        text = passage.text[words[first].start() : ends[last]]
        n_unknown = sum(piece.unknown for piece in members)
        yield text, sum(piece.logprob for piece in members), len(members), n_unknown
