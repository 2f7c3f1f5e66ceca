"""Each feature as a job that writes its inputs into the working folder, given a size."""

import functools
import json
import shutil
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

import huggingface_hub
import pandas as pd
import workloads

import probing
from baselines.ngram import training
from baselines.ngram.corpus import blocks_of
from baselines.ngram.programs import PROGRAMS, find_program
from probing.models.cache import kenlm_folder
from probing.models.transformer.chat import as_conversation
from probing.tasks import cbi
from probing.tasks.task import find_task
from stimuli import Cloze, make_stimuli, write_table

CAUSAL, CHAT = "distilgpt2", "HuggingFaceTB/SmolLM2-135M-Instruct"
ENCODER = "sentence-transformers/all-MiniLM-L6-v2"
NORMS = {"norms": "norms.csv", "most_typical": "high", "quick": True}
ON_NORMS = "--norms norms.csv --most-typical high --quick"


class Job(NamedTuple):
    """Both ways of asking write under out/."""

    command: str
    call: Callable[[], object]
    beside: str  # a function of peers.py, with its arguments


def _for_peers(clozes: list[Cloze]) -> None:
    pairs = dict.fromkeys((cloze.context, cloze.target) for cloze in clozes)
    Path("pairs.json").write_text(json.dumps(list(pairs)))


def _kenlm(name: str) -> str:
    return find_program(name, kenlm_folder())


def run(task: str, model: str, beside: str, n_items: int) -> Job:
    workloads.norms(n_items).to_csv("norms.csv", index=False)
    table = make_stimuli(task, **NORMS)
    if task == "bridge":
        table.to_csv("texts.csv")
    elif task == "cbi":
        _for_peers([request.cloze for request in cbi.requests(table)])
    elif task == "rate":
        tokenizer = probing.load_scorer(model).engine.model.tokenizer
        prompts = (as_conversation(tokenizer, Cloze(text, "")).text for text in table["prompt"])
        _for_peers([Cloze(text, answer) for text in prompts for answer in "abcdefg"])
    else:
        _for_peers(find_task(task).clozes(table))
    return Job(
        f"run --model {model} --task {task} {ON_NORMS} --no-cache --out out",
        lambda: probing.run(model, task, **NORMS, cache=False, out="out"),
        beside,
    )


def score(model: str, per: str, beside: str, n_rows: int) -> Job:
    clozes = workloads.sentences(n_rows) if per else workloads.unshared(n_rows)
    pd.DataFrame(clozes).to_csv("clozes.csv", index=False)
    _for_peers(clozes)

    def call() -> object:
        scorer = probing.load_scorer(model, cache=False)
        return scorer.score_tokens(clozes, per=per) if per else scorer.score(clozes)

    options = f"--per {per}" if per else ""
    return Job(
        f"score --model {model} clozes.csv {options} --no-cache --out out/a.csv", call, beside
    )


def ngram_score(n_rows: int) -> Job:
    ngram_train(500_000).call()
    shutil.move("out/a.klm", "model.klm")
    return score("model.klm", "", f"kenlm_scores {_kenlm('query')} model.klm", n_rows)


