"""Figures with a mark for each model."""

import itertools
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import FuncFormatter, LogLocator, NullLocator

from probing.analysis.across_runs import halves, size_trend
from probing.report.drawing import (
    GREY,
    INK,
    PALETTE,
    WIDTH,
    Looks,
    add_legend,
    model_rows,
)
from probing.report.groups import BASELINE, Group, published_rho
from probing.tasks.findings import DotChart

RHO = "Spearman's ρ with human typicality"
_PUBLISHED: dict[str, Any] = {"marker": "|", "color": INK, "markersize": 9, "markeredgewidth": 1.3}
_DASHES = ("--", ":", "-.")
_PUBLISHED_NGRAM = "Wikipedia 5-gram"


def _baselines(group: Group) -> dict[str, float]:
    found = group.table.loc[group.table["family"] == BASELINE, "rho"].dropna().to_dict()
    published = published_rho(_PUBLISHED_NGRAM, group.first.summary)
    return dict(found) | ({f"{_PUBLISHED_NGRAM} (published)": published} if published else {})


def _draw_baselines(group: Group, line: Any) -> Looks:
    keys = {}
    for (name, rho), dashes in zip(_baselines(group).items(), itertools.cycle(_DASHES)):
        keys[name] = {"color": GREY, "linestyle": dashes, "linewidth": 0.9}
        line(rho, **keys[name])
    return keys


def rho_by_model(group: Group, looks: Looks) -> Figure:
    table = group.table
    figure, (panel,) = model_rows(list(table.index), RHO)
    places = np.arange(len(table))
    panel.axvline(0, color=GREY, linewidth=0.8)
    for family, rows in table.groupby("family").indices.items():
        some = table.iloc[rows]
        panel.hlines(
            rows, some["ci_low"], some["ci_high"], color=looks[family]["color"], linewidth=1.2
        )
        panel.plot(some["rho"], rows, linestyle="", markersize=5, **looks[family])
    for place in places[table["rho"].isna()]:
        panel.annotate(
            "undefined", (0, place), (4, 0), textcoords="offset points", va="center", color=GREY
        )
    keys: Looks = {family: looks[family] for family in table["family"]}
    if table["published_rho"].notna().any():
        panel.plot(table["published_rho"], places, linestyle="", **_PUBLISHED)
        keys["published"] = _PUBLISHED
    add_legend(figure, keys | _draw_baselines(group, panel.axvline))
    return figure


def scaling(group: Group, looks: Looks) -> Figure | None:
    table = group.table.query("parameters > 0").dropna(subset="rho")
    if table["parameters"].nunique() < 2:
        return None
    figure = Figure((WIDTH, 3.8), layout="constrained")
    panel = figure.subplots()
    for family, some in table.groupby("family"):
        colour = looks[family]["color"]
        panel.vlines(some["parameters"], some["ci_low"], some["ci_high"], color=colour, alpha=0.25)
        panel.plot(some["parameters"], some["rho"], linewidth=1, markersize=5, **looks[family])
    trend, p = size_trend(table["parameters"], table["rho"])
    if not np.isnan(trend):
        shown = "p < 0.001" if p < 0.001 else f"p = {p:.3f}"
        panel.set_title(
            f"Size and ρ over {len(table)} models: Spearman {trend:.2f}, {shown}", loc="left"
        )
    panel.set(xscale="log", xlabel="Parameters", ylabel=RHO, axisbelow=True)
    _count_ticks(panel, table["parameters"].max() / table["parameters"].min())
    panel.grid(True)
    keys: Looks = {family: looks[family] for family in table["family"]}
    add_legend(figure, keys | _draw_baselines(group, panel.axhline))
    return figure


def _count_ticks(panel: Axes, span: float) -> None:
    def count(value: float, _place: int) -> str:
        size, unit = next(
            pair for pair in ((1e9, "B"), (1e6, "M"), (1e3, "k"), (0, "")) if value >= pair[0]
        )
        return f"{value / (size or 1):g}{unit}"

    panel.xaxis.set_major_locator(LogLocator(subs=(1, 3) if span > 200 else (1, 2, 5)))
    panel.xaxis.set_minor_locator(NullLocator())
    panel.xaxis.set_major_formatter(FuncFormatter(count))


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
    rows = [halves(group.first.labelled, "typicality")] + [
        halves(entry.labelled) for entry in group.entries.values()
    ]
    figure, (panel,) = model_rows(
        ["People", *group.entries], "Mean score, rescaled to 0–1 within categories"
    )
    add_legend(
        figure, dots(pd.DataFrame(rows, columns=["less typical half", "more typical half"]), panel)
    )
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


def frames(group: Group) -> Figure | None:
    framed = {
        label: entry.summary
        for label, entry in group.entries.items()
        if "by_frame" in entry.summary
    }
    if not framed:
        return None
    figure, (panel,) = model_rows(list(framed), "Mean ρ within categories")
    keys: Looks = {
        "one frame": {"color": PALETTE[0], "marker": "o", "alpha": 0.5},
        "all together": {"color": PALETTE[1], "marker": "D"},
    }
    for place, summary in enumerate(framed.values()):
        alone = [figures["rho_within"] for figures in summary["by_frame"].values()]
        for rhos, look in zip((alone, [summary["rho_within"]]), keys.values(), strict=True):
            panel.plot(
                np.array(rhos, float), [place] * len(rhos), linestyle="", markersize=4.5, **look
            )
    add_legend(figure, keys)
    return figure


def task_agreement(table: pd.DataFrame) -> Figure:
    figure, (panel,) = model_rows(list(table.index), "Spearman's ρ between the tasks' item scores")
    add_legend(figure, dots(table, panel))
    panel.axvline(0, color=GREY, linewidth=0.8)
    return figure
