"""Whole `probe run --no-cache` processes, beside the published study's way with minicons.

That way scores "bird." after each verification context, and makes 12 calls for each induction
argument: the conclusion, its control and ten random orders of the premise.
"""

import json
import os
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import click

from stimuli import make_stimuli
from stimuli.shuffling import split_orders

# It reads its calls from a file, so that it pays for nothing of this project's.
PEER = """
import json, sys
from minicons import scorer
name, kind, size, calls = json.load(open(sys.argv[1]))
model = (scorer.MaskedLMScorer if kind == "masked" else scorer.IncrementalLMScorer)(name, "cpu")
model.tokenizer.batch_encode_plus = model.tokenizer.__call__
options = {} if kind == "masked" else {"bos_token": True}
for first in range(0, len(calls), size):
    contexts, targets = map(list, zip(*calls[first : first + size]))
    model.conditional_score(contexts, targets, reduction=lambda x: x.sum().item(), **options)
"""


def published_calls(task: str, categories: str | None, quick: bool) -> list[tuple[str, str]]:
    rows = list(make_stimuli(task, categories=categories, quick=quick).itertuples())
    if task == "tsv":
        return [(row.context, row.target + row.suffix) for row in rows]
    calls = [(row.premise, row.conclusion) for row in rows]
    calls += [(row.premise, row.control) for row in rows]
    return calls + [
        (order, row.conclusion) for row in rows for order in (split_orders(row.shuffled) * 2)[:10]
    ]


def timed(words: list[str]) -> tuple[float, float]:
    """Seconds, and peak memory in GB."""
    started = time.perf_counter()
    process = subprocess.Popen([sys.executable, *words], stdout=subprocess.DEVNULL)
    _, status, usage = os.wait4(process.pid, 0)
    if status:
        raise click.ClickException(f"{words[:3]} failed")
    return time.perf_counter() - started, usage.ru_maxrss / (
        1e9 if sys.platform == "darwin" else 1e9 / 1024
    )


@click.command(help=__doc__)
@click.option("--model", default="bert-base-cased", show_default=True)
@click.option("--kind", type=click.Choice(["masked", "causal"]), default="masked")
@click.option("--task", type=click.Choice(["tsv", "cbi"]), default="tsv")
@click.option("--categories")
@click.option("--quick", is_flag=True)
@click.option("--batch", default=32, help="minicons' batch size; benchmark.py finds the best.")
@click.option("--turns", default=3, show_default=True)
def main(
    model: str, kind: str, task: str, categories: str | None, quick: bool, batch: int, turns: int
) -> None:
    with tempfile.TemporaryDirectory() as folder:
        job = Path(folder, "job.json")
        job.write_text(json.dumps([model, kind, batch, published_calls(task, categories, quick)]))
        ours = ["-m", "probing", "run", "--model", model, "--task", task, "--device", "cpu"]
        ours += [
            "--no-cache",
            "--out",
            folder,
            "--categories",
            categories or "",
            *["--quick"] * quick,
        ]
        runs = [(*timed(ours), *timed(["-c", PEER, str(job)])) for _ in range(turns)]
    seconds, peak, peer_seconds, peer_peak = map(statistics.median, zip(*runs, strict=True))
    click.echo(
        f"{model} {task}: probe {seconds:.1f} s and {peak:.2f} GB, "
        f"minicons {peer_seconds:.1f} s and {peer_peak:.2f} GB: {peer_seconds / seconds:.2f}x"
    )


if __name__ == "__main__":
    main()
