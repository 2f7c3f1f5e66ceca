"""Each feature as a job that writes its inputs into the working folder, given a size."""

import functools
import json
import shutil
import sys
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import NamedTuple
from unittest import mock

import huggingface_hub
import numpy as np
import pandas as pd
import peers
import workloads

import probing
from baselines.ngram import training
from baselines.ngram.corpus import blocks_of
from baselines.ngram.programs import PROGRAMS, find_program
from probing.models.cache import kenlm_folder
from probing.models.scorer import Scorer
from probing.models.transformer.chat import rendered
from stimuli import Cloze, make_stimuli, write_table

CAUSAL, SMALL = "distilgpt2", "HuggingFaceTB/SmolLM2-135M"
CHAT, LARGE = f"{SMALL}-Instruct", "HuggingFaceTB/SmolLM2-1.7B-Instruct"
ENCODER = "sentence-transformers/all-MiniLM-L6-v2"
_CLOZES_IN_A_BATCH, _WORDS_IN_A_WINDOW = 12, 400
NORMS = {"norms": "norms.csv", "most_typical": "high", "quick": True}
ON_NORMS = "--norms norms.csv --most-typical high --quick"


class Job(NamedTuple):
    """Both ways of asking write under out/."""

    command: str
    call: Callable[[], object]
    beside: str  # a function of peers.py, with its arguments


def _for_peers(clozes: Iterable[Cloze]) -> None:
    pairs = dict.fromkeys((cloze.context, cloze.target) for cloze in clozes)
    Path("pairs.json").write_text(json.dumps(list(pairs)))


def _record(call: Callable[[], object]) -> None:
    """For the peers, the clozes that a call asks for. None of them is scored."""
    asked: list[Cloze] = []

    def record(scorer: Scorer, clozes: list[Cloze], *_: object, **rule: object) -> pd.DataFrame:
        for cloze in clozes:
            if rule.get("chat"):  # a peer adds a space, which a digit's token would not hold
                text = rendered(scorer.engine.model.tokenizer, cloze.context)
                cloze = Cloze(text, cloze.target.translate(str.maketrans("1234567", "abcdefg")))
            asked.append(cloze)
        logprobs = -np.random.default_rng(0).random(len(clozes))
        return pd.DataFrame({"logprob": logprobs, "n_tokens": 1, "n_unknown": 0})

    with mock.patch.object(Scorer, "score", record):
        call()
    _for_peers(asked)


def _ctranslate2(model: str, batch_size: int = _CLOZES_IN_A_BATCH) -> str:
    peers.convert(model)
    return f"score_file CTranslate2 {batch_size} {model}"


def _kenlm(name: str) -> str:
    return find_program(name, kenlm_folder())


def _run(task: str, model: str, beside: str, **options: object) -> Job:
    """By default it is beside CTranslate2, on the clozes alone."""
    flags = (
        f"--{name.replace('_', '-')} {'' if value is True else value}"
        for name, value in options.items()
    )
    call = functools.partial(probing.run, model, task, **options, cache=False, out="out")
    if not beside.startswith(("sentence_vectors", "bootstrap")):
        _record(call)
    command = f"run --model {model} --task {task} {' '.join(flags)} --no-cache --out out"
    return Job(command, call, beside or _ctranslate2(model))


def readme(_size: int) -> Job:
    return _run("tsv", "bert-base-cased", "authors_way bert-base-cased")


def run(task: str, model: str, beside: str, n_items: int) -> Job:
    workloads.norms(n_items).to_csv("norms.csv", index=False)
    return _run(task, model, beside, **NORMS)


def on_vectors(task: str, column: str, n_items: int) -> Job:
    job = run(task, ENCODER, f"sentence_vectors {ENCODER} 64 texts.csv", n_items)
    make_stimuli(task, **NORMS)[column].rename("text").to_csv("texts.csv")
    return job


