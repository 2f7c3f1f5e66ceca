from typing import Any

import click

from probing.cli import options


@click.command("stimuli", cls=options.Command)
@options.task
@options.design
@options.out_file
def command(task: str, out: str, **design: Any) -> None:
    """Write a task's stimuli, to use elsewhere or to edit."""
    from probing.tasks.task import find_task
    from stimuli import make_stimuli, write_table
    from stimuli.tables import check_writable

    check_writable(out, design["norms"], design["stimuli"], design["texts"])
    table = make_stimuli(find_task(task).generator, **design)
    write_table(table, out)
    click.echo(f"Wrote {len(table):,} stimuli to {out}", err=True)
