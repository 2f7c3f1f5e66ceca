"""The Python face of `probe sweep`."""

import dataclasses
import itertools
import os
from collections.abc import Iterator, Mapping, Sequence

from probing.folders import writable_folder
from probing.models.kinds import open_model
from probing.models.model import ModelOptions
from probing.progress import say
from probing.runs.study import Study
from probing.sweep.job import Job, Outcome
from probing.sweep.local import run_here
from probing.sweep.suites import suite_models
from probing.tasks.task import StudyOptions, find_task
from stimuli import InputError
from stimuli.design import picked
from stimuli.tables import Source


def run_sweep(
    models: Sequence[str] = (),
    tasks: Sequence[str] = ("tsv",),
    *,
    suite: str | None = None,
    out: str | os.PathLike[str] = "results",
    slurm: Mapping[str, str | int | None] | None = None,
    norms: Source | None = None,
    stimuli: Source | None = None,
    texts: Source | None = None,
    most_typical: str | None = None,
    columns: Mapping[str, str] | None = None,
    raters: str | None = None,
    category: str | None = None,
    missing: str | Sequence[str | float] | None = None,
    encoding: str | None = None,
    templates: str | os.PathLike[str] | None = None,
    categories: str | Sequence[str] | None = None,
    quick: bool = False,
    separator: str | None = None,
    seed: int = 0,
    pll: str | None = None,
    fine_tune: bool = False,
    device: str | None = None,
    dtype: str = "float32",
    revision: str | None = None,
    engine: str = "fast",
    cache: bool = True,
    trust_remote_code: bool = False,
    start_token: str | None = None,
    server: str | None = None,
) -> list[Outcome]:
    """Run every model on every task, skipping the runs that `out` already holds.

    It starts processes, so a script must call it under `if __name__ == "__main__":`.

    Args:
        models: Names, as for `run`.
        tasks: Their names. An option for some tasks only, such as `texts`, goes to those.
        suite: More models: a built-in list, or a file with one on each line.
        out: Where the run folders go.
        slurm: To submit a job for each model, submitit's keywords, such as `partition`.
        device: One or several, as in "cuda:0,cuda:2". By default each GPU takes a model.
        norms, stimuli, texts, most_typical, columns, raters, category, missing, encoding,
        templates, categories, quick, separator, seed, pll, fine_tune, dtype, revision, engine,
        cache, trust_remote_code, start_token, server: As for `run`.
    """
    options, model_options = picked(StudyOptions, locals()), picked(ModelOptions, locals())
    if isinstance(models, str) or isinstance(tasks, str):
        raise InputError("a sweep takes a list of models and a list of tasks")
    names = list(dict.fromkeys([*map(str, models), *(suite_models(suite) if suite else [])]))
    if not names:
        raise InputError("a sweep needs models: give --model, or --suite")
    chosen = list(map(find_task, dict.fromkeys(tasks)))
    options.refuse_unused(
        [name for task in chosen for name in task.all_options], " or ".join(tasks)
    )
    studies, folder = [Study(task, options) for task in chosen], writable_folder(out)
    outcomes = []
    for outcome in _outcomes([Job(name, studies, folder, model_options) for name in names], slurm):
        outcomes.append(outcome)
        say(f"[{len(outcomes)}/{len(names) * len(studies)}] {_described(outcome)}")
    order = [(name, study.task.name) for name in names for study in studies]
    return sorted(outcomes, key=lambda outcome: order.index((outcome.model, outcome.task)))


def _outcomes(jobs: list[Job], slurm: Mapping[str, str | int | None] | None) -> Iterator[Outcome]:
    """What is finished, or has no model, is settled here, so that no device waits on it."""
    unfinished, device = [], jobs[0].options.device
    for job in jobs:
        try:
            model = open_model(job.model, job.options)
        except InputError as error:
            yield from job.failed(str(error))
            continue
        stored = {study: study.finished(model, job.out) for study in job.studies}
        yield from (
            Outcome(job.model, study.task.name, run.summary) for study, run in stored.items() if run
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
