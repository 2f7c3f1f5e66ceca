"""The `probe` command. Each command imports what it needs, so that `--help` is instant."""

import warnings
from typing import Any

import click

from probing.cli import cache, classifier, ngram, options, rank, report, run, score, stimuli, sweep
from probing.process import prepare_process
from probing.version import VERSION


class _Commands(click.Group):
    def invoke(self, context: click.Context) -> Any:
        """Give bad input as one message, and warnings without their source lines."""
        with warnings.catch_warnings():
            warnings.showwarning = lambda message, *_: click.echo(f"Note: {message}", err=True)
            try:
                return super().invoke(context)
            except BrokenPipeError:
                raise
            except OSError as error:
                place = f"{error.filename}: " if error.filename else ""
                raise click.ClickException(f"{place}{error.strerror or error}") from error
            except ValueError as error:
                from stimuli import InputError

                if isinstance(error, InputError):
                    raise click.ClickException(str(error)) from error
                raise


@click.group(
    cls=_Commands,
    commands=[
        module.command
        for module in (rank, run, sweep, report, stimuli, score, ngram, classifier, cache)
    ],
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100},
)
@options.verbose
@click.version_option(VERSION, prog_name="probe")
def main() -> None:
    """Measure typicality in language models.

    Start with: probe rank bird robin penguin ostrich
    """


def start() -> None:
    """The process's entry point."""
    prepare_process()
    main(prog_name="probe")
