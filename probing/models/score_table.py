"""Scores for any table of `context`, `target` and `suffix`."""

import warnings
from collections.abc import Mapping

import pandas as pd

from probing.models.abilities import Clozes
from probing.models.kinds import open_model
from probing.models.model import ModelOptions
from probing.models.scorer import Scorer, cloze_rule, note_idle_options, under_rule
from stimuli import Cloze
from stimuli.errors import ClozeError, refuse_first, row_error
from stimuli.tables import Source, read_table, with_columns


def read_clozes(
    source: Source, columns: Mapping[str, str] | None, encoding: str | None
) -> pd.DataFrame:
    table = read_table(
        source, ["context", "target"], ["suffix"], columns=columns, encoding=encoding
    )
    refuse_first(table, table["target"] == "", "the target is empty")
    return table


def score_table(
    table: pd.DataFrame,
    name: str,
    options: ModelOptions,
    pll: str | None,
    separator: str | None,
    per: str | None,
) -> pd.DataFrame:
    scorer = Scorer(open_model(name, options))
    rule = cloze_rule(scorer.facts.masks, pll, separator)
    note_idle_options(options, pll, under_rule(scorer.model.settings(Clozes), rule))
    parts = table.reindex(columns=Cloze._fields, fill_value="")
    clozes = map(Cloze._make, parts.itertuples(index=False, name=None))
    try:
        if per:
            scored = scorer.score_tokens(clozes, pll, separator=separator, per=per)
        else:
            scored = scorer.score(clozes, pll, separator=separator)
    except ClozeError as error:
        raise row_error(table, table.index[error.position], error.cause) from None
    table = table.iloc[scored.index]
    if len(unknown := table.index[scored["n_unknown"] > 0].unique()):
        warnings.warn(
            f"{len(unknown):,} rows hold a token that the model does not know (see n_unknown). "
            f"The first is row {unknown[0]}.",
            stacklevel=2,
        )
    return with_columns(table, {name: scored[name].to_numpy() for name in scored})
