from typing import Any

import click

from probing.cli import options


@click.command("rank", cls=options.Command)
@click.argument("category")
@click.argument("items", nargs=-1)
@click.option("--model", help="A larger one does better.  [default: HuggingFaceTB/SmolLM2-135M]")
@options.encoder
@options.dtype
@options.server
@options.start_token
@options.cache
@options.loading
@options.as_json
def command(category: str, items: list[str], as_json: bool, **settings: Any) -> None:
    """Put ITEMS in order, from the most typical of CATEGORY to the least.

    As in: probe rank bird robin penguin ostrich
    """
    from probing.cli.printing import print_scores
    from probing.runs.rank import rank
    from stimuli.norms import ITEM

    ranked = rank(category, items, **settings)
    if as_json:
        click.echo(ranked.to_json(orient="records", indent=2))
    else:
        print_scores(ranked.assign(category=category), ITEM, most=len(ranked))
