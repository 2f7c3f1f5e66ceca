import json
from typing import Any

import click

from probing.cli import options


@click.command("run", cls=options.Command)
@options.model
@options.task
@options.design
@options.fine_tune
@options.encoder
@options.covariates
@options.scoring
@options.out_folder
@options.as_json
def command(as_json: bool, **settings: Any) -> None:
    """Run one model on one task, and compare it with people."""
    from probing.cli.printing import print_run
    from probing.runs.run import run

    result = run(**settings)
    if as_json:
        click.echo(json.dumps(result.summary, indent=2))
    else:
        print_run(result)
