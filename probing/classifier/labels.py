"""The labels of texts: none, one, or several."""

import re
import warnings

import pandas as pd

from stimuli.errors import InputError, refuse_first, source_of
from stimuli.tables.cells import MISSING, one_spelling

SHARE = "share_"
_UNLABELLED = MISSING - {"none"}  # which often names the class of texts with no topic


def share_columns(table: pd.DataFrame) -> dict[str, str]:
    """By concept."""
    return {name[len(SHARE) :]: name for name in table if name.lower().startswith(SHARE)}


def labelled(table: pd.DataFrame) -> pd.DataFrame:
    """Without the texts that have no label, which are not thereby outside every concept."""
    if "label" not in table:
        return table
    rows = table[~table["label"].str.lower().str.strip("| ").isin(_UNLABELLED)]
    if rows.empty:
        raise InputError(f"{source_of(table)}: no text has a label. Fill in or delete that column.")
    if len(rows) < len(table):
        warnings.warn(
            f"{source_of(table)}: {len(table) - len(rows):,} texts have no label (it is empty, NA "
            "or the like), so no classifier is trained or tested on them.",
            stacklevel=3,
        )
    return rows


def for_training(table: pd.DataFrame) -> pd.DataFrame:
    """The rows to learn from. Shares take the place of labels, if they are of the same classes."""
    shares = share_columns(table)
    if not shares or "label" not in table:
        return labelled(table)
    labels = set(map(str.casefold, labels_of(table).columns))
    if labels and labels.isdisjoint(map(str.casefold, shares)):
        raise InputError(
            f"{source_of(table)}: {min(shares.values())!r} would be learned in place of the "
            f"labels, but {min(shares)!r} is not one of them. Rename that column, or `label`."
        )
    return table


def labels_of(table: pd.DataFrame) -> pd.DataFrame:
    """A column a label, with 1 for each text that has it. | parts a text's labels."""
    if "label" not in table:
        raise InputError(
            f"{source_of(table)}: no column is headed 'label', or {SHARE}<concept>. "
            "Name it with --columns label=HEADING."
        )
    each = table["label"].reset_index(drop=True).str.split("|").explode().str.strip()
    each = one_spelling(each[~each.str.lower().isin(_UNLABELLED)].astype(str))
    known = set(each.str.casefold())
    joined = [
        label
        for label in each.unique()
        if len(parts := re.split(r"\s*[;,/]\s*", label.casefold())) > 1 and known & set(parts)
    ]
    refuse_first(
        table,
        pd.Series(pd.RangeIndex(len(table)).isin(each.index[each.isin(joined)]), table.index),
        "the label {label!r} holds another. If it is several, part them with |. If not, rename it.",
    )
    found = pd.get_dummies(each, dtype=float).groupby(level=0).max()
    return found.reindex(range(len(table)), fill_value=0.0).set_axis(table.index)
