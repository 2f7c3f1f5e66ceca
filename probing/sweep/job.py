"""A sweep's unit of work: one model, loaded once for all its tasks."""

import gc
import sys
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, NamedTuple

from probing.scoring.engine import Unfit
from probing.scoring.opening import load_scorer
from probing.study import Study
from stimuli import InputError


class Outcome(NamedTuple):
    """Of one model on one task: a summary, or else why there is none."""

    model: str
    task: str
    summary: dict[str, Any] | None = None
    failure: str | None = None
    skipped: str | None = None


@dataclass(frozen=True)
class Job:
    model: str
    studies: list[Study]
    out: Path
    options: dict[str, Any] = field(default_factory=dict)

    def __call__(self, **options: Any) -> list[Outcome]:
        try:
            return self._run(self.options | options)
        finally:
            gc.collect()  # a tuned model refers to itself through its hooks
            if torch := sys.modules.get("torch"):
                torch.cuda.empty_cache()

    def failed(self, cause: str) -> list[Outcome]:
        return [Outcome(self.model, study.name, failure=cause) for study in self.studies]

    def _run(self, options: dict[str, Any]) -> list[Outcome]:
        outcomes, scorer = [], None
        for study in self.studies:
            try:
                scorer = scorer or load_scorer(self.model, **options)
                outcomes.append(
                    Outcome(self.model, study.name, study.run(scorer, self.out).summary)
                )
            except Unfit as error:
                outcomes.append(Outcome(self.model, study.name, skipped=str(error)))
            except Exception as error:  # whatever befalls one model, the others go on
                cause = str(error) if isinstance(error, InputError) else repr(error)
                outcomes.append(Outcome(self.model, study.name, failure=cause))
        return outcomes
