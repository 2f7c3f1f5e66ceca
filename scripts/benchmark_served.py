"""Times this project's client and lm-eval's, in turns, on one running server that has `echo`.

MODEL is the server's name for it, under which lm-eval must also find its tokenizer. The clozes
are verification's. Neither client caches, and neither's start is timed: our trial of the server,
and lm-eval's loading of the tokenizer.
"""

import argparse
import statistics
import time
from collections.abc import Callable

from lm_eval.api.instance import Instance
from lm_eval.models.openai_completions import LocalCompletionsAPI

from probing import load_scorer
from stimuli import Cloze, make_stimuli


def ours(given: argparse.Namespace, clozes: list[Cloze]) -> Callable[[], object]:
    options = {"server": given.server, "start_token": given.start_token, "cache": False}
    scorer = load_scorer(given.model, **options)
    scorer.score(clozes[:1])
    return lambda: scorer.score(clozes)


def lm_eval(given: argparse.Namespace, clozes: list[Cloze], at_once: int) -> Callable[[], object]:
    harness = LocalCompletionsAPI(
        base_url=f"{given.server}/completions",
        model=given.model,
        tokenizer_backend="huggingface",
        tokenized_requests=False,  # not every server takes token ids
        num_concurrent=at_once,
    )
    texts = [((given.start_token or "") + one.context, f" {one.target}") for one in clozes]
    requests = [Instance("loglikelihood", {}, pair, at) for at, pair in enumerate(texts)]
    return lambda: harness.loglikelihood(requests, disable_tqdm=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("model")
    parser.add_argument("server", help="its address, ending in /v1")
    parser.add_argument("--start-token")
    parser.add_argument("--count", type=int, default=565)
    parser.add_argument("--turns", type=int, default=3)
    given = parser.parse_args()
    stimuli = make_stimuli("tsv")[["context", "target"]][: given.count]
    clozes = [Cloze(*pair) for pair in stimuli.itertuples(index=False)]
    clients = {"probe": ours(given, clozes)}
    clients |= {f"lm-eval, {count} at once": lm_eval(given, clozes, count) for count in (1, 8)}
    seconds: dict[str, list[float]] = {name: [] for name in clients}
    for _ in range(given.turns):
        for name, score in clients.items():
            started = time.perf_counter()
            score()
            seconds[name].append(time.perf_counter() - started)
    for name, turns in seconds.items():
        print(f"{name}: {statistics.median(turns):.1f} s ({min(turns):.1f} to {max(turns):.1f})")


if __name__ == "__main__":
    main()
