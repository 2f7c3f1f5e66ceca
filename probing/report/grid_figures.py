"""Figures that are grids: heat maps, and a scatter plot for each model."""

import math
import re
from collections.abc import Mapping

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from probing.analysis.across_runs import percentiles, worst_misses
from probing.report.cells import cell
from probing.report.drawing import GREY, INK, PALETTE, WIDTH, shortened
from probing.report.entries import Entry
from probing.report.groups import Group

_MOST_COLUMNS, _MOST_ROWS = 24, 150
_CHARACTER_INCHES = 0.062


def _heat_map(
    table: pd.DataFrame,
    limit: float,
    label: str,
    bold: pd.DataFrame | None = None,
    row_width: int = 34,
) -> Figure:
    """With `bold`, which marks some cells, the empty ones are blank. Otherwise they are dashes."""
    columns, rows = (
        [shortened(name) for name in table.columns],
        [shortened(name, row_width) for name in table.index],
    )
    margins = 0.9 + _CHARACTER_INCHES * max(map(len, rows))
    width = max(min(WIDTH, margins + 0.55 * len(columns)), margins + 0.24 * len(columns))
    height = 0.5 + 0.21 * max(len(rows), 3) + 0.048 * max(map(len, columns))
    is_narrow = (width - margins) / len(columns) < 0.33
    figure = Figure((width, height), layout="constrained")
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
    for (row, column), value in np.ndenumerate(table.to_numpy()):
        if bold is None or not np.isnan(value):
            look = {
                "family": "DejaVu Sans",
                "size": 5.5 if is_narrow else 7,
                "color": "white" if abs(value) > 0.6 * limit else INK,
                "weight": "bold" if bold is not None and bold.iat[row, column] else "normal",
            }
            text = cell(float(value), 2).replace("0.", "." if is_narrow else "0.")
            panel.text(
                column + 0.5, row + 0.5, text, look, ha="center", va="center", in_layout=False
            )
    scale = figure.colorbar(cells, label=label, aspect=max(6, 1.5 * len(rows)), pad=0.02)
    scale.outline.set_visible(False)
    return figure


def categories_by_models(group: Group) -> Figure | None:
    rhos = {label: entry.summary["by_category"] for label, entry in group.entries.items()}
    table = pd.DataFrame(rhos, dtype=float)
    if len(table) > _MOST_ROWS:
        return None
    return _heat_map(table if len(table) > max(_MOST_COLUMNS, len(rhos)) else table.T, 1, "ρ")


def frames_by_models(group: Group) -> Figure | None:
    rhos = {
        label: {"All together": entry.summary["rho_within"]}
        | {frame: alone["rho_within"] for frame, alone in entry.summary["by_frame"].items()}
        for label, entry in group.entries.items()
        if "by_frame" in entry.summary
    }
    return (
        _heat_map(pd.DataFrame(rhos, dtype=float).rename(index=_as_read), 1, "ρ", row_width=62)
        if rhos
        else None
    )


def _as_read(frame: str) -> str:
    """A template, short enough for an axis: X is a [C]."""
    nouns = re.sub(
        r"\{(item|category)(\.plural)?[^}]*\}", _slot_name, frame.replace("{category.article}", "a")
    )
    return " ".join(re.sub(r"\{([^|}]*)\|([^}]*)\}", r"\1/\2", nouns).split())


def _slot_name(slot: re.Match[str]) -> str:
    return {"item": "X", "category": "C"}[slot[1]] + "s" * bool(slot[2])


def differences(tests: pd.DataFrame, labels: list[str]) -> Figure | None:
    tests = tests[tests["statistic"] == "rho_within"]
    if len(tests) < 2:  # one is better read in the table
        return None

    def square(column: str) -> pd.DataFrame:
        found = tests.pivot(index="other", columns="one", values=column)
        return found.reindex(index=labels[1:], columns=labels[:-1]).astype(float)

    limit = max(0.1, tests["difference"].abs().max())
    return _heat_map(-square("difference"), limit, "Row − column", square("p_holm") < 0.05)


def item_scatters(entries: Mapping[str, Entry], across: int) -> Figure:
    """Laid out by hand: the layout engine would take most of a report's time here."""
    down, side = math.ceil(len(entries) / across), min(WIDTH - 0.6, 4.2 * across) / across
    width, height = 0.6 + side * across, 0.5 + side * down
    figure = Figure((width, height))
    for place, (label, entry) in enumerate(entries.items()):
        row, column = divmod(place, across)
        left, bottom = 0.55 + side * column, 0.5 + side * (down - 1 - row)
        panel = figure.add_axes(
            (left / width, bottom / height, (side - 0.15) / width, (side - 0.32) / height)
        )
        _scatter(panel, entry.labelled, 6 if across > 2 else 8)
        panel.set_title(shortened(label, 32), loc="left", size=7 if across > 2 else 8, y=1)
        panel.set_xticks([0, 50, 100] if place + across >= len(entries) else [])
        panel.set_yticks([] if column else [0, 50, 100])
    figure.supxlabel("People's percentile within the category", y=0.08 / height, size=8)
    figure.supylabel("The model's percentile", x=0.06 / width, size=8)
    return figure


def _scatter(panel: Axes, items: pd.DataFrame, size: float) -> None:
    pairs = percentiles(items)
    panel.plot(
        pairs["typicality"], pairs["score"], "o", ms=size / 2.5, mew=0, alpha=0.3, color=PALETTE[0]
    )
    panel.plot([0, 100], [0, 100], color=GREY, linewidth=0.5)
    misses = worst_misses(items, len(items))["miss"]
    # Names go in strips above and below the points, side by side, so that none covers another.
    for side, strip in ((misses > 0, 112), (misses < 0, -12)):
        named = pairs.loc[misses.index[side][:2]].sort_values("typicality")
        panel.plot(named["typicality"], named["score"], "o", ms=size / 2, mew=0, color=PALETTE[1])
        for miss, across in zip(named.itertuples(), (22, 78), strict=False):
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
    panel.set(xlim=(-5, 105), ylim=(-20, 120))
