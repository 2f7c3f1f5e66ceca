from typing import Any

import click

from probing.cli import options


@click.command("score", cls=options.Command)
@click.argument("file")
@options.model
@options.out_file
@click.option("--per", type=click.Choice(["token", "word"]), help="A row for each, in the targets.")
@options.text
@options.scoring
def command(
    file: str,
    model: str,
    out: str,
    per: str | None,
    columns: dict[str, str],
    encoding: str | None,
    separator: str | None,
    pll: str | None,
    bow_correction: bool,
    **settings: Any,
) -> None:
    """Add log-probabilities to any table of contexts and targets.

    FILE has a column target and, if you like, context and suffix.
    """
    from probing.models.abilities import Rule
    from probing.models.model import ModelOptions
    from probing.models.score_table import read_clozes, score_table
    from stimuli.tables import check_writable, write_table

    check_writable(out, file)
    table = read_clozes(file, columns, encoding)
    scored = score_table(
        table, model, ModelOptions(**settings), Rule(pll, separator, False, bow_correction), per
    )
    write_table(scored, out)
    click.echo(f"Wrote {len(scored):,} rows to {out}", err=True)
