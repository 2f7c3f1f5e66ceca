"""Items' and categories' names, and the word forms given beside them."""

import re
import warnings

import pandas as pd

from stimuli.english.plurals import singular
from stimuli.english.words import without_article
from stimuli.errors import refuse_first, source_of
from stimuli.norms.unit import Unit
from stimuli.tables.cells import MISSING, is_blank, one_spelling, tidy_names

FORM_COLUMNS: list[str] = ["noun_type", "article", "plural"]

_DITTO = re.compile(r"""[-–— ]*["'“”„‘’`´″〃»«,^]+[-–— ]*|ditto|do\.|dto\.?|ibid\.?|idem""", re.I)
_SPREADSHEET_ERRORS = ["#REF!", "#NAME?", "#VALUE!", "#DIV/0!", "#N/A", "#NUM!", "#NULL!"]
_FLAG = r"[+-]?[\d.,]+|true|false|yes|no|x"
_NOT_FORMS = {
    "article": rf"{_FLAG}|.*\d.*|n|t|f",
    "plural": rf"{_FLAG}|y|n|t|f|p|sg|pl|sing|singular|plural|(ir)?regular|[-+].*|e?s",
}


def tidy_keys(table: pd.DataFrame, unit: Unit) -> pd.DataFrame:
    """Give every row its category, and one spelling to names that differ in case or spacing."""
    for column in unit.keys:
        _refuse_damaged(table, column)
        table[column] = tidy_names(table[column])
    table = _with_groups_written_out(table, unit)
    for column in unit.keys:
        refuse_first(table, table[column] == "", f"the {column} is empty. Fill it in.")
    for column in unit.within:
        table[column] = _one_name(table, one_spelling(table[column]))
    for column in unit.names:
        same = [*(table[group] for group in unit.within), table[column].str.lower()]
        table[column] = table.groupby(same)[column].transform("first")
    return table


def _refuse_damaged(table: pd.DataFrame, column: str) -> None:
    names = table[column]
    refuse_first(
        table,
        names.isin(_SPREADSHEET_ERRORS),
        f"the {column} is a spreadsheet's error, {{{column}}}. Retype it.",
    )
    if delimiter := table.attrs.get("delimiter"):
        refuse_first(
            table,
            names.str.contains("[\r\n]") & names.str.contains(delimiter, regex=False),
            f"a quotation mark makes the {column} run on into the next row. "
            "Delete it or, if it is a ditto mark, write the word out.",
        )


def without_dittos(names: pd.Series) -> pd.Series:
    dittos = list(filter(_DITTO.fullmatch, names.unique()))
    return names.mask(names.isin(dittos)).ffill().fillna("") if dittos else names


def _with_groups_written_out(table: pd.DataFrame, unit: Unit) -> pd.DataFrame:
    """An empty category is the one above only if each is written once. Else it may be a slip."""
    for column in unit.within:
        names = table[column]
        written = names[names != ""]
        if len(written) < len(names) and names.iloc[0] and written.str.lower().is_unique:
            is_heading = table.drop(columns=column).map(is_blank).all(axis=1)
            table = table.assign(**{column: names.mask(names == "").ffill()})[~is_heading]
        table[column] = without_dittos(table[column])
        marks = [name for name in table[column].unique() if re.fullmatch(r"[-–—.?*=/|]+", name)]
        refuse_first(
            table,
            table[column].isin(marks),
            f"the {column} is only {{{column}!r}}. Write it out.",
        )
    return table


def _one_name(table: pd.DataFrame, names: pd.Series) -> pd.Series:
    """Birds, and a bird, beside bird are one category. The singular names it."""
    plain = {name: _plain(name) for name in names.unique()}
    keys = {name: singular(words) for name, words in plain.items()}
    chosen: dict[str, str] = {}
    for name in sorted(keys, key=lambda name: (plain[name] != keys[name], len(name), name)):
        if (first := chosen.setdefault(keys[name], name)) != name:
            warnings.warn(f"{source_of(table)}: {name!r} is taken to be {first!r}.", stacklevel=2)
    return names.map(keys).map(chosen)


def _plain(name: str) -> str:
    visible = re.sub("[\\xad\\u200b\\u2060\\ufeff]", "", name.lower())
    return without_article(re.sub(r"(?<=\w)[_-](?=\w)", " ", visible))[1]


def with_checked_forms(table: pd.DataFrame) -> pd.DataFrame:
    """A column `plural` often says whether the word is one, which must not become the word."""
    for column in table.columns.intersection(FORM_COLUMNS):
        table[column] = table[column].mask(table[column].str.lower().isin(MISSING), "")
    for column in table.columns.intersection(_NOT_FORMS):
        forms = table[column].str.lower()
        is_the_item = forms == table["item"].str.lower() if "item" in table else False
        refuse_first(
            table,
            forms.str.fullmatch(_NOT_FORMS[column]) & ~pd.Series(is_the_item, table.index),
            f"the {column} {{{column}!r}} is not a word for the sentences. The column `{column}` "
            "holds the word itself, so give yours another heading.",
        )
    return table
