"""The value of --columns."""

import re

import click

# A comma is part of a heading unless it stands outside brackets and before the next NAME=.
_PAIR = re.compile(
    r"""\s*(?P<name>[^=,]*)=\s*
    (?: "(?P<quoted>[^"]*)"\s* | (?P<heading>(?:\([^()]*\)|\[[^][]*\]|.)*?) )
    (?:,(?=\s*[^\W\d]\w*\s*=)|\Z)""",
    re.VERBOSE | re.DOTALL,
)


def parse_columns(
    _context: click.Context, _option: click.Parameter, texts: list[str]
) -> dict[str, str]:
    pairs = [
        (pair["name"].strip().lower(), (pair["quoted"] or pair["heading"] or "").strip())
        for text in texts
        for pair in _PAIR.finditer(text)
    ]
    if not all(map(_PAIR.match, texts)) or not all(map(all, pairs)):
        raise click.BadParameter("write it as item=HEADING,category=HEADING")
    if len(dict(pairs)) < len(pairs):
        raise click.BadParameter("it gives one column two headings")
    return dict(pairs)
