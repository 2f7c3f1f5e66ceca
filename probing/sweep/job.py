"""A sweep's unit of work: one model, loaded once for all its tasks."""

import dataclasses
import gc
import sys
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, NamedTuple

from probing.models.abilities import Unfit
from probing.models.kinds import open_model
from probing.models.model import ModelOptions
from probing.models.served.address import server_address
from probing.process import is_verbose, show_log
from probing.runs.study import Study
from stimuli import InputError


class Stopped(BaseException):
    """The job must end now. It is no Exception, or code on the way could catch it and go on."""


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
    options: ModelOptions = field(default_factory=ModelOptions)
    verbose: bool = field(default_factory=is_verbose)  # where the job was made

    def __post_init__(self) -> None:
        if self.options.server is not None:
            server_address(self.options.server)  # jobs are pickled, so it must hold no key

    def __call__(self, device: str | None = None) -> list[Outcome]:
        if self.verbose:
            show_log()
        try:
            return self._run(dataclasses.replace(self.options, device=device))
        finally:
            gc.collect()  # a model that is spread over GPUs refers to itself through its hooks
            if torch := sys.modules.get("torch"):
                torch.cuda.empty_cache()

    def failed(self, cause: str) -> list[Outcome]:
        return [Outcome(self.model, study.task.name, failure=cause) for study in self.studies]

    def _run(self, options: ModelOptions) -> list[Outcome]:
        outcomes: list[Outcome] = []
        model = None
        for study in self.studies:
            try:
                model = model or open_model(self.model, options)
                outcomes.append(
                    Outcome(self.model, study.task.name, study.run(model, self.out).summary)
                )
            except Stopped as stop:
                return outcomes + self.failed(str(stop))[len(outcomes) :]
            except Unfit as error:
                outcomes.append(Outcome(self.model, study.task.name, skipped=str(error)))
            except Exception as error:  # whatever befalls one model, the others go on
                cause = str(error) if isinstance(error, InputError) else repr(error)
                outcomes.append(Outcome(self.model, study.task.name, failure=cause))
        return outcomes
