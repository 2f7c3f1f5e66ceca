"""Each contender as a function from clozes and a batch size to summed log-probabilities."""

import logging
import warnings
from collections.abc import Callable, Sequence

from probing import load_scorer
from probing.scoring.minicons_engine import minicons_scorer
from stimuli import Cloze

Contender = Callable[[Sequence[Cloze], int], list[float]]


def ours(name: str, device: str | None, dtype: str) -> Contender:
    scorer = load_scorer(name, device=device, dtype=dtype, cache=False)
    return lambda clozes, _size: scorer.score(clozes, pll="original")["logprob"].tolist()


def minicons(name: str, device: str | None, _dtype: str) -> Contender:
    # The scorer only lends its untuned float32 model.
    engine = load_scorer(name, device=device, engine="minicons", cache=False).engine
    scorer = minicons_scorer(engine.model)
    adds_start = bool(scorer.tokenizer("")["input_ids"])
    options = {} if adds_start else {"bos_token": True}

    def score(clozes: Sequence[Cloze], size: int) -> list[float]:
        scores = []
        for first in range(0, len(clozes), size):
            contexts, targets, _ = map(list, zip(*clozes[first : first + size], strict=True))
            scores += scorer.conditional_score(
                contexts, targets, reduction=lambda tokens: tokens.sum().item(), **options
            )
        return scores

    return score


def lm_eval(name: str, device: str | None, _dtype: str) -> Contender:
    from lm_eval.api.instance import Instance
    from lm_eval.models.huggingface import HFLM

    logging.disable(logging.WARNING)
    warnings.simplefilter("ignore")
    model = load_scorer(name, device=device, cache=False).engine.model
    harness = HFLM(model.network, tokenizer=model.tokenizer)
    start = "" if model.tokenizer("")["input_ids"] else model.tokenizer.bos_token or ""

    def score(clozes: Sequence[Cloze], size: int) -> list[float]:
        harness.batch_size_per_gpu = size
        requests = [
            Instance("loglikelihood", {}, (start + cloze.context, " " + cloze.target), position)
            for position, cloze in enumerate(clozes)
        ]
        return [logprob for logprob, _ in harness.loglikelihood(requests, disable_tqdm=True)]

    return score


CONTENDERS = {"probe": ours, "minicons": minicons, "lm-eval": lm_eval}
