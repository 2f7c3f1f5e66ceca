"""Figures that are grids: heat maps, and a scatter plot for each model."""

import math
from collections.abc import Mapping

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from probing.analysis.across_runs import worst_misses
from probing.analysis.correlations import compared
from probing.report.drawing import INK, PALETTE, WIDTH, shortened
from probing.report.groups import Entry, Group

_MOST_NUMBERED_COLUMNS = 16
_MOST_CATEGORIES_ACROSS = 24


def _heat_map(table: pd.DataFrame, marks: pd.DataFrame, limit: float, label: str) -> Figure:
    columns, rows = ([shortened(name) for name in names] for names in (table.columns, table.index))
    height = 0.55 + 0.21 * max(len(rows), 3) + 0.048 * max(map(len, columns))
    width = min(WIDTH, 1.4 + 0.06 * max(map(len, rows)) + 0.55 * len(columns))
    figure = Figure((max(width, 2.5 + 0.15 * len(columns)), height), layout="constrained")
    panel = figure.subplots()
    cells = panel.pcolormesh(
        table.to_numpy(), cmap="RdBu", vmin=-limit, vmax=limit, edgecolors="white", linewidth=0.5
    )
    panel.set_xticks(
        np.arange(len(columns)) + 0.5, columns, rotation=45, ha="right", rotation_mode="anchor"
    )
    panel.set_yticks(np.arange(len(rows)) + 0.5, rows)
    panel.invert_yaxis()
    panel.tick_params(length=0)
    panel.spines[:].set_visible(False)
    for (row, column), mark in np.ndenumerate(marks.to_numpy()):
        if mark:
            colour = "white" if abs(table.iat[row, column]) > 0.6 * limit else INK
            panel.text(
                column + 0.5,
                row + 0.5,
                mark,
                ha="center",
                va="center",
                size=6.5,
                color=colour,
                in_layout=False,
            )
    figure.colorbar(
        cells, label=label, aspect=max(6, 1.2 * len(rows)), pad=0.02
    ).outline.set_visible(False)
    return figure


def categories_by_models(group: Group) -> Figure:
    rhos = {label: entry.summary["by_category"] for label, entry in group.entries.items()}
    table = pd.DataFrame(rhos, dtype=float).T
    if len(table.columns) > max(_MOST_CATEGORIES_ACROSS, len(table)):
        table = table.T
    numbered = len(table.columns) <= _MOST_NUMBERED_COLUMNS
    marks = table.map(
        lambda rho: "–" if np.isnan(rho) else f"{rho:z.2f}".replace("-", "−") * numbered
    )
    return _heat_map(table, marks, 1, "ρ")


def differences(tests: pd.DataFrame) -> Figure:
    names = pd.unique(tests[["model", "other"]].to_numpy().ravel())

    def square(column: str) -> pd.DataFrame:
        return tests.pivot(index="other", columns="model", values=column).loc[names[1:], names[:-1]]

    marks = square("p_holm").map(lambda p: "●" if p < 0.05 else "")
    limit = max(0.05, tests["difference"].abs().max())
    return _heat_map(-square("difference"), marks, limit, "Row − column")


def item_scatters(entries: Mapping[str, Entry], across: int) -> Figure:
    """Laid out by hand: the layout engine would take most of a report's time here."""
    down, cell = math.ceil(len(entries) / across), min(WIDTH - 0.6, 4.2 * across) / across
    width, height = 0.6 + cell * across, 0.5 + cell * down
    figure = Figure((width, height))
    for place, (label, entry) in enumerate(entries.items()):
        row, column = divmod(place, across)
        left, bottom = 0.55 + cell * column, 0.5 + cell * (down - 1 - row)
        panel = figure.add_axes(
            (left / width, bottom / height, (cell - 0.15) / width, (cell - 0.32) / height)
        )
        _scatter(panel, entry.labelled, 6 if across > 2 else 8)
        panel.set_title(shortened(label, 30), loc="left", size=8, y=1)
        panel.set_xticks([0, 0.5, 1] if place + across >= len(entries) else [])
        panel.set_yticks([] if column else [0, 0.5, 1])
    figure.supxlabel("Human typicality, 0–1 within category", y=0.08 / height, size=8)
    figure.supylabel("Model score, 0–1 within category", x=0.06 / width, size=8)
    return figure


def _scatter(panel: Axes, items: pd.DataFrame, size: float) -> None:
    pairs = compared(items, rescaled=True)
    panel.plot(
        pairs["typicality"], pairs["score"], "o", ms=size / 2.5, mew=0, alpha=0.3, color=PALETTE[0]
    )
    misses = worst_misses(items, len(items))["miss"]
    misses = misses[misses.index.isin(pairs.index)]
    # Names go in strips above and below the points, side by side, so that none covers another.
    for side, strip in ((misses > 0, 1.12), (misses < 0, -0.12)):
        named = pairs.loc[misses.index[side][:2]].sort_values("typicality")
        panel.plot(named["typicality"], named["score"], "o", ms=size / 2, mew=0, color=PALETTE[1])
        for miss, across in zip(named.itertuples(), (0.22, 0.78), strict=False):
            panel.annotate(
                shortened(miss.name, 18),
                (miss.typicality, miss.score),
                (across, strip),
                ha="center",
                va="center",
                size=size,
                arrowprops={
                    "arrowstyle": "-",
                    "color": PALETTE[1],
                    "lw": 0.4,
                    "shrinkA": 0,
                    "shrinkB": 0,
                },
                bbox={"pad": 1, "facecolor": "white", "linewidth": 0},
            )
    panel.set(xlim=(-0.05, 1.05), ylim=(-0.2, 1.2))
