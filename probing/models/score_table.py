"""Scores for any table of `context`, `target` and `suffix`."""

import re
import warnings
from collections.abc import Mapping
from typing import Any

import pandas as pd

from probing.models.abilities import Clozes, Rule
from probing.models.kinds import open_model
from probing.models.model import ModelOptions
from probing.models.scorer import Scorer, cloze_rule, note_idle_options, under_rule
from stimuli import Cloze
from stimuli.errors import ClozeError, InputError, refuse_first, row_error, source_of
from stimuli.tables import Source, read_table, with_columns

_LIKE_CONTEXT = re.compile(r"(?i)conte?xt|prefix|prompt|preamble|premise")


def read_clozes(
    source: Source, columns: Mapping[str, str] | None, encoding: str | None
) -> pd.DataFrame:
    table = read_table(
        source, ["target"], ["context", "suffix"], columns=columns, encoding=encoding
    )
    if "context" not in table and (others := [name for name in table if name not in Cloze._fields]):
        for heading in filter(_LIKE_CONTEXT.search, others):
            raise InputError(
                f"{source_of(table)} has {heading!r}, but no column headed 'context'. Add "
                f"--columns context={heading}, or for whole sentences, an empty column 'context'."
            )
        warnings.warn("There is no column 'context', so each target is scored alone.", stacklevel=2)
    refuse_first(table, table["target"] == "", "the target is empty")
    return table


def score_table(
    table: pd.DataFrame,
    name: str,
    options: ModelOptions,
    asked: Rule,
    per: str | None,
) -> pd.DataFrame:
    scorer = Scorer(open_model(name, options))
    rule = cloze_rule(scorer.facts.masks, asked)
    note_idle_options(options, asked, under_rule(scorer.model.settings(Clozes), rule))
    how: dict[str, Any] = {"separator": rule.separator, "bow_correction": rule.bow_correction}
    parts = table.reindex(columns=Cloze._fields, fill_value="")
    clozes = map(Cloze._make, parts.itertuples(index=False, name=None))
    try:
        if per:
            scored = scorer.score_tokens(clozes, rule.pll, **how, per=per)
        else:
            scored = scorer.score(clozes, rule.pll, **how)
    except ClozeError as error:
        raise row_error(table, table.index[error.position], error.cause) from None
    table = table.iloc[scored.index]
    if len(unknown := table.index[scored["n_unknown"] > 0].unique()):
        warnings.warn(
            f"{len(unknown):,} rows hold a token that the model does not know (see n_unknown). "
            f"The first is row {unknown[0]}.",
            stacklevel=2,
        )
    return with_columns(table, scored)
