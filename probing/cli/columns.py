"""The value of --columns."""

import click


def parse_columns(
    _context: click.Context, _option: click.Parameter, texts: list[str]
) -> dict[str, str]:
    pairs = [pair.partition("=") for text in texts for pair in text.split(",")]
    if not all(name.strip() and heading.strip() for name, _, heading in pairs):
        raise click.BadParameter("write it as item=HEADING,category=HEADING")
    columns = {name.strip().lower(): heading.strip() for name, _, heading in pairs}
    if len(columns) < len(pairs):
        raise click.BadParameter("it gives one column two headings")
    return columns
