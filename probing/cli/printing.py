"""A summary as a person wants to read it."""

import math
from collections.abc import Container, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click
from rich import box
from rich.console import Console
from rich.table import Table

from probing.tasks.task import find_task

if TYPE_CHECKING:
    from probing.classifier.compare import Comparison
    from probing.sweep.job import Outcome

_WIDEST_CONFUSION = 8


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
    Console(markup=False, emoji=False, highlight=False).print(table, "")


def print_summary(summary: dict[str, Any]) -> None:
    task = find_task(summary["task"])
    unrated = f" ({summary['n_unrated']:,} unrated)" if summary["n_unrated"] else ""
    click.secho(
        f"\n{summary['model']} on {summary['task']}: "
        f"{summary['n_items']:,} {task.unit.noun}s{unrated} of {summary['source']}\n",
        bold=True,
    )
    if summary["why_undefined"]:
        click.echo(f"rho is undefined: {summary['why_undefined']}.\n")
    figures = new_table("figure", "value", "95% interval", "")
    for key, meaning, _, interval_key in task.all_figures:
        if summary.get(key) is not None:
            ends = interval(summary.get(interval_key or ""))
            style = "bold" if key == "rho" else None
            figures.add_row(
                key, figure(summary[key]), ends, meaning.format_map(summary), style=style
            )
    categories = new_table(", ".join(task.unit.within), "rho")
    if summary["rho_within"] is not None:
        for category, rho in summary["by_category"].items():
            categories.add_row(category, figure(rho))
    for table in (figures, categories):
        if table.row_count:
            print_table(table)
    click.echo(f"{summary['signature']}\nSaved in {summary['folder']}")


def print_outcomes(outcomes: Sequence["Outcome"]) -> None:
    table = new_table("model", "task", "rho", "95% interval", "rho_within", numbers=(2, 4))
    for model, task, summary, failure, _ in outcomes:
        if summary:
            rho, within = figure(summary["rho"]), figure(summary["rho_within"])
            table.add_row(model, task, rho, interval(summary["ci"]), within)
        else:
            table.add_row(model, task, "failed" if failure else "skipped")
    print_table(table)


def print_classifier(summary: dict[str, Any], folder: str) -> None:
    click.echo(
        f"\nTrained on {summary['n_training']:,} texts. On the {summary['n_validation']:,} held "
        f"out, the loss is {summary['loss']:.3f} and the accuracy {summary['accuracy']:.3f}. "
        f"{summary['n_cut']:,} texts were cut at {summary['max_tokens']} tokens.\n"
    )
    concepts, columns = list(summary["priors"]), ("priors", "precision", "recall", "f1")
    scores = new_table("class", "prior", *columns[1:], numbers=range(1, 5))
    confusion = new_table("true \\ predicted", *concepts, numbers=range(1, len(concepts) + 1))
    for concept, counts in zip(concepts, summary["confusion"], strict=True):
        scores.add_row(concept, *(figure(summary[column][concept]) for column in columns))
        confusion.add_row(concept, *map(str, counts))
    print_table(scores)
    if len(concepts) <= _WIDEST_CONFUSION:
        print_table(confusion)
    click.echo(f"{summary['signature']}\nSaved in {folder}, with these figures in classifier.json")


def print_comparison(comparison: "Comparison", folder: Path) -> None:
    table = new_table(
        "measure", "loss", "r", "95% interval", "members", "others", numbers=(1, 2, 4, 5)
    )
    columns = ["measure", "validation_loss", "r", "r_members", "r_others", "r_low", "r_high"]
    for name, *values, low, high in comparison.measures.reindex(columns=columns).to_numpy():
        loss, r, members, others = ("" if math.isnan(value) else f"{value:.3f}" for value in values)
        style = "bold" if name == comparison.chosen else None
        table.add_row(name, loss, r, r and f"{low:.2f} to {high:.2f}", members, others, style=style)
    print_table(table)
    click.echo(f"The lowest validation loss is that of {comparison.chosen}")
    click.echo(f"{comparison.signature}\nSaved in {folder}")
