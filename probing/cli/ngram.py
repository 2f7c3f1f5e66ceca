from pathlib import Path
from typing import Any

import click

from probing.cli import options


@click.group("ngram")
def command() -> None:
    """Train the Kneser-Ney baseline, with KenLM."""


@command.command(cls=options.Command)
@click.option(
    "--archive",
    type=click.Path(exists=True, dir_okay=False),
    help="KenLM's source as a .tar.gz, on a machine that cannot download it.",
)
def setup(archive: str | None) -> None:
    """Build KenLM's programs, once, into the cache folder."""
    from baselines.ngram.programs import TRAINING_NEEDS, are_built, build_programs
    from probing.models.cache import kenlm_folder

    if not are_built(kenlm_folder()):
        click.echo("Building KenLM, which takes a minute or two.", err=True)
        build_programs(kenlm_folder(), archive)
    click.echo(f"KenLM's programs are in {kenlm_folder()}")
    if not are_built(kenlm_folder()):
        click.echo(f"They can score with an existing model. {TRAINING_NEEDS}", err=True)


def _counts(_context: click.Context, _option: click.Parameter, text: str | None) -> list[int]:
    try:
        return [int(count) for count in text.split(",")] if text else []
    except ValueError:
        raise click.BadParameter("write it as 0,0,1") from None


@command.command(cls=options.Command)
@click.argument("corpus", nargs=-1, required=True)
@click.option("--out", required=True, metavar="FILE", help="Binary, unless it ends in .arpa.")
@click.option("--order", default=5, type=click.IntRange(2, 6), show_default=True)
@click.option(
    "--memory", default="2G", show_default=True, help="For sorting. The rest goes to disk."
)
@click.option(
    "--prune",
    callback=_counts,
    metavar="N,N,…",
    help="Drop n-grams seen at most this often, by order: 0,0,1 drops single ones from 3 up.",
)
@click.option("--discount-fallback", is_flag=True, help="Fixed discounts, for a tiny corpus.")
@click.option("--column", default="text", show_default=True, help="In JSON Lines and Parquet.")
@click.option("--encoding", help="Of text that is not UTF-8.")
def train(corpus: list[str], out: str, column: str, encoding: str | None, **settings: Any) -> None:
    """Estimate an n-gram model, which --model then takes.

    CORPUS is files or folders: text or JSON Lines (also as .gz, .bz2 or .xz), or Parquet.
    """
    from baselines.ngram import training
    from baselines.ngram.corpus import blocks_of, corpus_files
    from probing.models.cache import kenlm_folder
    from probing.progress import tracked

    files, path = corpus_files(corpus), Path(out).expanduser()
    if path.resolve() in {file.resolve() for file in files}:
        raise click.UsageError(f"{out} is in the corpus. Give --out another name.")
    read = tracked("Reading the corpus", files, [file.stat().st_size for file in files])
    blocks = (block for file in read for block in blocks_of(file, column, encoding))
    training.train(blocks, path, kenlm_folder(), **settings)
    click.echo(f"Wrote {out} ({path.stat().st_size / 1e6:,.1f} MB)", err=True)
