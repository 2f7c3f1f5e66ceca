from typing import Any

import click

from probing.cli import options


@click.command("stimuli", cls=options.Command)
@options.task
@options.design
@options.out_file
def command(out: str, **design: Any) -> None:
    """Write a task's stimuli, to use elsewhere or to edit."""
    from stimuli import make_stimuli, write_table
    from stimuli.tables import check_writable

    check_writable(out, design["norms"], design["stimuli"], design["texts"])
    table = make_stimuli(**design)
    write_table(table, out)
    click.echo(f"Wrote {len(table):,} stimuli to {out}", err=True)
