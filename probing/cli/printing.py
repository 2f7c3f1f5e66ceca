"""A summary as a person wants to read it."""

import math
import sys
from collections.abc import Container, Sequence
from typing import TYPE_CHECKING, Any

import click
import pandas as pd
from rich import box
from rich.console import Console
from rich.table import Table

from probing.analysis.correlations import number, rescale
from probing.runs.folder import Run
from probing.tasks.findings import Breakdown
from probing.tasks.task import find_task
from stimuli.norms import Unit

if TYPE_CHECKING:
    from probing.sweep.job import Outcome

_MOST_SCORES, _BAR_WIDTH = 100, 19
_LOG_WIDTH = 1_000  # so that a row stays on one line, where a search finds it


def figure(value: float | None) -> str:
    return "undefined" if value is None else f"{value:.3f}"


def interval(ends: list[float] | None) -> str:
    return f"{ends[0]:.3f} to {ends[1]:.3f}" if ends else ""


def new_table(*headings: str, numbers: Container[int] = (1,)) -> Table:
    table = Table(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False)
    for place, heading in enumerate(headings):
        table.add_column(heading, justify="right" if place in numbers else "left", overflow="fold")
    return table


def print_table(table: Table) -> None:
    width = None if sys.stdout.isatty() else _LOG_WIDTH
    Console(markup=False, emoji=False, highlight=False, width=width).print(table, "")


def print_run(run: Run) -> None:
    summary, task = run.summary, find_task(run.summary["task"])
    unrated = f" ({summary['n_unrated']:,} unrated)" if summary["n_unrated"] else ""
    click.secho(
        f"\n{summary['model']} on {summary['task']}: "
        f"{summary['n_items']:,} {task.unit.noun}s{unrated} of {summary['source']}\n",
        bold=True,
    )
    figures = new_table("figure", "value", "95% interval", "")
    for key, meaning, _, interval_key in task.all_figures:
        if summary.get(key) is not None:
            ends = interval(summary.get(interval_key or ""))
            style = "bold" if key == "rho_within" else None
            figures.add_row(
                key, figure(summary[key]), ends, meaning.format_map(summary), style=style
            )
    categories = new_table(", ".join(task.unit.within), "rho")
    if summary["rho_within"] is not None:
        for category, rho in summary["by_category"].items():
            categories.add_row(category, figure(rho))
    for table in (figures, categories, *(_broken_down(one, summary) for one in task.breakdowns)):
        if table.row_count:
            print_table(table)
    if summary["why_undefined"]:
        if run.items["score"].notna().any():
            print_scores(run.items, task.unit)
        click.echo(f"rho is undefined: {summary['why_undefined']}.")
    for name, why in summary["left_out"].items():
        click.echo(f"Left out, {name}: {why}.")
    click.echo(f"{summary['signature']}\nSaved in {summary['folder']}")


def _broken_down(breakdown: Breakdown, summary: dict[str, Any]) -> Table:
    rows = pd.DataFrame(summary.get(breakdown.key, {}))
    table = new_table(breakdown.row, *rows.columns, numbers=range(1, len(rows.columns) + 1))
    for name, *values in rows.itertuples():
        table.add_row(name, *(figure(number(value)) for value in values))
    return table


def print_scores(items: pd.DataFrame, unit: Unit, most: int = _MOST_SCORES) -> None:
    """Each category's, most typical first, with a bar from its lowest score to its highest."""
    rows = unit.labelled(items.assign(typicality=0), score="score")
    rows["bar"] = rescale(rows, "score").fillna(1).where(rows["score"].notna())
    rows = rows.sort_values(["group", "score"], ascending=[True, False])
    table = new_table(", ".join(unit.within), unit.noun, "score", "", numbers=[2])
    for row in rows[:most].itertuples():
        bar = "" if math.isnan(row.bar) else "█" * (1 + round(row.bar * _BAR_WIDTH))
        table.add_row(row.group, row.name, figure(number(row.score)), bar)
    print_table(table)
    if len(rows) > most:
        click.echo(f"The other {len(rows) - most:,} are in items.csv.")


def print_outcomes(outcomes: Sequence["Outcome"]) -> None:
    headings = ("model", "task", "norms", "rho_within", "95% interval", "rho")
    table = new_table(*headings, numbers=(3, 5))
    for model, task, summary, failure, *_ in outcomes:
        if summary:
            within, ends = figure(summary["rho_within"]), interval(summary["ci_within"])
            table.add_row(model, task, summary["source"], within, ends, figure(summary["rho"]))
        else:
            table.add_row(model, task, "", "failed" if failure else "skipped")
    print_table(table)
