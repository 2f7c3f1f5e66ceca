import click


@click.command("cache")
@click.option("--clear", is_flag=True, help="Delete the saved scores. Run folders are kept.")
def command(clear: bool) -> None:
    """Show the score cache's size, or clear it."""
    from probing.models.cache import cache_size, clear_cache, scores_folder

    size = f"{cache_size() / 1e6:,.2f} MB of scores in {scores_folder()}"
    if clear:
        clear_cache()
    click.echo(f"Cleared {size}" if clear else size)
