"""What the page says of each group of runs."""

import collections
import itertools
from collections.abc import Iterator
from functools import partial

import pandas as pd

from probing.analysis.across_runs import paired_tests, worst_misses
from probing.analysis.bootstrap import MIN_RESAMPLED
from probing.analysis.correlations import compared
from probing.report import grid_figures, model_figures
from probing.report.across_tasks import across_tasks
from probing.report.drawing import Looks
from probing.report.groups import Group
from probing.report.parts import Chart, Section

_SCATTERS_A_PAGE = 12
_LISTED_MISSES = 10
_HEADINGS = {
    "parameters": "Parameters",
    "rho": "ρ",
    "interval": "95% interval",
    "published_rho": "Published",
}


def sections_of(groups: list[Group], looks: Looks) -> list[Section]:
    names = _names(groups)
    sections = [_section(name, group, groups, looks) for name, group in names.items()]
    return sections + list(across_tasks(names))


def _names(groups: list[Group]) -> dict[str, Group]:
    named: dict[str, Group] = {}
    for task, same in itertools.groupby(groups, lambda group: group.conditions["task"]):
        named |= {
            task if place == 1 else f"{task}-{place}": group for place, group in enumerate(same, 1)
        }
    return named


def _section(name: str, group: Group, groups: list[Group], looks: Looks) -> Section:
    summary, task = group.first.summary, group.conditions["task"]
    rivals = [other.conditions for other in groups if other.conditions["task"] == task]
    differing = [
        f"{key} {value}"
        for key, value in group.conditions.items()
        if any(other.get(key) != value for other in rivals)
    ]
    about = [
        f"{summary['n_items']:,} {group.first.task.unit.noun}s of {summary['source']}",
        *["quick"] * summary["quick"],
        *differing,
    ]
    section = Section(
        name,
        f"{group.first.task.title}: {', '.join(about)}",
        " · ".join(f"{key}: {value}" for key, value in group.conditions.items()),
        _results(group),
    )
    notes = [
        (label, note) for label, entry in group.entries.items() for note in entry.summary["notes"]
    ]
    if group.table["rho"].notna().any():
        section.tests, untested = _tests(group)
        notes += [
            (label, "It has no paired tests, as ρ is not over the same items.")
            for label in untested
        ]
        section.charts = list(_charts(group, looks, section.tests))
        section.details["The worst misses"] = _misses(group)
    section.details["Each frame"] = _frames(group)
    if section.tests is not None:
        section.details["Every paired test"] = section.tests
    section.details["Notes"] = pd.DataFrame(notes, columns=["Model", "Note"])
    section.details["Signatures"] = (
        group.table["signature"].rename("Signature").rename_axis("Model").reset_index()
    )
    return section


def _results(group: Group) -> pd.DataFrame:
    table = group.table
    shown = table.assign(
        parameters=[
            f"{count / 1e6:,.{int(count < 1e7)}f}M" if count else None
            for count in table["parameters"]
        ],
        interval=[
            why or (None if pd.isna(low) else f"{low:.3f} to {high:.3f}")
            for why, low, high in table[["why_undefined", "ci_low", "ci_high"]].itertuples(
                index=False
            )
        ],
    )
    headings = _HEADINGS | {
        one.key: one.heading for one in group.first.task.all_figures if one.heading
    }
    shown = shown[list(headings)].dropna(axis=1, how="all").rename(columns=headings)
    return shown.rename_axis("Model").reset_index()


def _tests(group: Group) -> tuple[pd.DataFrame | None, list[str]]:
    """The paired tests, and the runs that had to be left out of them."""
    pairs = {
        label: compared(entry.labelled, entry.summary["rescaled"])
        for label, entry in group.entries.items()
        if entry.summary["rho"] is not None
    }
    items = {
        label: tuple(table[["name", "group"]].itertuples(index=False))
        for label, table in pairs.items()
    }
    ((usual, count),) = collections.Counter(items.values()).most_common(1)
    alike = {label: table for label, table in pairs.items() if items[label] == usual}
    tests = (
        paired_tests(alike, group.conditions["seed"])
        if count > 1 and len(usual) >= MIN_RESAMPLED
        else None
    )
    return tests, [label for label in pairs if label not in alike]


def _frames(group: Group) -> pd.DataFrame:
    rows = []
    for label, entry in group.entries.items():
        frames = pd.DataFrame(
            entry.summary.get("by_frame", {}), index=["rho", "rho_within"], dtype=float
        ).T
        rows += [(label, *row) for row in frames.itertuples()]
        if len(frames):
            rows.append(
                (label, "Spread, from the lowest to the highest", *(frames.max() - frames.min()))
            )
    return pd.DataFrame(rows, columns=["Model", "Frame", "ρ", "Within categories"])


def _misses(group: Group) -> pd.DataFrame:
    rows = []
    for label, entry in group.entries.items():
        misses = worst_misses(entry.labelled, _LISTED_MISSES)
        names = misses["name"] + " (" + misses["group"] + ")"
        rows.append(
            (label, ", ".join(names[misses["miss"] > 0]), ", ".join(names[misses["miss"] < 0]))
        )
    return pd.DataFrame(
        rows, columns=["Model", "More typical than for people", "Less typical than for people"]
    )


def _charts(group: Group, looks: Looks, tests: pd.DataFrame | None) -> Iterator[Chart]:
    published = (
        " Published figures are from Misra et al.'s full set of stimuli, whose wording is not that "
        "of the built-in ones."
    )
    yield Chart(
        "rho",
        "Agreement with people",
        "Bars are 95% bootstrap intervals over items."
        + published * bool(group.table["published_rho"].count()),
        partial(model_figures.rho_by_model, group, looks),
    )
    yield Chart(
        "scaling",
        "Does size help?",
        "Lines join the models of a family. The p-value is by permutation, and treats the "
        "models as independent.",
        partial(model_figures.scaling, group, looks),
    )
    yield Chart(
        "categories",
        "By category",
        "Spearman's ρ within each category. A dash marks one that is undefined, as when all its "
        "items tie.",
        partial(grid_figures.categories_by_models, group),
    )
    yield Chart(
        "halves",
        "More and less typical items",
        "Each category is split at its median rating. The wider the gap, the better the halves "
        "are told apart.",
        partial(model_figures.typical_halves, group),
    )
    for own in group.first.task.charts:
        yield Chart(own.name, own.title, own.caption, partial(model_figures.dot_chart, own, group))
    yield Chart(
        "frames",
        "How much is wording?",
        "Each frame's own ρ within categories, beside that of all the frames together.",
        partial(model_figures.frames, group),
    )
    if tests is not None:
        yield Chart(
            "differences",
            "Which differences hold?",
            "The difference in ρ. A dot marks p < 0.05 in a paired bootstrap, after Holm's "
            "correction.",
            partial(grid_figures.differences, tests),
        )
    defined = [pair for pair in group.entries.items() if pair[1].summary["rho"] is not None]
    for page, first in enumerate(range(0, len(defined), _SCATTERS_A_PAGE), 1):
        yield Chart(
            f"items-{page}",
            "Item by item" + ", continued" * (page > 1),
            "Named are the two items that the model most overrates and the two that it most "
            "underrates, by rank within their category.",
            partial(
                grid_figures.item_scatters,
                dict(defined[first : first + _SCATTERS_A_PAGE]),
                min(3, len(defined)),
            ),
        )