def ngram_train(n_words: int) -> Job:
    Path("corpus.txt").write_text("\n".join(workloads.texts(n_words // 20, 10, 30)) + "\n")
    return Job(
        "ngram train corpus.txt --discount-fallback --out out/a.klm",
        lambda: training.train(
            blocks_of(Path("corpus.txt"), "", None),
            Path("out/a.klm"),
            kenlm_folder(),
            discount_fallback=True,
        ),
        f"kenlm_training {' '.join(map(_kenlm, PROGRAMS[:2]))}",
    )


def stimuli(n_items: int) -> Job:
    workloads.norms(n_items).to_csv("norms.csv", index=False)

    def call(out: str = "out/a.csv") -> None:
        write_table(make_stimuli("cbi", norms="norms.csv", most_typical="high"), out)

    call("made.csv")
    command = "stimuli --task cbi --norms norms.csv --most-typical high --out out/a.csv"
    return Job(command, call, "copied_table made.csv")


def _copies(count: int) -> list[str]:
    """One model under many names."""
    folder = Path(huggingface_hub.hf_hub_download(CAUSAL, "model.safetensors")).parent
    names = [f"model-{number}" for number in range(count)]
    for name in names:
        Path(name).symlink_to(folder)
    return names


def sweep(n_models: int) -> Job:
    run("tsv", CAUSAL, "", 200)
    names = _copies(n_models)

    def call() -> None:
        probing.run_sweep(names, ["tsv"], **NORMS, cache=False, out="out")
        probing.write_report("out")

    command = f"sweep --model {' --model '.join(names)} --task tsv {ON_NORMS} --no-cache --out out"
    return Job(command, call, f"score_file minicons 32 {' '.join(names)}")


def report(n_runs: int) -> Job:
    for name in _copies(n_runs):
        probing.run(name, "tsv", out="runs")
    return Job("report runs", lambda: probing.write_report("runs"), "empty_figures runs")


def classifier(step: str, n_texts: int) -> Job:
    workloads.documents(n_texts).to_csv("texts.csv", index=False)
    vectors = f"sentence_vectors {ENCODER} 4 texts.csv"
    train = functools.partial(probing.train_classifier, model=ENCODER)
    command = f"classifier train texts.csv --model {ENCODER} --out out"
    if step == "train":
        return Job(
            f"{command} --epochs 1",
            lambda: train("texts.csv", "out", epochs=1),
            f"padded_training {ENCODER} texts.csv",
        )
    if step == "frozen":
        return Job(f"{command} --frozen", lambda: train("texts.csv", "out", frozen=True), vectors)
    if step == "score":
        train(workloads.documents(20, seed=1), "trained", frozen=True)
        texts = pd.read_csv("texts.csv")["text"]
        command = "classifier score trained texts.csv --out out/a.csv"
        return Job(command, lambda: probing.Classifier("trained").score(texts), vectors)
    workloads.documents(n_texts // 2, seed=1).to_csv("rated.csv", index=False)
    return Job(
        f"classifier compare texts.csv rated.csv --concept a --most-typical high "
        f"--model {ENCODER} --frozen --out out",
        lambda: probing.compare_classifiers(
            "texts.csv", "rated.csv", "a", most_typical="high", model=ENCODER, frozen=True
        ),
        f"{vectors} rated.csv",
    )


_job = functools.partial
_LM_EVAL = f"score_file lm-eval 32 {CAUSAL}"
# Each has its smallest size and a usual one.
FEATURES: dict[str, tuple[Callable[[int], Job], int, int]] = {
    "tsv": (_job(run, "tsv", "bert-base-cased", "score_file minicons 16 bert-base-cased"), 1, 565),
    "cbi": (_job(run, "cbi", CAUSAL, _LM_EVAL), 1, 20),
    "twoway": (_job(run, "twoway", CAUSAL, _LM_EVAL), 1, 60),
    "rate": (_job(run, "rate", CHAT, f"score_file lm-eval 4 {CHAT}"), 1, 30),
    "bridge": (_job(run, "bridge", ENCODER, f"sentence_vectors {ENCODER} 64 texts.csv"), 30, 300),
    "score": (_job(score, CAUSAL, "", _LM_EVAL), 1, 400),
    "score-words": (_job(score, CAUSAL, "word", _LM_EVAL), 1, 200),
    "score-ngram": (ngram_score, 1, 20_000),
    "stimuli": (stimuli, 1, 565),
    "sweep": (sweep, 1, 2),
    "report": (report, 1, 4),
    "ngram-train": (ngram_train, 20, 500_000),
    "classifier-train": (_job(classifier, "train"), 12, 24),
    "classifier-frozen": (_job(classifier, "frozen"), 12, 100),
    "classifier-score": (_job(classifier, "score"), 1, 100),
    "classifier-compare": (_job(classifier, "compare"), 12, 60),
}
