"""What the page says of several tasks on the same items."""

import itertools
from collections.abc import Iterator
from functools import partial

import pandas as pd

from probing.analysis.across_runs import between_tasks
from probing.analysis.across_tasks import added_variance, side_by_side
from probing.report import model_figures
from probing.report.groups import BASELINE, Group
from probing.report.parts import Chart, Section
from stimuli.norms import Unit


def across_tasks(groups: dict[str, Group]) -> Iterator[Section]:
    """A section for each set of items on which some model has done more than one task."""
    by_items: dict[frozenset[tuple[str, str]], dict[str, Group]] = {}
    for name, group in groups.items():
        items = frozenset(
            group.first.labelled[["name", "group"]].itertuples(index=False, name=None)
        )
        by_items.setdefault(items, {})[name] = group
    found = [(same, models) for same in by_items.values() if (models := _models(same))]
    for place, (same, models) in enumerate(found, 1):
        first = next(iter(same.values())).first
        name = "agreement" if place == 1 else f"agreement-{place}"
        yield _section(
            name, f"The tasks side by side: {first.summary['source']}", models, first.task.unit
        )


def _models(groups: dict[str, Group]) -> dict[str, dict[str, pd.DataFrame]]:
    """Each model's items by section, with one section for each task: the first that has it."""
    runs: dict[str, dict[str, tuple[str, str, pd.DataFrame]]] = {}
    for name, group in groups.items():
        for label, entry in group.entries.items():
            if entry.family != BASELINE and entry.items["score"].notna().any():
                tasks = runs.setdefault(entry.summary["revision"], {})
                tasks.setdefault(entry.summary["task"], (label, name, entry.items))
    return {
        next(iter(tasks.values()))[0]: {name: items for _, name, items in tasks.values()}
        for tasks in runs.values()
        if len(tasks) > 1
    }


def _section(
    name: str, title: str, models: dict[str, dict[str, pd.DataFrame]], unit: Unit
) -> Section:
    joined = {label: side_by_side(tasks, unit) for label, tasks in models.items()}
    explained = _by_model(
        {
            label: added_variance(
                joined[label].assign(**unit.labelled(joined[label])), list(models[label])
            )
            for label in models
        }
    )
    agreements = _by_model(
        {
            label: {
                f"{one} and {other}": between_tasks(
                    *(unit.labelled(tasks[name], score="score") for name in (one, other))
                )
                for one, other in itertools.combinations(tasks, 2)
            }
            for label, tasks in models.items()
        }
    )
    chart = Chart(
        "tasks",
        "Do the tasks rank items alike?",
        "Each model's item scores, rescaled within categories, in one task and another.",
        partial(model_figures.task_agreement, agreements),
    )
    return Section(
        name,
        title,
        "The share of variance in people's ranks within categories that each task explains alone, "
        "that a model's tasks explain together, and that is lost without each. The weights are "
        "fitted to these same ratings, so a little of each gain is chance. The scores are in "
        "side_by_side.csv.",
        None if explained.empty else explained.rename_axis("Model").reset_index(),
        [] if agreements.empty else [chart],
        items=pd.concat(joined, names=["model"]).reset_index("model"),
    )


def _by_model(rows: dict[str, dict[str, float]]) -> pd.DataFrame:
    table = pd.DataFrame(list(rows.values()), index=list(rows), dtype=float).dropna(how="all")
    return table[sorted(table, key=lambda name: (name.endswith("adds"), name == "together"))]
