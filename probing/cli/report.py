import click


@click.command("report")
@click.argument("folder", default="results")
def command(folder: str) -> None:
    """Write a page, figures and tables from the runs in FOLDER."""
    from probing.report.write import write_report

    click.echo(f"Wrote {write_report(folder)}")
