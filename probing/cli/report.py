import click

from probing.cli import options


@click.command("report", cls=options.Command)
@click.argument("folder", default="results")
@options.covariates
def command(folder: str, covariates: str | None) -> None:
    """Write a page, figures and tables from the runs in FOLDER."""
    from probing.report.write import write_report

    click.echo(f"Wrote {write_report(folder, covariates=covariates)}")
