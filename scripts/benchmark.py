"""Scoring beside minicons, lm-eval and CTranslate2, in alternating turns, without loading.

Each contender has a process of its own. The peers run in float32, at the batch size that was
fastest in a trial.
"""

import multiprocessing
import statistics
import time
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor

import click
import numpy as np
import torch
from peers import SCORERS, Pairs, Scorer
from workloads import WORKLOADS

from probing import load_scorer
from probing.models.abilities import Rule
from probing.models.transformer.devices import pick_device
from probing.models.transformer.fast.masked import masked_rows
from probing.models.transformer.linears import PackedLinear, can_pack
from stimuli import Cloze

CASES = (
    "gpt2:induction-run:512",
    "HuggingFaceTB/SmolLM2-135M:induction-run:512",
    "gpt2:induction:512",
    "bert-base-cased:induction:128",
    "HuggingFaceTB/SmolLM2-135M:induction:256",
    "gpt2:sentences:128",
    "gpt2:unshared:256",
    "gpt2:long-contexts:12",
    "gpt2:one-context:48",
    "roberta-base:sentences:8",
    "bert-base-cased:long-contexts:8",
    "xlm-roberta-base:other-scripts:48",
)
_in_this_process: dict[str, Scorer] = {}


def start(contender: str, model: str, device: str) -> None:
    if contender in SCORERS:
        _in_this_process["score"] = SCORERS[contender](model, device)
    else:
        scorer = load_scorer(model, device=device, dtype=contender, cache=False)
        _in_this_process["score"] = lambda pairs, _: scorer.score(pairs, "original")["logprob"]
    turn([("A robin is a", "bird")], 1)


def turn(pairs: Pairs, batch_size: int) -> tuple[float, list[float]]:
    started = time.perf_counter()
    scores = _in_this_process["score"](pairs, batch_size)
    return time.perf_counter() - started, list(scores)


def best_batch_size(pairs: Pairs) -> int:
    """Doubles the size until two in a row bring no gain, or memory runs out."""
    seconds: dict[int, float] = {}
    size = 1 + len(pairs) // 32
    while size <= len(pairs) and size <= 4 * min(seconds, key=seconds.get, default=size):
        try:
            seconds[size] = turn(pairs, size)[0]
        except torch.OutOfMemoryError:
            break
        size *= 2
    return min(seconds, key=seconds.get)


def product_rate(device: torch.device) -> float:
    """Operations a second on one float32 product, by the faster of PyTorch and oneDNN."""
    rows = 256 if device.type == "cpu" else 16_384
    inputs, weight = torch.randn(rows, 768, device=device), torch.randn(3072, 768, device=device)
    products = [lambda inputs: inputs @ weight.T]
    if can_pack(weight):
        products.append(PackedLinear(weight, None))

    def seconds(product: Callable, repeats: int) -> float:
        product(inputs)[0, 0].item()
        started = time.perf_counter()
        for _ in range(repeats):
            result = product(inputs)
        result[0, 0].item()  # waits for a GPU
        return (time.perf_counter() - started) / repeats

    fastest = min(products, key=lambda product: seconds(product, 10))
    return 2 * rows * weight.numel() / seconds(fastest, 300)


def needed_operations(name: str, clozes: list[Cloze]) -> float:
    """In linear layers, with no padding and no input or prefix fed twice."""
    engine = load_scorer(name, device="cpu", cache=False).engine
    model, encoded = engine.model, engine.tokenizer.encode(clozes, Rule())
    if model.is_masked:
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
    model: str, workload: str, count: int, turns: int, device: torch.device, peers: list[str]
) -> None:
    clozes = WORKLOADS[workload](count)
    pairs = [cloze[:2] for cloze in clozes]
    masked = load_scorer(model, device="cpu", cache=False).facts.masks
    ours = ["float32", "bfloat16"] if workload == "induction" else ["float32"]
    peers = [peer for peer in peers if peer == "minicons" or not masked]
    spawn = multiprocessing.get_context("spawn")
    workers = {
        name: ProcessPoolExecutor(1, spawn, start, (name, model, str(device)))
        for name in ours + peers
    }
    trial = pairs[: max(4, count // 8)]
    sizes = {name: workers[name].submit(best_batch_size, trial).result() for name in peers}
    for name in ours:
        workers[name].submit(int).result()  # loads it
    seconds: dict[str, list[float]] = {name: [] for name in workers}
    scores, rates = {}, []
    for _ in range(turns):
        for name, worker in workers.items():
            before = product_rate(device) if name == "float32" else None
            took, scores[name] = worker.submit(turn, pairs, sizes.get(name, 0)).result()
            seconds[name].append(took)
            rates += [(before + product_rate(device)) / 2] if before else []
    for worker in workers.values():
        worker.shutdown()

    def ratio(first: list[float], second: list[float]) -> float:
        return statistics.median(np.divide(first, second))

    share = ratio(needed_operations(model, clozes) / np.array(rates), seconds["float32"])
    click.echo(
        f"{model}, {workload}, {count} clozes: {share:.0%} of {np.mean(rates) / 1e9:.0f} GFLOP/s"
    )
    for name, times in seconds.items():
        moved = np.abs(np.subtract(scores[name], scores["float32"]))
        found = [f"{statistics.median(times):.2f} s"]
        found += [f"{ratio(seconds[peer], times):.2f}x {peer}" for peer in peers if name in ours]
        found += [f"batches of {sizes[name]}"] if name in peers else []
        found += (
            [f"differs by {moved.mean():.1e}, at most {moved.max():.1e}"] if moved.any() else []
        )
        click.echo(f"  {name}: {', '.join(found)}")


@click.command(help=__doc__)
@click.argument("cases", nargs=-1, metavar="[MODEL:WORKLOAD:CLOZES]...")
@click.option("--scale", default=1, help="Times as many clozes. A GPU needs about 16.")
@click.option("--turns", default=3, show_default=True)
@click.option("--device")
@click.option(
    "--peer", "peers", multiple=True, default=list(SCORERS), type=click.Choice(list(SCORERS))
)
def main(cases: list[str], scale: int, turns: int, device: str | None, peers: list[str]) -> None:
    for case in cases or CASES:
        model, workload, count = case.rsplit(":", 2)
        compare(model, workload, int(count) * scale, turns, pick_device(device), peers)


if __name__ == "__main__":
    main()
