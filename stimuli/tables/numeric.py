"""Numbers, as people in different countries write them."""

import math
import re
from collections.abc import Collection, Iterable

import pandas as pd

from stimuli.errors import row_error
from stimuli.tables.cells import MISSING, NO_RESULT, UNCALCULATED, is_blank

_NUMBER = re.compile(r"[+-]?(\d+[.,]?\d*|[.,]\d+)(e[+-]?\d+)?")
_GROUPED = re.compile(r"[+-]?[1-9]\d{0,2}(?P<mark>[.,'’\s])\d{3}((?P=mark)\d{3})*([.,]\d+)?")
_EITHER = re.compile(r"[+-]?[1-9]\d{0,2}[.,]\d{3}")  # the mark is for decimals or for thousands
_SIGNS = str.maketrans("−－＋．，", "--+.,")
_MARKS = {",": "comma", ".": "point"}


def numbers(table: pd.DataFrame, column: str, missing: Collection[str] = ()) -> pd.Series:
    """The column as floats, with NaN where a value is missing, or is one of the codes `missing`."""
    written = table[column].tolist()
    cells = ["" if is_blank(cell) else _tidied(str(cell)) for cell in written]
    values = {cell: _value(cell) for cell in set(cells)}
    absent = MISSING | set(map(_tidied, missing))
    codes = set(map(_value, absent)) - {None}
    values = {one: value for one, value in values.items() if not (one in absent or value in codes)}

    def refuse(faulty: Iterable[str], cause: str) -> None:
        if faulty := set(faulty):
            place = next(place for place, cell in enumerate(cells) if cell in faulty)
            shown = f"the {column} {str(written[place])!r}"
            raise row_error(table, table.index[place], cause.format(shown))

    refuse(values.keys() & {UNCALCULATED.lower()}, f"the {column} {NO_RESULT}")
    refuse(
        (cell for cell, value in values.items() if value is None),
        "{} is not a number. Correct it, or empty the cell.",
    )
    known = {cell: value for cell, value in values.items() if value is not None}
    for mark, name in _MARKS.items():
        refuse(
            _in_doubt(known, mark, table.attrs.get("delimiter")),
            f"the {name} in {{}} could mark decimals or thousands. "
            "Write thousands with no mark, and decimals with a point and a fourth digit.",
        )
    return pd.Series([known.get(cell, math.nan) for cell in cells], table.index, dtype=float)


def _tidied(cell: str) -> str:
    return cell.strip().lower().translate(_SIGNS)


def _value(cell: str) -> float | None:
    if not _NUMBER.fullmatch(cell):
        grouped = _GROUPED.fullmatch(cell)
        if not grouped or (grouped[3] or "").startswith(grouped["mark"]):
            return None
        cell = cell.replace(grouped["mark"], "")
    value = float(cell.replace(",", "."))
    return None if math.isinf(value) else value


def _in_doubt(values: dict[str, float], mark: str, delimiter: str | None) -> list[str]:
    """The cells such as 1.234, unless the others show that their mark is for decimals."""
    marked = [cell for cell in values if mark in cell]
    either = list(filter(_EITHER.fullmatch, marked))
    if not either:
        return []
    other = "," if mark == "." else "."
    if any(other in cell or cell.count(mark) > 1 for cell in values):
        return either
    if len(either) < len(marked):
        return []
    if mark == "," and delimiter != ";":
        return either
    # As decimals, they would be dwarfed by the numbers that were too small to need a mark.
    sizes = [abs(values[cell]) for cell in either]
    unmarked = (cell for cell in values if mark not in cell and cell.strip("-9"))  # 99 is a code
    whole = max((abs(values[cell]) for cell in unmarked), default=0)
    return either if whole > min(2 * max(sizes), max(100, 50 * min(sizes))) else []
