"""The Python face of `probe sweep`."""

import dataclasses
import os
from collections.abc import Iterator, Mapping, Sequence

from probing.folders import writable_folder
from probing.models.kinds import open_model
from probing.models.model import ModelOptions
from probing.progress import say
from probing.runs.study import Study
from probing.sweep.job import Job, Outcome
from probing.sweep.local import run_here
from probing.sweep.norms_list import NormsList, each_norms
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
    norms: NormsList = None,
    arguments: NormsList = None,
    members: Source | None = None,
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
    bow_correction: bool = False,
    fine_tune: bool = False,
    encoder: str | None = None,
    covariates: str | Sequence[str] | None = None,
    device: str | None = None,
    dtype: str = "float32",
    revision: str | None = None,
    engine: str = "fast",
    cache: bool = True,
    trust_remote_code: bool = False,
    start_token: str | None = None,
    server: str | None = None,
) -> list[Outcome]:
    """Run every model on every task and set of norms, but for the runs that `out` holds.

    It starts processes, so a script must call it under `if __name__ == "__main__":`.

    Args:
        models: Names, as for `run`.
        tasks: Their names. An option for some tasks only, such as `texts`, goes to those.
        norms: One set or a list. An entry can be a dictionary with the norms as its "source" and
            options of its own. Options on how to read a file do not reach built-in norms.
        arguments: The same, for the tasks on arguments.
        suite: More models: a built-in list, or a file with one on each line.
        out: Where the run folders go.
        slurm: To submit a job for each model, submitit's keywords, such as `partition`.
        device: One or several, as in "cuda:0,cuda:2". By default each GPU takes a model.
        members, stimuli, texts, most_typical, columns, raters, category, missing, encoding,
        templates, categories, quick, separator, seed, pll, bow_correction, fine_tune, encoder,
        covariates, dtype, revision, engine, cache, trust_remote_code, start_token, server:
            As for `run`.
    """
    norms, arguments = (None if _is_empty(one) else one for one in (norms, arguments))
    options, model_options = picked(StudyOptions, locals()), picked(ModelOptions, locals())
    if isinstance(models, str) or isinstance(tasks, str):
        raise InputError("a sweep takes a list of models and a list of tasks")
    names = list(dict.fromkeys([*map(str, models), *(suite_models(suite) if suite else [])]))
    if not names:
        raise InputError("a sweep needs models: give --model, or --suite")
    chosen, studies = list(map(find_task, dict.fromkeys(tasks))), []
    taken = [name for task in chosen for name in task.all_options]
    options.refuse_unused(taken, " or ".join(tasks))
    for reads, own in each_norms(options, [task.generator.reads for task in chosen]):
        own.refuse_unused(taken, " or ".join(tasks))
        studies += [Study(task, own) for task in chosen if task.generator.reads == reads]
    folder = writable_folder(out)
    jobs = [Job(name, studies, folder, model_options) for name in names]
    outcomes: dict[tuple[str, Study], Outcome] = {}
    for study, outcome in _outcomes(jobs, slurm):
        outcomes[outcome.model, study] = outcome
        of_norms = f" of {study.source}" if len(studies) > len(chosen) else ""
        say(f"[{len(outcomes)}/{len(names) * len(studies)}] {_described(outcome, of_norms)}")
    return [outcomes[name, study] for name in names for study in studies]


def _is_empty(listed: NormsList) -> bool:
    return isinstance(listed, (list, tuple)) and not listed


def _outcomes(
    jobs: list[Job], slurm: Mapping[str, str | int | None] | None
) -> Iterator[tuple[Study, Outcome]]:
    """What is finished, or has no model, is settled here, so that no device waits on it."""
    unfinished, device = {}, jobs[0].options.device
    for job in jobs:
        try:
            model = open_model(job.model, job.options)
        except InputError as error:
            yield from zip(job.studies, job.failed(str(error)), strict=True)
            continue
        stored = {study: study.finished(model, job.out) for study in job.studies}
        for study, run in stored.items():
            if run:
                yield study, Outcome(job.model, study.task.name, run.summary)
        if studies := [study for study, run in stored.items() if not run]:
            unfinished[job.model] = dataclasses.replace(job, studies=studies)
    if not unfinished:
        return
    if slurm is None:
        ended = run_here(list(unfinished.values()), device)
    else:
        from probing.sweep.slurm import run_on_slurm

        ended = run_on_slurm(list(unfinished.values()), device, jobs[0].out / "slurm", slurm)
    for outcomes in ended:
        yield from zip(unfinished[outcomes[0].model].studies, outcomes, strict=True)


def _described(outcome: Outcome, of_norms: str) -> str:
    name, summary = f"{outcome.model} on {outcome.task}{of_norms}", outcome.summary
    if outcome.skipped:
        return f"{name} is skipped: {outcome.skipped}"
    if summary is None:
        return f"{name} failed: {outcome.failure}"
    if summary["rho_within"] is None:
        why = summary["why_undefined"] or summary["left_out"]["rho_within"]
        return f"{name}: rho_within is undefined, as {why}"
    return f"{name}: rho_within {summary['rho_within']:.3f}"
