"""The one exception that bad input raises."""

from __future__ import annotations

import difflib
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from collections.abc import Collection, Hashable, Sequence

    import pandas as pd


class InputError(ValueError):
    """Something the user can put right. The message names the cause."""


class ClozeError(InputError):
    """A cloze that cannot be scored, with its place in the list that it came in."""

    def __init__(self, position: int, cause: str) -> None:
        super().__init__(position, cause)
        self.position = position
        self.cause = cause

    def __str__(self) -> str:
        return f"row {self.position + 1}: {self.cause}"


def source_of(table: pd.DataFrame) -> str:
    return str(table.attrs.get("source", "the table"))


def row_error(table: pd.DataFrame, row: Hashable, cause: str) -> InputError:
    """Tables are indexed by their rows' numbers in the file that they came from."""
    return InputError(f"{source_of(table)}, row {row}: {cause}")


def refuse_first(table: pd.DataFrame, faulty: pd.Series, cause: str) -> None:
    """Raise for the first faulty row. `cause` may name that row's cells, as in `{item!r}`."""
    if faulty.any():
        position = int(faulty.to_numpy().argmax())
        raise row_error(table, table.index[position], cause.format_map(table.iloc[position]))


def unknown_name(kind: str, name: str, known: Collection[str]) -> InputError:
    near = "".join(f" Did you mean {one!r}?" for one in difflib.get_close_matches(name, known, 1))
    return InputError(f"there is no {kind} {name!r}.{near} The {kind}s are {', '.join(known)}.")


def listed(words: Sequence[str], most: int = 8) -> str:
    rest = f" and {len(words) - most:,} more" if len(words) > most else ""
    return ", ".join(words[:most]) + rest


def missing_extra(package: str, extra: str) -> InputError:
    return InputError(
        f'{package} is not installed. In the project\'s folder, run: pip install ".[{extra}]"'
    )
