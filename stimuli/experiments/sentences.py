"""A cloze as the whole sentence that a person would read."""

import pandas as pd

from stimuli.cloze import Cloze
from stimuli.errors import refuse_first
from stimuli.norms.trials import SENTENCE
from stimuli.tables import with_columns


def with_sentences(stimuli: pd.DataFrame, separator: str | None) -> pd.DataFrame:
    return with_columns(stimuli, {SENTENCE: _sentences(stimuli, separator)})


def without_sentences(stimuli: pd.DataFrame) -> pd.DataFrame:
    """Only the parts are scored, so an edit to the whole sentence alone would be lost."""
    if SENTENCE not in stimuli:
        return stimuli
    differs = [
        bool(whole) and _letters(whole) != _letters(joined)
        for whole, joined in zip(stimuli[SENTENCE], _sentences(stimuli, ""), strict=True)
    ]
    refuse_first(
        stimuli,
        pd.Series(differs),
        f"the {SENTENCE} {{{SENTENCE}!r}} is not what its context, target and suffix make. "
        f"Those are what is scored: put your edit in them, and empty or rename `{SENTENCE}`.",
    )
    return stimuli.drop(columns=SENTENCE)


def _sentences(stimuli: pd.DataFrame, separator: str | None) -> list[str]:
    parts = stimuli.reindex(columns=Cloze._fields, fill_value="")
    return [Cloze(*cloze).joined(separator).text for cloze in parts.to_numpy().tolist()]


def _letters(sentence: str) -> str:
    """Spaces depend on --separator, and a file need not have a suffix for its full stop."""
    return "".join(sentence.split()).removesuffix(".")
