"""Codes for a missing rating, such as 99, which would pass for ratings."""

from collections.abc import Sequence
from typing import TypeAlias

import pandas as pd

from stimuli.errors import row_error

Missing: TypeAlias = str | float | Sequence[str | float] | None

_HIGH = [9, 77, 88, 97, 98, 99, 99.9, 99.99, 777, 888, 997, 998, 999, 999.9, 999.99]
_HIGH += [7777, 8888, 9998, 9999, 99999, 999999]
_CUSTOMARY = [*_HIGH, *(-code for code in _HIGH), -1, -7, -8, -66]


def declared(missing: Missing) -> list[str]:
    if missing is None:
        return []
    return [str(missing)] if isinstance(missing, (str, int, float)) else list(map(str, missing))


def refuse_undeclared(table: pd.DataFrame, ratings: pd.Series, missing: Missing) -> None:
    """Refuse a customary code that lies far outside the other values."""
    if "none" in map(str.lower, declared(missing)):
        return
    is_code = ratings.isin(_CUSTOMARY)
    codes, others = ratings[is_code].drop_duplicates(), ratings[~is_code].dropna()
    for row, code in codes.items() if others.nunique() > min(len(codes), 2) else ():
        n_times = (ratings == code).sum()
        if _is_far_below(code, others) if code < 0 else _is_far_above(code, n_times, others):
            raise row_error(
                table,
                row,
                f"the rating {code:g} looks like a code for a missing one, as the others lie "
                f"between {others.min():g} and {others.max():g}. If it is, add --missing {code:g}. "
                "If it is a rating, add --missing none.",
            )


def _is_far_below(code: float, others: pd.Series) -> bool:
    if others.min() < 0:
        return code <= -9 and -code > 3 * others.abs().max()
    is_short_scale = _are_whole(others) and others.min() == 0 and others.max() <= 3  # -1, 0, 1
    return code < -1 or not is_short_scale


def _is_far_above(code: float, n_times: int, others: pd.Series) -> bool:
    top = others.abs().max()
    has_long_tail = _are_whole(others) and top >= 5 * max(others.median(), 1)  # as counts have
    if code != 9:
        return code > top * (4.5 if has_long_tail else 3)
    # A 9 is near the scale, so many values must have kept clear of it.
    enough = 50 if top > 5 and _are_whole(others) else 10
    return top <= 7 and len(others) >= enough and (n_times > 2 or not has_long_tail)


def _are_whole(values: pd.Series) -> bool:
    return bool((values % 1 == 0).all())
