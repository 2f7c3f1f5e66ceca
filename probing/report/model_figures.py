"""Figures with a mark for each model."""

import itertools
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from probing.analysis.across_runs import halves
from probing.report.drawing import GREY, INK, PALETTE, WITHIN, Looks, add_legend, model_rows
from probing.report.groups import Group
from probing.report.published import published_rho
from probing.tasks.findings import Breakdown, DotChart

_PUBLISHED: dict[str, Any] = {"marker": "|", "color": INK, "markersize": 9, "markeredgewidth": 1.3}
_PUBLISHED_NGRAM = "Wikipedia 5-gram"


def rho_by_model(group: Group, looks: Looks) -> Figure:
    table = group.table
    figure, panels = model_rows(list(table.index), WITHIN, "ρ with people, over all items")
    panels[1].sharex(panels[0])
    for panel, key, ends in zip(panels, ("rho_within", "rho"), ("ci_within", "ci"), strict=True):
        panel.axvline(0, color=GREY, linewidth=0.8)
        for family, rows in table.groupby("family").indices.items():
            rho, low, high = table.iloc[rows][[key, f"{ends}_low", f"{ends}_high"]].to_numpy().T
            panel.hlines(rows, low, high, color=looks[family]["color"], linewidth=1.2)
            panel.plot(rho, rows, linestyle="", markersize=5, **looks[family])
        for row in np.flatnonzero(table[key].isna()).tolist():
            panel.text(0, row, "  undefined", va="center", color=GREY)
    keys: Looks = {family: looks[family] for family in table["family"]}
    if table["published_rho"].notna().any():
        panels[1].plot(table["published_rho"], range(len(table)), linestyle="", **_PUBLISHED)
        keys["published"] = _PUBLISHED
    if ngram := published_rho(_PUBLISHED_NGRAM, group.first.summary):
        line = keys[f"{_PUBLISHED_NGRAM} (published)"] = {
            "color": GREY,
            "linestyle": "--",
            "linewidth": 0.9,
        }
        panels[1].axvline(ngram, **line)
    add_legend(figure, keys)
    return figure


def dots(table: pd.DataFrame, panel: Axes, first_colour: int = 0) -> Looks:
    """A mark for each column in each row. Returns the legend's keys."""
    marks = itertools.islice(
        itertools.cycle(zip(PALETTE, "osD^vPX", strict=True)), first_colour, None
    )
    keys: Looks = {
        name: {"color": colour, "marker": marker}
        for name, (colour, marker) in zip(table, marks, strict=False)
    }
    places = np.arange(len(table))
    panel.hlines(places, table.min(axis=1), table.max(axis=1), color="#bbbbbb", linewidth=1)
    for name, look in keys.items():
        panel.plot(table[name], places, linestyle="", markersize=4.5, clip_on=False, **look)
    return keys


def typical_halves(group: Group) -> Figure:
    rows = [halves(group.first.labelled, "typicality"), *map(halves, group.pairs.values())]
    means, errors = (np.array([row[name] for row in rows]) for name in ("mean", "sem"))
    figure, (panel,) = model_rows(
        ["People", *group.pairs], "Mean score, rescaled to 0–1 within categories"
    )
    keys = dots(pd.DataFrame(means, columns=["less typical half", "more typical half"]), panel)
    for mean, margin, look in zip(means.T, 1.96 * errors.T, keys.values(), strict=True):
        panel.errorbar(
            mean,
            range(len(rows)),
            xerr=margin,
            fmt="none",
            capsize=2,
            linewidth=1,
            color=look["color"],
        )
    add_legend(figure, keys)
    panel.set_xlim(0, 1)
    return figure


def dot_chart(chart: DotChart, group: Group) -> Figure | None:
    table = group.table.dropna(subset=next(iter(chart.panels[0].labels)))
    if table.empty:
        return None
    figure, panels = model_rows(list(table.index), *(panel.axis for panel in chart.panels))
    keys: Looks = {}
    for axes, panel in zip(panels, chart.panels, strict=True):
        keys |= dots(table[list(panel.labels)].rename(columns=panel.labels), axes, len(keys))
        axes.axvline(panel.line_at, color=GREY, linewidth=0.8)
        axes.set_xlim(panel.limits)
    add_legend(figure, keys)
    return figure


def breakdown_chart(breakdown: Breakdown, group: Group) -> Figure | None:
    table = group.broken_down(breakdown.key)
    if table.empty:
        return None
    figure, (panel,) = model_rows(list(table.index), breakdown.axis)
    add_legend(figure, dots(table, panel))
    panel.axvline(breakdown.line_at, color=GREY, linewidth=0.8)
    return figure


def task_agreement(table: pd.DataFrame) -> Figure | None:
    if table.empty:
        return None
    figure, (panel,) = model_rows(list(table.index), "Spearman's ρ between the tasks' item scores")
    add_legend(figure, dots(table, panel), always=True)
    panel.axvline(0, color=GREY, linewidth=0.8)
    return figure
