"""A summary as a person wants to read it."""

from typing import Any

import click
from rich import box
from rich.console import Console
from rich.table import Table

# Each figure's key, the key of its interval, and what it means.
_FIGURES = (
    ("rho", "ci", "Spearman's, over all items"),
    ("rho_within", "ci_within", "mean within categories"),
    ("rho_unadjusted", "ci_unadjusted", "with the confounds left in"),
    ("rho_levels", "ci_levels", "with the other form of the order confound"),
    ("rho_partial", None, "with word frequency ({language}) partialled out"),
    ("reliability", None, "of the ratings, split-half"),
    ("rho_ceiling", None, "the most that this reliability allows"),
    ("r_squared", None, "of the confounds, in one fit"),
    ("ts_positive", None, "share scored above their control"),
    ("pos_positive", None, "share scored above their shuffles"),
    ("unknown_share", None, "share of words unknown"),
    ("outside_window_share", None, "share of items outside the window"),
)


def figure(value: float | None) -> str:
    return "undefined" if value is None else f"{value:.3f}"


def interval(ends: list[float] | None) -> str:
    return f"{ends[0]:.3f} to {ends[1]:.3f}" if ends else ""


def new_table(*headings: str, numbers: tuple[int, ...] = (1,)) -> Table:
    table = Table(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False)
    for place, heading in enumerate(headings):
        table.add_column(heading, justify="right" if place in numbers else "left", overflow="fold")
    return table


def print_table(table: Table) -> None:
    Console(markup=False, emoji=False, highlight=False).print(table, "")


def print_summary(summary: dict[str, Any]) -> None:
    unrated = f" ({summary['n_unrated']:,} unrated)" if summary["n_unrated"] else ""
    click.secho(
        f"\n{summary['model']} on {summary['task']}: "
        f"{summary['n_items']:,} items{unrated} of {summary['source']}\n",
        bold=True,
    )
    if summary["why_undefined"]:
        click.echo(f"rho is undefined: {summary['why_undefined']}.\n")
    figures = new_table("figure", "value", "95% interval", "")
    for key, interval_key, meaning in _FIGURES:
        if summary.get(key) is not None:
            ends = interval(summary.get(interval_key or ""))
            style = "bold" if key == "rho" else None
            figures.add_row(
                key, figure(summary[key]), ends, meaning.format_map(summary), style=style
            )
    categories = new_table("category", "rho")
    if summary["rho_within"] is not None:
        for category, rho in summary["by_category"].items():
            categories.add_row(category, figure(rho))
    for table in (figures, categories):
        if table.row_count:
            print_table(table)
    click.echo(f"{summary['signature']}\nSaved in {summary['folder']}")
