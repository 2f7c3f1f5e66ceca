"""What a cell means: text, a number, or nothing."""

import collections
import datetime
import math
import re
import unicodedata

import pandas as pd

from stimuli.errors import row_error

_MISSING = {"", "na", "n/a", "#n/a", "nan", "null", "none", ".", "-"}
_NUMBER = re.compile(r"[+-]?(\d+[.,]?\d*|[.,]\d+)(e[+-]?\d+)?")
_THOUSANDS = re.compile(r"[+-]?[1-9]\d{0,2},\d{3}")
# What a spreadsheet would run. Endings such as "-ing" and signed numbers are left alone.
_FORMULA = r"'*(?:\s*=|\s*[+\-@].*[(|!])"
_NEEDS_QUOTE = re.compile(_FORMULA, re.DOTALL)
_HAS_QUOTE = re.compile("'" + _FORMULA, re.DOTALL)


def escape_formula(cell: object) -> object:
    return "'" + cell if isinstance(cell, str) and _NEEDS_QUOTE.match(cell) else cell


def unescape_formula(cell: str) -> str:
    return cell[1:] if _HAS_QUOTE.match(cell) else cell


def is_blank(cell: object) -> bool:
    if isinstance(cell, str):
        return not cell.strip()
    return cell is None or cell is pd.NA or (isinstance(cell, float) and math.isnan(cell))


def as_text(cell: object) -> str:
    """Raises ValueError for a cell whose text is lost, such as one turned into a date."""
    if isinstance(cell, str):
        # Split accents and no-break spaces look the same on screen, but not to a tokenizer.
        return unicodedata.normalize("NFC", cell).replace("\xa0", " ")
    if isinstance(cell, (datetime.date, datetime.time, list, dict, bytes)):
        raise ValueError(f"holds a {type(cell).__name__} ({cell!s}), not text")
    return "" if is_blank(cell) else str(cell)


def heading_key(heading: str) -> str:
    return " ".join(heading.replace("_", " ").casefold().split())


def tidy_names(names: pd.Series) -> pd.Series:
    return names.str.split().str.join(" ").astype(str)


def one_spelling(names: pd.Series) -> pd.Series:
    """Names of classes that differ only in case, width or a full stop get the commonest form."""
    commonest: dict[str, str] = {}
    keys = {}
    for name, _ in collections.Counter(names).most_common():
        keys[name] = " ".join(unicodedata.normalize("NFKC", name).casefold().rstrip(".").split())
        commonest.setdefault(keys[name], name)
    return names.map(keys).map(commonest)


def numbers(table: pd.DataFrame, column: str) -> pd.Series:
    """The column as floats, with NaN where a value is missing. Decimal commas are understood."""
    cells = [
        "" if is_blank(cell) else str(cell).strip().lower().replace("−", "-")
        for cell in table[column]
    ]
    commas_are_decimal = _commas_are_decimal(cells, table.attrs.get("delimiter"))
    values = []
    for row, cell, written in zip(table.index, cells, table[column], strict=True):
        if cell in _MISSING:
            values.append(math.nan)
            continue
        if not _NUMBER.fullmatch(cell) or math.isinf(value := float(cell.replace(",", "."))):
            raise row_error(table, row, f"the {column} {str(written)!r} is not a number")
        if _THOUSANDS.fullmatch(cell) and not commas_are_decimal:
            cause = f"the comma in the {column} {cell!r} could mark decimals or thousands"
            raise row_error(table, row, f"{cause}. Write a decimal point, or no mark.")
        values.append(value)
    return pd.Series(values, index=table.index, dtype=float)


def _commas_are_decimal(cells: list[str], delimiter: str | None) -> bool:
    if any("." in cell and cell not in _MISSING for cell in cells):
        return False
    return delimiter == ";" or any("," in cell and not _THOUSANDS.fullmatch(cell) for cell in cells)
