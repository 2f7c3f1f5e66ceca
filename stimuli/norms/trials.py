"""What an experiment saved: a row a trial, among rows for its other screens."""

import re
import warnings

import pandas as pd

from stimuli.errors import InputError, refuse_first, source_of
from stimuli.norms.unit import Unit
from stimuli.tables.cells import MISSING

CORRECT, IS_TRUE, SENTENCE = "correct", "is_true", "sentence"

_YES = ["1", "1.0", "1,0", "true", "t", "yes", "y", "correct", "right", "wahr", "vrai"]
_NO = ["0", "0.0", "0,0", "false", "f", "no", "n", "incorrect", "wrong", "error", "falsch", "faux"]
_SAVED_BY_PROGRAMS = ["trial_type", "expName", "psychopyVersion"]  # jsPsych and PsychoPy


def are_trials(table: pd.DataFrame, unit: Unit) -> bool:
    """Beside an item's one mean, `correct` may be its share of right answers."""
    if not table.columns.intersection(_SAVED_BY_PROGRAMS).empty:
        return True
    if CORRECT not in table:
        return False
    are_flags = table[CORRECT].str.lower().isin([*_YES, *_NO, *MISSING])
    return bool(are_flags.all() and table[CORRECT].ne("").any()) or bool(
        table.duplicated(unit.keys).any()
    )


def without_other_screens(table: pd.DataFrame, unit: Unit) -> pd.DataFrame:
    """Instructions and breaks have neither an item nor a category."""
    is_blank = pd.concat([table[key].str.lower().isin(MISSING) for key in unit.keys], axis=1)
    return _some(table[~is_blank.all(axis=1)], "has an item")


def without_false_sentences(table: pd.DataFrame) -> pd.DataFrame:
    """They would put hammer among the birds."""
    if IS_TRUE not in table:
        return table
    refuse_first(table, table[IS_TRUE] == "", f"`{IS_TRUE}` is empty. Write 1 or 0.")
    is_true = _flags(table, IS_TRUE)
    if not is_true.all():
        warnings.warn(
            f"{source_of(table)}: {(~is_true).sum():,} rows of false sentences are left out.",
            stacklevel=2,
        )
    return _some(table[is_true].drop(columns=IS_TRUE), "is of a true sentence")


def without_errors(table: pd.DataFrame) -> pd.DataFrame:
    """Their ratings are emptied, so that an item that everyone got wrong stays, unrated."""
    if CORRECT not in table or "rating" not in table:
        _note_unused_accuracy(table)
        return table
    is_correct = _flags(table, CORRECT)
    _some(table[is_correct], "is marked as correct")
    if n_errors := (~is_correct & ~table["rating"].str.lower().isin(MISSING)).sum():
        warnings.warn(
            f"{source_of(table)}: {n_errors:,} trials are left out as not correct.", stacklevel=2
        )
    return table.assign(rating=table["rating"].where(is_correct, "")).drop(columns=CORRECT)


def _note_unused_accuracy(table: pd.DataFrame) -> None:
    if likely := [name for name in table if re.search(r"(?i)(^|[._])(corr|acc|accuracy)$", name)]:
        warnings.warn(
            f"{source_of(table)}: errors are kept. To leave them out, add --columns "
            f"{CORRECT}={likely[0]}.",
            stacklevel=2,
        )


def refuse_echoed_ratings(table: pd.DataFrame) -> None:
    """A list's own `rating` is saved with each trial, and is not what the participant gave."""
    if SENTENCE in table and "typicality" in table and "rating" in table:
        times = [name for name in table if re.search(r"(^|[._])rt$", name, re.IGNORECASE)]
        raise InputError(
            f"{source_of(table)}: `rating` came from the list of stimuli. Name what was measured, "
            f"as in --columns rating={times[0] if times else 'HEADING'}."
        )


def _flags(table: pd.DataFrame, column: str) -> pd.Series:
    cells = table[column].str.lower()
    refuse_first(
        table,
        ~cells.isin([*_YES, *_NO, *MISSING]),
        f"`{column}` is {{{column}!r}}, not 1 or 0, true or false. "
        "If the column means something else, give it another heading.",
    )
    return cells.isin(_YES)


def _some(table: pd.DataFrame, what: str) -> pd.DataFrame:
    if table.empty:
        raise InputError(f"{source_of(table)}: no row {what}. Check the names in --columns.")
    return table
