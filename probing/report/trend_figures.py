"""Agreement with people against a model's size, and over its training."""

import itertools

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import NullLocator

from probing.analysis.across_runs import size_trend
from probing.report.cells import count, p_value
from probing.report.drawing import GREY, MARKERS, PALETTE, WIDTH, WITHIN, Looks, add_legend
from probing.report.entries import BASELINE
from probing.report.groups import Group

_LEAST_SIZES_FOR_A_TEST = 5
_DASHES = ("--", ":", "-.")
_FIGURES = ["rho_within", "ci_within_low", "ci_within_high"]


def by_size(group: Group, looks: Looks) -> Figure | None:
    """Of a model's checkpoints, only the last."""
    table = _with_steps(group).query("parameters > 0").drop_duplicates("training", keep="last")
    if table["parameters"].nunique() < 2:
        return None
    figure, panel = _frame("Parameters")
    for family, some in table.groupby("family"):
        rho, low, high = some[_FIGURES].to_numpy().T
        panel.vlines(some["parameters"], low, high, color=looks[family]["color"], alpha=0.35)
        panel.plot(some["parameters"], rho, linewidth=1, markersize=5, **looks[family])
    if table["parameters"].nunique() >= _LEAST_SIZES_FOR_A_TEST:
        trend, p = size_trend(table["parameters"], table["rho_within"])
        shown = f"{'' if p < 0.001 else '= '}{p_value(p)}"
        panel.set_title(
            f"Over {len(table)} models, Spearman's ρ = {trend:.2f}, p {shown}", loc="left"
        )
    panel.set_xscale("log")
    _mark_counts(panel, table["parameters"])
    add_legend(
        figure, {family: looks[family] for family in table["family"]} | _baselines(group, panel)
    )
    return figure


def by_step(group: Group) -> Figure | None:
    table = _with_steps(group).dropna(subset="step")
    table = table[table.duplicated("training", keep=False)]
    if table.empty:
        return None
    figure, panel = _frame("Training step")
    keys: Looks = {}
    marks = zip(itertools.cycle(PALETTE), itertools.cycle(MARKERS))
    for (name, some), (colour, marker) in zip(
        table.groupby("training", sort=False), marks, strict=False
    ):
        keys[name] = {"color": colour, "marker": marker}
        rho, low, high = some[_FIGURES].to_numpy().T
        panel.fill_between(some["step"], low, high, color=colour, alpha=0.12, linewidth=0)
        panel.plot(some["step"], rho, linewidth=1, markersize=4, **keys[name])
    steps = table["step"][table["step"] > 0]
    if steps.max() >= 20 * steps.min():
        panel.set_xscale("symlog", linthresh=steps.min(), linscale=0.4)  # which has room for step 0
        _mark_counts(panel, steps, with_zero=bool(table["step"].min() == 0))
    add_legend(figure, keys | _baselines(group, panel))
    return figure


def _with_steps(group: Group) -> pd.DataFrame:
    found = [entry.checkpoint or (label, np.nan) for label, entry in group.entries.items()]
    steps = pd.DataFrame(found, group.table.index, ["training", "step"])
    return group.table.join(steps).dropna(subset="rho_within")


def _frame(x_label: str) -> tuple[Figure, Axes]:
    figure = Figure((WIDTH, 3.4), layout="constrained")
    panel = figure.subplots()
    panel.set(xlabel=x_label, ylabel=WITHIN, axisbelow=True)
    panel.grid(True)
    return figure, panel


def _baselines(group: Group, panel: Axes) -> Looks:
    rhos = group.table.loc[group.table["family"] == BASELINE, "rho_within"].dropna()
    keys: Looks = {}
    for (name, rho), dashes in zip(rhos.items(), itertools.cycle(_DASHES)):
        keys[name] = {"color": GREY, "linestyle": dashes, "linewidth": 0.9}
        panel.axhline(rho, **keys[name])
    return keys


def _mark_counts(panel: Axes, values: pd.Series, with_zero: bool = False) -> None:
    """The fewest round numbers that make three ticks, or else the values themselves."""
    for firsts in ((1,), (1, 3), (1, 2, 5), (1, 1.5, 2, 3, 5, 7)):
        ticks = np.outer(10.0 ** np.arange(14), firsts).ravel()
        ticks = ticks[(ticks >= values.min() / 1.1) & (ticks <= values.max() * 1.1)]
        if len(ticks) >= 3:
            break
    else:
        ticks = np.array([values.min(), values.max()])
    marked = [0.0] * with_zero + ticks.tolist()
    panel.set_xticks(marked, list(map(count, marked)))
    panel.xaxis.set_minor_locator(NullLocator())
