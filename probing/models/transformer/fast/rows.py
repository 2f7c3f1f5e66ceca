"""The rows that a model is fed, and their grouping into batches."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import NamedTuple

ANY_SPACE = -1  # in place of a token: any of those that begin with a space


class Tree(NamedTuple):
    """Texts that share a row, in depth-first order. Token j's descendants end before `ends[j]`."""

    depths: list[int]
    ends: list[int]


class Row(NamedTuple):
    ids: Sequence[int]
    # (place, token, slot): the log-probability of `token` at `place` is result number `slot`.
    reads: list[tuple[int, int, int]]
    tree: Tree | None = None


def _fits(batch: Sequence[Row], row: Row, token_budget: int) -> bool:
    """Only trees are padded, since their masks are known to be obeyed. Widest rows come first."""
    if not batch:
        return True
    width, first = len(row.ids), batch[0]
    if bool(row.tree) != bool(first.tree) or width > len(first.ids):
        return False
    alike = width >= 0.75 * len(first.ids) if row.tree else width == len(first.ids)
    return alike and (len(batch) + 1) * len(first.ids) <= token_budget


def batches(rows: Iterable[Row], token_budget: Callable[[], int]) -> Iterator[list[Row]]:
    """The budget may shrink on the way."""
    batch: list[Row] = []
    for row in rows:
        if not _fits(batch, row, token_budget()):
            yield batch
            batch = []
        batch.append(row)
    if batch:
        yield batch
