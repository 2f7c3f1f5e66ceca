"""Rows for a masked model: each distinct masked input once, grouped by exact length."""

from collections.abc import Iterator, Sequence

from probing.models.transformer.cloze_tokens import Encoded
from probing.models.transformer.fast.rows import Row

_MERGE_WITHIN_TOKENS = 2_000_000  # bounds the memory that finding duplicates takes


def masked_rows(
    encoded: Sequence[Encoded], slots: Sequence[int], mask: int, pll: str | None
) -> Iterator[Row]:
    """`slots` gives the result number of each cloze's first target token."""
    pending: dict[tuple[int, ...], Row] = {}
    width = 0
    for position in sorted(
        range(len(encoded)), key=lambda at: (-len(encoded[at].ids), encoded[at].ids)
    ):
        cloze = encoded[position]
        if len(cloze.ids) != width or len(pending) * width > _MERGE_WITHIN_TOKENS:
            yield from pending.values()
            pending, width = {}, len(cloze.ids)
        ids = tuple(cloze.ids)
        for slot, place in enumerate(range(cloze.start, cloze.stop), slots[position]):
            until = _masked_until(cloze, place, pll)
            masked = ids[:place] + (mask,) * (until - place) + ids[until:]
            pending.setdefault(masked, Row(masked, [])).reads.append((place, ids[place], slot))
    yield from pending.values()


def _masked_until(cloze: Encoded, place: int, pll: str | None) -> int:
    if pll == "target-l2r":
        return cloze.stop
    until = place + 1
    while pll == "word-l2r" and until < cloze.stop and cloze.joins[until - cloze.start]:
        until += 1
    return until
