"""What the page says of several tasks on the same norms."""

import itertools
from collections.abc import Iterator
from functools import partial

import pandas as pd

from probing.analysis.across_runs import between_tasks
from probing.analysis.across_tasks import added_variance, side_by_side
from probing.analysis.correlations import compared
from probing.analysis.paired import paired_tests
from probing.report import model_figures
from probing.report.entries import BASELINE, Entry
from probing.report.group_section import paired_table
from probing.report.groups import Group, stable_name
from probing.report.parts import Chart, Section, Table
from probing.settings import digest

Tasks = dict[str, Entry]  # one model's


def across_tasks(groups: list[Group]) -> Iterator[Section]:
    """A section for each set of ratings on which some model has done more than one task."""
    by_ratings: dict[str, list[Group]] = {}
    for group in groups:
        rows = group.first.items[group.task.unit.columns].astype(str).to_numpy().tolist()
        by_ratings.setdefault(digest(sorted(rows), group.conditions["version"]), []).append(group)
    for ratings, same in by_ratings.items():
        if models := _models(same):
            source = min(group.source for group in same)
            yield _section(stable_name("agreement", source, ratings), source, models)


def _models(groups: list[Group]) -> dict[str, Tasks]:
    """Where a task was run in several ways, the one nearest to the defaults stands for it."""
    runs: dict[str, Tasks] = {}
    for group in groups:
        for label, entry in group.entries.items():
            if entry.family != BASELINE and entry.items["score"].notna().any():
                tasks, name = runs.setdefault(label, {}), group.task.name
                if name not in tasks or tasks[name].summary["quick"] > entry.summary["quick"]:
                    tasks[name] = entry
    return {label: tasks for label, tasks in runs.items() if len(tasks) > 1}


def _section(name: str, source: str, models: dict[str, Tasks]) -> Section:
    joined, explained, agreements, tests = {}, {}, {}, {}
    for label, tasks in models.items():
        unit = next(iter(tasks.values())).task.unit
        both = joined[label] = side_by_side({task: one.items for task, one in tasks.items()}, unit)
        explained[label] = added_variance(both.assign(**unit.labelled(both)), list(tasks))
        agreements[label] = {
            f"{one} and {other}": between_tasks(tasks[one].labelled, tasks[other].labelled)
            for one, other in itertools.combinations(tasks, 2)
        }
        tests[label] = paired_tests(
            {task: compared(one.labelled, False) for task, one in tasks.items()}
        )
    tested = pd.concat(tests, names=["model"]).reset_index("model")
    renamed = tested.rename(columns={"one": "task", "other": "other_task"})
    variance = (
        "The share of variance in people's ranks within categories that each task explains alone, "
        "that a model's tasks explain together, and that is lost without each. The weights are "
        "fitted to these same ratings, so a little of each gain is chance."
    )
    chart = Chart(
        "tasks",
        "Do the tasks rank items alike?",
        "Each model's item scores, rescaled within categories, in one task and another.",
        partial(model_figures.task_agreement, _by_model(agreements)),
    )
    folders = {
        label: {task: one.row["folder"] for task, one in tasks.items()}
        for label, tasks in models.items()
    }
    return Section(
        name,
        f"The tasks side by side: {source}",
        "Is one task closer to people than another, on the same model and the same items? The "
        "scores are in side_by_side.csv.",
        tables=[
            paired_table(tested, "Model", "Task", "Other", name="tests"),
            Table("What each task adds", _by_model(explained).reset_index(), variance, "variance"),
            Table("The runs", pd.DataFrame(folders).T.rename_axis("Model").reset_index()),
        ],
        charts=[chart],
        rows={
            "comparisons": renamed.assign(other=renamed["model"], norms=source),
            "side_by_side": pd.concat(joined, names=["model"]).reset_index("model"),
        },
    )


def _by_model(rows: dict[str, dict[str, float]]) -> pd.DataFrame:
    table = pd.DataFrame(list(rows.values()), index=list(rows), dtype=float).dropna(how="all")
    in_order = sorted(table, key=lambda name: (name.endswith("adds"), name == "together"))
    return table[in_order].rename_axis("Model")
