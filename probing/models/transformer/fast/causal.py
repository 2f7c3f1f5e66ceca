"""Rows for a causal model. The last token is never fed, since nothing is read after it."""

import itertools
import math
from collections.abc import Iterator, Sequence

from probing.models.transformer.cloze_tokens import Encoded
from probing.models.transformer.fast.rows import ANY_SPACE, Row, Tree

_USUAL_WIDTH, _WIDTH_IN_BLOCKS = 64, 768
_SORT_WITHIN_ROWS = 256


def causal_rows(
    encoded: Sequence[Encoded], slots: Sequence[int], tree_limit: int, in_blocks: bool
) -> Iterator[Row]:
    """Texts of up to `tree_limit` tokens are packed as trees, and longer ones go a row each."""
    order = sorted(range(len(encoded)), key=lambda position: encoded[position].ids)
    alone = [position for position in order if len(encoded[position].ids) > tree_limit]
    alone.sort(key=lambda position: -len(encoded[position].ids))
    for ids, twins in itertools.groupby(alone, lambda position: encoded[position].ids[:-1]):
        path = range(len(ids))
        yield Row(ids, [read for at in twins for read in _reads(encoded[at], slots[at], path)])
    packed = ((encoded[at], slots[at]) for at in order if len(encoded[at].ids) <= tree_limit)
    trees = _trees(packed, tree_limit, in_blocks)
    while some := list(itertools.islice(trees, _SORT_WITHIN_ROWS)):
        yield from sorted(some, key=lambda row: -len(row.ids))


def _reads(cloze: Encoded, slot: int, path: Sequence[int]) -> Iterator[tuple[int, int, int]]:
    """`path` gives the place in the row of each of the cloze's tokens."""
    places, tokens = path[cloze.start - 1 : cloze.stop - 1], cloze.ids[cloze.start : cloze.stop]
    return zip(
        itertools.chain(places, (path[place - 1] for place in cloze.spaces)),
        itertools.chain(tokens, itertools.repeat(ANY_SPACE)),
        itertools.count(slot),
    )


def _trees(clozes: Iterator[tuple[Encoded, int]], limit: int, in_blocks: bool) -> Iterator[Row]:
    """In sorted order, a text shares the most with the one just before it."""
    ids: list[int] = []
    path: list[int] = []
    previous: list[int] = []
    deepest = 0
    row = Row(ids, [], tree := Tree([], []))
    for cloze, slot in clozes:
        fed = cloze.ids[:-1].tolist()
        shared = _shared_length(previous, fed)
        deepest = max(deepest, len(fed))
        # Every block pays for the deepest text of its row, so a row holds texts of like depth.
        width = _best_width(shared, in_blocks and deepest - shared <= _USUAL_WIDTH)
        if ids and len(ids) + len(fed) - shared > min(width, limit):
            yield row
            ids, shared, deepest = [], 0, len(fed)
            row = Row(ids, [], tree := Tree([], []))
        path = [*path[:shared], *range(len(ids), len(ids) + len(fed) - shared)]
        ids += fed[shared:]
        tree.depths.extend(range(shared, len(fed)))
        tree.ends.extend([0] * (len(fed) - shared))
        if shared < len(fed):
            for place in path:
                tree.ends[place] = len(ids)
        row.reads.extend(_reads(cloze, slot, path))
        previous = fed
    if ids:
        yield row


def _shared_length(first: list[int], second: list[int]) -> int:
    for place, (one, other) in enumerate(zip(first, second, strict=False)):
        if one != other:
            return place
    return min(len(first), len(second))


def _best_width(shared: int, in_blocks: bool) -> float:
    """A new row feeds the shared tokens again, while plain attention grows with a row's width."""
    if in_blocks:
        return _WIDTH_IN_BLOCKS + 2 * shared
    return max(_USUAL_WIDTH, shared + _USUAL_WIDTH / 2 * math.sqrt(shared))
