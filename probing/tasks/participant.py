"""A model, as it takes part in one run."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

import numpy as np
import pandas as pd

from probing.models.abilities import Ability, Facts, Rule
from probing.models.model import Model
from probing.models.scorer import Scorer
from stimuli import Cloze
from stimuli.errors import ClozeError, row_error
from stimuli.tables import with_columns


class Request(NamedTuple):
    """A cloze whose score goes into one cell of the scores. Several for one cell are averaged."""

    position: int
    column: str
    cloze: Cloze


class Participant(NamedTuple):
    model: Model
    ability: type[Ability]
    rule: Rule
    language: str

    @property
    def facts(self) -> Facts:
        return self.model.facts(self.ability)

    def spell(self, words: Sequence[str]) -> pd.DataFrame:
        return self.model.spell(self.ability, words)

    def logprobs(
        self, stimuli: pd.DataFrame, requests: Iterable[Request], advice: str = ""
    ) -> pd.DataFrame:
        """A row a request, with its `position` and `column`. An error names the stimulus' row."""
        positions, columns, clozes = zip(*requests, strict=True)
        try:
            scored = Scorer(self.model).score(clozes, **self.rule._asdict(), advice=advice)
        except ClozeError as error:
            raise row_error(
                stimuli, stimuli.index[positions[error.position]], error.cause
            ) from None
        return scored.assign(position=positions, column=columns)

    def scores(
        self, stimuli: pd.DataFrame, requests: Iterable[Request], advice: str = ""
    ) -> pd.DataFrame:
        """The stimuli with the columns requested, and the unknown tokens of `score`."""
        scored = self.logprobs(stimuli, requests, advice)
        means = scored.groupby(["column", "position"])["logprob"].mean()
        new = {column: means[column].to_numpy() for column in scored["column"].unique()}
        return with_columns(stimuli, new | {"n_unknown": n_unknown(scored)})


def n_unknown(scored: pd.DataFrame) -> np.ndarray:
    return scored[scored["column"] == "score"].groupby("position")["n_unknown"].max().to_numpy()
