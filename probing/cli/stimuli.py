from typing import Any

import click

from probing.cli import options


@click.command("stimuli", cls=options.Command)
@options.task
@options.design
@click.option("--false-sentences", is_flag=True, help="For tsv: add a false one for each true one.")
@click.option(
    "--lists",
    type=click.IntRange(1),
    metavar="N",
    help="Deal the items into counterbalanced lists, each also written beside --out.",
)
@options.out_file
def command(task: str, out: str, **design: Any) -> None:
    """Write a task's stimuli, to give to people, use elsewhere or edit."""
    from probing.tasks.task import find_task
    from stimuli import make_stimuli, write_lists, write_table
    from stimuli.errors import listed
    from stimuli.tables import check_writable

    check_writable(out, *map(design.get, ("norms", "arguments", "members", "stimuli", "texts")))
    table = make_stimuli(find_task(task).generator, **design)
    if design["lists"]:
        beside = f", and each list to {listed(list(map(str, write_lists(table, out))))}"
    else:
        write_table(table, out)
        beside = ""
    click.echo(f"Wrote {len(table):,} stimuli to {out}{beside}", err=True)
