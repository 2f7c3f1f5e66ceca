"""Which figures a group of runs gets, and what their captions say."""

from collections.abc import Iterator
from functools import partial

import pandas as pd

from probing.report import grid_figures, model_figures, trend_figures
from probing.report.drawing import Looks
from probing.report.groups import Group
from probing.report.parts import Chart

_SCATTERS_A_PAGE = 12


def charts_of(group: Group, looks: Looks, tests: pd.DataFrame) -> Iterator[Chart]:
    published = (
        " Published figures are from Misra et al.'s full set of stimuli, whose wording is not that "
        "of the built-in ones."
    )
    yield Chart(
        "rho",
        "Each model",
        "Bars are 95% intervals over items. The figure over all items also rewards or punishes "
        "differences between the categories' names."
        + published
        * bool(group.table["published_rho"].count()),
        partial(model_figures.rho_by_model, group, looks),
    )
    yield Chart(
        "scaling",
        "Does size help?",
        "Lines join the models of a family, and bars are 95% intervals. A p-value is by "
        "permutation, and treats the models as independent.",
        partial(trend_figures.by_size, group, looks),
    )
    yield Chart(
        "training",
        "Over training",
        "A line for each model's checkpoints, with its 95% interval.",
        partial(trend_figures.by_step, group),
    )
    yield Chart(
        "categories",
        "By category",
        "Spearman's ρ within each category. A dash marks one that is undefined or left out.",
        partial(grid_figures.categories_by_models, group),
    )
    yield Chart(
        "halves",
        "More and less typical items",
        "Each category is split at its median rating. The wider the gap, the better the halves "
        "are told apart. Bars are 95% intervals.",
        partial(model_figures.typical_halves, group),
    )
    for own in group.task.charts:
        yield Chart(own.name, own.title, own.caption, partial(model_figures.dot_chart, own, group))
    for breakdown in group.task.breakdowns:
        draw = partial(model_figures.breakdown_chart, breakdown, group)
        yield Chart(breakdown.key, breakdown.title, breakdown.caption, draw)
    yield Chart(
        "frames",
        "How much is wording?",
        "Each frame's own ρ within categories, below that of all the frames together. X is the "
        "item, C is its category, and what is scored is in square brackets.",
        partial(grid_figures.frames_by_models, group),
    )
    yield Chart(
        "differences",
        "Which differences hold?",
        "The difference in ρ within categories, on the items that both models score. Bold marks "
        "p < 0.05 in a paired test, after Holm's correction.",
        partial(grid_figures.differences, tests, list(group.pairs)),
    )
    labels = list(group.pairs)
    for page, first in enumerate(range(0, len(labels), _SCATTERS_A_PAGE), 1):
        entries = {
            label: group.entries[label] for label in labels[first : first + _SCATTERS_A_PAGE]
        }
        yield Chart(
            f"items-{page}",
            "Item by item" + ", continued" * (page > 1),
            "Named are the two items that the model most overrates and the two that it most "
            "underrates.",
            partial(
                grid_figures.item_scatters, entries, 2 if len(labels) == 4 else min(3, len(labels))
            ),
        )
