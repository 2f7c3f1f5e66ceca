"""A classifier's figures as a person wants to read them."""

import math
from collections.abc import Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from probing.cli.printing import figure, new_table, print_table
from stimuli.tables.writing import Pieces

if TYPE_CHECKING:
    from probing.classifier.compare import Comparison
    from probing.classifier.explain import Explanation

_WIDEST_CONFUSION, _OPENING_CHARACTERS = 8, 60


def against_chance(figures: Mapping[Any, Any]) -> str:
    line = (
        "the loss is {loss:.3f} (chance {chance_loss:.3f}) and the accuracy {accuracy:.3f} "
        "(chance {chance_accuracy:.3f})."
    )
    each = figures.get("by_concept", {}).items()
    lines = [f"\n  for {concept}, {line.format_map(own)}" for concept, own in each]
    return "".join(lines) or f" {line.format_map(figures)}"


def cut_count(pieces: Pieces) -> str:
    n_cut = sum(piece["was_cut"].sum() for piece in pieces)
    return f" {n_cut:,} texts were cut to fit." if n_cut else ""


def print_classifier(summary: dict[str, Any], folder: str) -> None:
    click.echo(
        f"\nTrained on {summary['n_training']:,} texts. On the {summary['n_validation']:,} held "
        f"out,{against_chance(summary)}"
    )
    if summary["n_cut"]:
        click.echo(f"{summary['n_cut']:,} texts were cut at {summary['max_tokens']} tokens.")
    click.echo()
    concepts, columns = list(summary["priors"]), ("priors", "precision", "recall", "f1")
    scores = new_table("class", "prior", *columns[1:], numbers=range(1, 5))
    confusion = new_table("true \\ predicted", *concepts, numbers=range(1, len(concepts) + 1))
    for concept, counts in zip(concepts, summary["confusion"], strict=True):
        scores.add_row(concept, *(figure(summary[column][concept]) for column in columns))
        confusion.add_row(concept, *map(str, counts))
    print_table(scores)
    if len(concepts) <= _WIDEST_CONFUSION and "by_concept" not in summary:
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


def print_explanation(explanation: "Explanation", page: Path) -> None:
    for (concept, shown_as), texts in explanation.texts.groupby(
        ["concept", "shown_as"], sort=False
    ):
        table = new_table("row", "tau", f"{concept}: {shown_as}", numbers=(0, 1))
        for row, tau, text in texts[["row", "tau", "text"]].to_numpy():
            opening = "".join(filter(str.isprintable, " ".join(text.split())[:_OPENING_CHARACTERS]))
            table.add_row(str(row), figure(tau), opening + "…" * (len(text) > _OPENING_CHARACTERS))
        print_table(table)
    click.echo(f"Open {page}")