def on_arguments(task: str, n_arguments: int) -> Job:
    workloads.arguments(n_arguments).to_csv("arguments.csv", index=False)
    return _run(task, SMALL, "", arguments="arguments.csv", most_typical="high")


def rank(n_items: int) -> Job:
    items = workloads.norms(n_items)["item"].tolist()
    call = functools.partial(probing.rank, "bird", items, cache=False)
    _record(call)
    return Job(f"rank bird {' '.join(items)} --no-cache", call, _ctranslate2(SMALL))


def adapter(n_items: int) -> Job:
    import peft
    import transformers

    base = transformers.AutoModelForCausalLM.from_pretrained(SMALL)
    layers = peft.LoraConfig(target_modules=["q_proj", "v_proj"], init_lora_weights=False)
    peft.get_peft_model(base, layers).save_pretrained("adapter")
    transformers.AutoTokenizer.from_pretrained(SMALL).save_pretrained("adapter")
    return run("tsv", "adapter", "score_file lm-eval 32 adapter", n_items)


def gguf(n_items: int) -> Job:
    sys.path.append(str(Path(__file__).parents[1]))
    from tests.servers import write_gguf

    write_gguf(SMALL, "model.gguf")
    return run("tsv", "model.gguf", "score_file lm-eval 32 model.gguf", n_items)


