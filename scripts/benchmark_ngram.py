"""`probe ngram train` beside KenLM's two programs alone, which get the text ready normalised."""

import subprocess
import tempfile
import time
from pathlib import Path

import click
from benchmark_commands import timed

from baselines.ngram.corpus import blocks_of
from baselines.ngram.programs import PROGRAMS, find_program
from baselines.ngram.words import training_lines
from probing.scoring.cache import kenlm_folder


@click.command(help=__doc__)
@click.argument("corpus", type=click.Path(exists=True, path_type=Path))
@click.option("--memory", default="2G", show_default=True)
def main(corpus: Path, memory: str) -> None:
    lmplz, build_binary = (find_program(name, kenlm_folder()) for name in PROGRAMS)
    with tempfile.TemporaryDirectory() as scratch:
        text, arpa, out = (f"{scratch}/{name}" for name in ("text", "arpa", "out"))
        ours = ["-m", "probing", "ngram", "train", str(corpus), "--memory", memory, "--out", out]
        seconds, peak = timed(ours)
        with Path(text).open("w", encoding="utf-8") as file:
            file.writelines(map(training_lines, blocks_of(corpus, "text", None)))
        limits, started = ["-S", memory, "-T", f"{scratch}/"], time.perf_counter()
        for words in (
            [lmplz, "-o", "5", *limits, "--text", text, "--arpa", arpa],
            [build_binary, *limits, "trie", arpa, out],
        ):
            subprocess.run(words, check=True, capture_output=True)
        alone = time.perf_counter() - started
    click.echo(
        f"probe {seconds:.1f} s, largest process {peak:.2f} GB; "
        f"KenLM alone {alone:.1f} s: probe takes {seconds / alone:.2f} of its time"
    )


if __name__ == "__main__":
    main()
