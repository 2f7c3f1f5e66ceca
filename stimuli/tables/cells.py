"""What a cell means: text, or nothing."""

import collections
import datetime
import math
import re
import unicodedata

import pandas as pd

MISSING = frozenset({"", "na", "n/a", "#n/a", "nan", "null", "none", ".", "-"})
UNCALCULATED = "#UNCALCULATED"  # stands in for a formula's result, as #REF! does in a spreadsheet
NO_RESULT = "is a formula with no stored result. Open the file in a spreadsheet and save it again."
# What a spreadsheet would run. Endings such as "-ing" and signed numbers are left alone.
_FORMULA = r"'*\s*(?:=|(?!-[^\W\d_]+\Z|[+-][\d.,]+(?:[eE][+-]?\d+)?\Z)[+\-@].)"
_NEEDS_QUOTE = re.compile(_FORMULA, re.DOTALL)
_HAS_QUOTE = re.compile("'" + _FORMULA, re.DOTALL)


def escape_formula(cell: object) -> object:
    return "'" + cell if isinstance(cell, str) and _NEEDS_QUOTE.match(cell) else cell


def unescape_formula(cell: str) -> str:
    return cell[1:] if _HAS_QUOTE.match(cell) else cell


def is_blank(cell: object) -> bool:
    if isinstance(cell, str):
        return not cell.strip()
    if isinstance(cell, float):
        return math.isnan(cell)
    return cell is None or cell is pd.NA or cell is pd.NaT


def as_text(cell: object) -> str:
    """Raises ValueError for a cell whose text is lost, such as one turned into a date."""
    if isinstance(cell, str):
        if cell == UNCALCULATED:
            raise ValueError(NO_RESULT)
        # Split accents and no-break spaces look the same on screen, but not to a tokenizer.
        return unicodedata.normalize("NFC", cell).replace("\xa0", " ")
    if is_blank(cell):
        return ""
    if isinstance(cell, (datetime.date, datetime.time, datetime.timedelta, list, dict, bytes)):
        raise ValueError(f"holds a {type(cell).__name__} ({cell!s:.60}), not text. Retype it.")
    return str(cell)


def heading_key(heading: str) -> str:
    return " ".join(heading.replace("_", " ").casefold().split())


def tidy_names(names: pd.Series) -> pd.Series:
    """_x000D_ is Excel's carriage return, which some programs pass on undecoded."""
    tidy = {name: " ".join(name.replace("_x000D_", " ").split()) for name in names.unique()}
    return names.map(tidy).astype(str)


def one_spelling(names: pd.Series) -> pd.Series:
    """Names of classes that differ only in case, width or a full stop get the commonest form."""
    commonest: dict[str, str] = {}
    keys = {}
    for name, _ in collections.Counter(names.tolist()).most_common():
        keys[name] = " ".join(unicodedata.normalize("NFKC", name).casefold().rstrip(".").split())
        commonest.setdefault(keys[name], name)
    return names.map(keys).map(commonest).astype(names.dtype)  # also when there are none
