"""The Python face of `probe sweep`."""

import dataclasses
import itertools
import os
from collections.abc import Iterator, Sequence
from typing import Any

from probing.folders import writable_folder
from probing.progress import say
from probing.scoring.opening import load_scorer
from probing.study import Study, split_options
from probing.sweep.job import Job, Outcome
from probing.sweep.local import run_here
from probing.sweep.suites import suite_models
from stimuli import InputError


def run_sweep(
    models: Sequence[str] = (),
    tasks: Sequence[str] = ("tsv",),
    *,
    suite: str | None = None,
    out: str | os.PathLike[str] = "results",
    device: str | None = None,
    slurm: dict[str, Any] | None = None,
    **options: Any,
) -> list[Outcome]:
    """Run every model on every task, skipping the runs that `out` already holds.

    The other keywords are those of `run`. It starts processes, so a script must call it under
    `if __name__ == "__main__":`.
    """
    if isinstance(models, str) or isinstance(tasks, str):
        raise InputError("a sweep takes a list of models and a list of tasks")
    names = list(dict.fromkeys([*map(str, models), *(suite_models(suite) if suite else [])]))
    if not names:
        raise InputError("a sweep needs models: give --model, or --suite")
    design, model_options = split_options(options)
    studies = [Study(task, **design) for task in dict.fromkeys(tasks)]
    folder = writable_folder(out)
    outcomes = []
    for outcome in _outcomes(
        [Job(name, studies, folder, model_options) for name in names], device, slurm
    ):
        outcomes.append(outcome)
        say(f"[{len(outcomes)}/{len(names) * len(studies)}] {_described(outcome)}")
    order = [(name, study.name) for name in names for study in studies]
    return sorted(outcomes, key=lambda outcome: order.index((outcome.model, outcome.task)))


def _outcomes(
    jobs: list[Job], device: str | None, slurm: dict[str, Any] | None
) -> Iterator[Outcome]:
    """What is finished, or has no model, is settled here, so that no device waits on it."""
    unfinished = []
    for job in jobs:
        try:
            scorer = load_scorer(job.model, **job.options)
        except InputError as error:
            yield from job.failed(str(error))
            continue
        stored = {study: study.finished(scorer, job.out) for study in job.studies}
        yield from (
            Outcome(job.model, study.name, run.summary) for study, run in stored.items() if run
        )
        if studies := [study for study, run in stored.items() if not run]:
            unfinished.append(dataclasses.replace(job, studies=studies))
    if not unfinished:
        return
    if slurm is None:
        ended = run_here(unfinished, device)
    else:
        from probing.sweep.slurm import run_on_slurm

        ended = run_on_slurm(unfinished, device, jobs[0].out / "slurm", slurm)
    yield from itertools.chain.from_iterable(ended)


def _described(outcome: Outcome) -> str:
    name, summary = f"{outcome.model} on {outcome.task}", outcome.summary
    if outcome.skipped:
        return f"{name} is skipped: {outcome.skipped}"
    if summary is None:
        return f"{name} failed: {outcome.failure}"
    if summary["rho"] is None:
        return f"{name}: rho is undefined, as {summary['why_undefined']}"
    return f"{name}: rho {summary['rho']:.3f}"