def score(model: str, per: str, beside: str, n_rows: int) -> Job:
    clozes = workloads.sentences(n_rows) if per else workloads.unshared(n_rows)
    pd.DataFrame(clozes).to_csv("clozes.csv", index=False)
    _for_peers(clozes)

    def call() -> object:
        scorer = probing.load_scorer(model, cache=False)
        return scorer.score_tokens(clozes, per=per) if per else scorer.score(clozes)

    options = f"--per {per}" if per else ""
    return Job(
        f"score --model {model} clozes.csv {options} --no-cache --out out/a.csv",
        call,
        beside or _ctranslate2(model),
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


def stimuli(task: str, n_items: int) -> Job:
    workloads.norms(n_items).to_csv("norms.csv", index=False)

    def call(out: str = "out/a.csv") -> None:
        write_table(make_stimuli(task, norms="norms.csv", most_typical="high"), out)

    call("made.csv")
    command = f"stimuli --task {task} --norms norms.csv --most-typical high --out out/a.csv"
    return Job(command, call, "copied_table made.csv")


def _copies(count: int) -> list[str]:
    """One model under many names."""
    folder = Path(huggingface_hub.hf_hub_download(CAUSAL, "model.safetensors")).parent
    names = [f"model-{number}" for number in range(count)]
    for name in names:
        Path(name).symlink_to(folder)
    return names


def sweep(n_models: int) -> Job:
    run("tsv", CAUSAL, "score_file", 200)
    names = _copies(n_models)

    def call() -> None:
        probing.run_sweep(names, ["tsv"], **NORMS, cache=False, out="out")
        probing.write_report("out")

    command = f"sweep --model {' --model '.join(names)} --task tsv {ON_NORMS} --no-cache --out out"
    return Job(command, call, f"{_ctranslate2(CAUSAL)}{f' {CAUSAL}' * (n_models - 1)}")


def sweep_of_norms(n_sets: int) -> Job:
    table = workloads.norms(100 * n_sets)
    names = [f"norms-{number}.csv" for number in range(n_sets)]
    for number, name in enumerate(names):
        table[100 * number :][:100].to_csv(name, index=False)
    _record(lambda: probing.run(CAUSAL, "tsv", norms=table, most_typical="high", cache=False))

    def call() -> None:
        probing.run_sweep([CAUSAL], norms=names, most_typical="high", cache=False, out="out")
        probing.write_report("out")

    norms = f"--norms {' --norms '.join(names)} --most-typical high"
    command = f"sweep --model {CAUSAL} --task tsv {norms} --no-cache --out out"
    return Job(command, call, _ctranslate2(CAUSAL))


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


def one_long_text(step: str, n_words: int) -> Job:
    """The peer is given its windows, or for an explanation each without each sentence."""
    probing.train_classifier(workloads.documents(20), "trained", model=ENCODER, frozen=True)
    sentences = [f"{text.capitalize()}." for text in workloads.texts(n_words // 20, 20, 20)]
    text, size = " ".join(sentences), _WORDS_IN_A_WINDOW // 20
    windows = [sentences[first : first + size] for first in range(0, len(sentences), size)]
    if step == "explain":
        windows += [one[:at] + one[at + 1 :] for one in windows for at in range(len(one))]
    pd.DataFrame({"text": [text]}).to_csv("text.csv", index=False)
    pd.DataFrame({"text": [" ".join(one) or "." for one in windows]}).to_csv("texts.csv")
    return Job(
        f"classifier {step} trained text.csv --out out/a.csv",
        lambda: getattr(probing.Classifier("trained"), step)(text),
        f"sentence_vectors {ENCODER} 4 texts.csv",
    )


def asked(n_texts: int) -> Job:
    workloads.documents(n_texts).to_csv("texts.csv", index=False)
    call = functools.partial(probing.rate_texts, "texts.csv", "novel", CHAT, cache=False)
    _record(call)
    command = f"classifier rate texts.csv --concept novel --model {CHAT} --no-cache --out out/a.csv"
    return Job(command, call, _ctranslate2(CHAT, 1))


_job = functools.partial
# Each has its smallest size and a usual one.
FEATURES: dict[str, tuple[Callable[[int], Job], int, int]] = {
    "readme": (readme, 565, 565),
    "rank": (rank, 1, 10),
    "estimate": (_job(run, "estimate", SMALL, ""), 1, 60),
    "large-model": (_job(run, "tsv", LARGE, ""), 1, 30),
    "similarity": (_job(on_vectors, "similarity", "item_text"), 1, 565),
    "tsv": (_job(run, "tsv", "bert-base-cased", "score_file minicons 16 bert-base-cased"), 1, 200),
    "cbi": (_job(run, "cbi", CAUSAL, ""), 1, 10),
    "twoway": (_job(run, "twoway", CAUSAL, ""), 1, 60),
    "rate": (_job(run, "rate", CHAT, ""), 1, 30),
    "bridge": (_job(on_vectors, "bridge", "text"), 30, 300),
    "arguments": (_job(on_arguments, "arguments"), 3, 12),
    "coverage": (_job(on_arguments, "coverage"), 3, 50),
    "adapter": (adapter, 1, 200),
    "gguf": (gguf, 1, 200),
    "t5": (_job(run, "tsv", "google/flan-t5-base", "filled_blanks google/flan-t5-base 32"), 1, 100),
    "score": (_job(score, CAUSAL, "", ""), 1, 200),
    "score-words": (_job(score, CAUSAL, "word", ""), 1, 100),
    "score-ngram": (ngram_score, 1, 20_000),
    "lexicon": (_job(stimuli, "tsv"), 1, 565),
    "stimuli": (_job(stimuli, "cbi"), 1, 565),
    "statistics": (_job(run, "tsv", "frequency", "bootstrap norms.csv"), 10, 2000),
    "sweep": (sweep, 1, 2),
    "sweep-norms": (sweep_of_norms, 1, 2),
    "report": (report, 1, 4),
    "ngram-train": (ngram_train, 20, 500_000),
    "classifier-train": (_job(classifier, "train"), 12, 24),
    "classifier-frozen": (_job(classifier, "frozen"), 12, 60),
    "classifier-score": (_job(classifier, "score"), 1, 60),
    "classifier-compare": (_job(classifier, "compare"), 12, 60),
    "classifier-rate": (asked, 1, 6),
    "long-text": (_job(one_long_text, "score"), 20, 10_000),
    "explain": (_job(one_long_text, "explain"), 20, 600),
}
