"""This engine beside minicons and lm-eval, on distinct clozes, in alternating turns.

Each contender has a process of its own, so that its peak memory is its own. The peers run in
float32 at the batch size that was fastest in a trial. Loading is not timed.
"""

import multiprocessing
import resource
import statistics
import sys
import time
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor

import click
import numpy as np
import pandas as pd
import torch
from peers import CONTENDERS

from probing import load_scorer
from probing.scoring.devices import pick_device
from probing.scoring.engine import Rule
from probing.scoring.masked import masked_rows
from probing.scoring.packed import PackedLinear, can_pack
from stimuli import Cloze, make_stimuli

_in_this_process: dict[str, Callable] = {}


def induction_clozes(stimuli: str | None, count: int) -> list[Cloze]:
    """A random sample, whose texts have less in common than a whole run's."""
    table = make_stimuli("cbi", stimuli=stimuli)
    pairs = table.melt("premise", ["conclusion", "control"])[["premise", "value"]]
    sample = pairs.drop_duplicates().sample(count, random_state=0)
    return [Cloze(*pair) for pair in sample.itertuples(index=False)]


def start(contender: str, *model: str) -> None:
    _in_this_process["score"] = CONTENDERS[contender](*model)
    turn([Cloze("A robin is a", "bird")], 1)


def turn(clozes: list[Cloze], batch_size: int) -> tuple[float, list[float], float]:
    """Seconds, scores and the process's peak memory in GB."""
    started = time.perf_counter()
    scores = _in_this_process["score"](clozes, batch_size)
    seconds = time.perf_counter() - started
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
    return seconds, scores, peak / (1e9 if sys.platform == "darwin" else 1e9 / 1024)


def process(contender: str, *model: str | None) -> ProcessPoolExecutor:
    return ProcessPoolExecutor(1, multiprocessing.get_context("spawn"), start, (contender, *model))


def best_batch_size(worker: ProcessPoolExecutor, clozes: list[Cloze]) -> int:
    """Doubles the size until two in a row bring no gain."""
    seconds: dict[int, float] = {}
    size = 2
    with worker:
        while size <= len(clozes) and size <= 4 * min(seconds, key=seconds.get, default=size):
            seconds[size] = worker.submit(turn, clozes, size).result()[0]
            size *= 2
    return min(seconds, key=seconds.get)


def product_rate(device: torch.device) -> float:
    """The best float32 rate, in operations a second, of PyTorch's and oneDNN's products."""
    rows = 256 if device.type == "cpu" else 16_384
    inputs, weight = torch.randn(rows, 768, device=device), torch.randn(3072, 768, device=device)
    products = [lambda inputs: inputs @ weight.T]
    if can_pack(weight):
        products.append(PackedLinear(weight, None))

    def seconds(product: Callable) -> float:
        started = time.perf_counter()
        for _ in range(50):
            result = product(inputs)
        result[0, 0].item()  # waits for a GPU
        return (time.perf_counter() - started) / 50

    return 2 * rows * weight.numel() / min(seconds(product) for product in products * 3)


def needed_operations(name: str, clozes: list[Cloze]) -> float:
    """In matrix products, with no padding and no input or prefix fed twice."""
    engine = load_scorer(name, device="cpu", cache=False).engine
    model, encoded = engine.model, engine.encoder.encode(clozes, Rule(None))
    if model.kind == "masked":
        rows = list(masked_rows(encoded, [0] * len(encoded), -1, "original"))
        fed, scored = sum(len(row.ids) for row in rows), len(rows)
    else:
        fed = len({tuple(ids[:end]) for ids, *_ in encoded for end in range(1, len(ids))})
        scored = len({tuple(ids[:end]) for ids, at, *_ in encoded for end in range(at, len(ids))})
    stacks = (part for part in model.network.modules() if isinstance(part, torch.nn.ModuleList))
    block = sum(weight.numel() for weight in next(stacks)[0].parameters() if weight.dim() == 2)
    head = model.network.get_output_embeddings().weight.numel()
    # Of the last block, only the keys and values, about a sixth, are needed at every position.
    everywhere = block * (model.config.num_hidden_layers - 5 / 6)
    return 2 * (fed * everywhere + scored * (block * 5 / 6 + head))


def compare(
    name: str, clozes: list[Cloze], turns: int, device: str | None, dtype: str
) -> pd.DataFrame:
    masked = load_scorer(name, device="cpu", cache=False).facts.kind == "masked"
    sizes = {"probe": 0}
    for peer in ["minicons"] if masked else ["minicons", "lm-eval"]:
        sizes[peer] = best_batch_size(
            process(peer, name, device, dtype), clozes[: len(clozes) // 4]
        )
    workers = {contender: process(contender, name, device, dtype) for contender in sizes}
    results: dict[str, list] = {contender: [] for contender in sizes}
    rates = []
    for _ in range(turns):
        for contender, worker in workers.items():
            results[contender].append(worker.submit(turn, clozes, sizes[contender]).result())
        rates.append(product_rate(pick_device(device)))
    operations, rate = needed_operations(name, clozes), statistics.median(rates)
    click.echo(f"\n{name}: {len(clozes)} clozes, matrix products at {rate / 1e9:.0f} GFLOP/s")
    seconds = {who: statistics.median(run[0] for run in runs) for who, runs in results.items()}
    rows = {}
    for contender, worker in workers.items():
        worker.shutdown()
        _, scores, peak = results[contender][-1]
        difference = np.abs(np.subtract(scores, results["probe"][-1][1])).max()
        rows[contender] = {
            "batch": sizes[contender] or "",
            "clozes/s": f"{len(clozes) / seconds[contender]:.1f}",
            "probe is": f"{seconds[contender] / seconds['probe']:.2f}x",
            "largest difference": f"{difference:.1e}",
            "peak GB": f"{peak:.2f}",
            "of product rate": f"{operations / seconds[contender] / rate:.0%}",
        }
    return pd.DataFrame(rows).T


@click.command(help=__doc__)
@click.option("--model", "models", multiple=True, default=["gpt2", "bert-base-cased"])
@click.option("--stimuli", help="An induction stimulus file, in place of the built-in set.")
@click.option("--clozes", "count", default=512, show_default=True)
@click.option("--turns", default=3, show_default=True)
@click.option("--device")
@click.option("--dtype", default="float32", help="For this engine alone.")
def main(
    models: list[str], stimuli: str | None, count: int, turns: int, device: str | None, dtype: str
) -> None:
    clozes = induction_clozes(stimuli, count)
    for name in models:
        click.echo(compare(name, clozes, turns, device, dtype).to_string())


if __name__ == "__main__":
    main()
