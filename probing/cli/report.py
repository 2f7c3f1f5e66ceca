import click


@click.command("report")
@click.argument("folder", default="results")
def command(folder: str) -> None:
    """Write report.html, its figures and results.csv from the runs in FOLDER."""
    from probing.report.building import write_report

    click.echo(f"Wrote {write_report(folder)}")
