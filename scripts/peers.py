"""The other tools, and the floors, that the benchmarks time. None uses this project's code.

As a script, it does one job in a process of its own: peers.py NAME ARGUMENT...
"""

import json
import logging
import os
import subprocess
import sys
import tempfile
import warnings
from collections.abc import Callable, Sequence
from pathlib import Path

Pairs = Sequence[Sequence[str]]  # a context and a target each
Scorer = Callable[[Pairs, int], list[float]]  # with a batch size, to summed log-probabilities


def _load(name: str, device: str) -> tuple:
    import transformers

    logging.disable(logging.WARNING)
    warnings.simplefilter("ignore")
    transformers.utils.logging.disable_progress_bar()
    name, source = (".", {"gguf_file": name}) if name.endswith(".gguf") else (name, {})
    tokenizer = transformers.AutoTokenizer.from_pretrained(name, **source)
    masked = tokenizer.mask_token is not None
    auto = transformers.AutoModelForMaskedLM if masked else transformers.AutoModelForCausalLM
    return auto.from_pretrained(name, dtype="float32", **source).to(device), tokenizer, masked


def minicons(name: str, device: str) -> Scorer:
    from minicons import scorer

    model, tokenizer, masked = _load(name, device)
    tokenizer.batch_encode_plus = tokenizer.__call__  # transformers 5 dropped it
    tokenizer.pad_token = tokenizer.pad_token or tokenizer.eos_token
    make = scorer.MaskedLMScorer if masked else scorer.IncrementalLMScorer
    peer = make(model, device, tokenizer=tokenizer)
    options = {"reduction": lambda tokens: tokens.sum().item()}
    options |= {} if tokenizer("")["input_ids"] else {"bos_token": True}

    def score(pairs: Pairs, size: int) -> list[float]:
        scores = []
        for first in range(0, len(pairs), size):
            contexts, targets = map(list, zip(*pairs[first : first + size], strict=True))
            if any(contexts):
                scores += peer.conditional_score(contexts, targets, **options)
            else:
                scores += peer.sequence_score(targets, **options)
        return scores

    return score


def lm_eval(name: str, device: str) -> Scorer:
    from lm_eval.api.instance import Instance
    from lm_eval.models.huggingface import HFLM

    model, tokenizer, _ = _load(name, device)
    harness = HFLM(model, tokenizer=tokenizer)
    start = "" if tokenizer("")["input_ids"] else tokenizer.bos_token or ""

    def score(pairs: Pairs, size: int) -> list[float]:
        harness.batch_size_per_gpu = size
        texts = ((start + context, " " * bool(context) + target) for context, target in pairs)
        requests = [Instance("loglikelihood", {}, pair, at) for at, pair in enumerate(texts)]
        return [logprob for logprob, _ in harness.loglikelihood(requests, disable_tqdm=True)]

    return score


def convert(name: str) -> str:
    """For CTranslate2. It is done once and kept, so it is never timed."""
    folder = Path(tempfile.gettempdir(), "probe-benchmark", name.replace("/", "--"))
    if not (folder / "model.bin").exists():
        from ctranslate2.converters import TransformersConverter

        TransformersConverter(name).convert(str(folder), quantization="float32", force=True)
    return str(folder)


def ctranslate2(name: str, device: str) -> Scorer:
    """With a batch on each core, which is its fastest way."""
    import ctranslate2
    import transformers

    tokenizer = transformers.AutoTokenizer.from_pretrained(name)
    threads = {"inter_threads": os.cpu_count(), "intra_threads": 1} if device == "cpu" else {}
    generator = ctranslate2.Generator(convert(name), device, compute_type="float32", **threads)

    def tokens(texts: list[str]) -> list[list[str]]:
        found = tokenizer(texts, add_special_tokens=False).encodings
        return [[tokenizer.bos_token, *one.tokens] for one in found]

    def score(pairs: Pairs, size: int) -> list[float]:
        contexts = tokens([context for context, _ in pairs])
        texts = tokens([" ".join(filter(None, pair)) for pair in pairs])
        results = generator.score_batch(texts, max_batch_size=size, max_input_length=0)
        return [
            sum(result.log_probs[len(context) - 1 :])
            for context, result in zip(contexts, results, strict=True)
        ]

    return score


SCORERS = {"minicons": minicons, "lm-eval": lm_eval, "CTranslate2": ctranslate2}


def score_file(peer: str, size: str, *models: str) -> None:
    for model in models:
        SCORERS[peer](model, "cpu")(json.loads(Path("pairs.json").read_text()), int(size))


def authors_way(model: str) -> None:
    """Misra et al.'s verification: `conditional_score` of "bird.", 32 at a time."""
    pairs = json.loads(Path("pairs.json").read_text())
    minicons(model, "cpu")([(context, f"{target}.") for context, target in pairs], 32)


def filled_blanks(name: str, size: str) -> None:
    """No peer gives T5's scores, so this is plain transformers, in padded batches."""
    import torch
    import transformers

    tokenizer = transformers.AutoTokenizer.from_pretrained(name)
    model = transformers.AutoModelForSeq2SeqLM.from_pretrained(name)
    pairs = json.loads(Path("pairs.json").read_text())
    for first in range(0, len(pairs), int(size)):
        some = pairs[first : first + int(size)]
        inputs = tokenizer(
            [f"{context} <extra_id_0>." for context, _ in some],
            text_target=[f"<extra_id_0> {target}" for _, target in some],
            padding=True,
            return_tensors="pt",
        )
        with torch.inference_mode():
            model(**inputs).logits.log_softmax(-1).gather(2, inputs["labels"][..., None])


def bootstrap(file: str) -> None:
    """One interval, of the pooled correlation."""
    import pandas as pd
    from scipy import stats

    table = pd.read_csv(file)
    columns = table["item"].str.len().to_numpy(), table["rating"].to_numpy()
    options = {"paired": True, "n_resamples": 2000, "method": "percentile", "batch": 100}
    stats.bootstrap(columns, lambda *both: stats.spearmanr(*both).statistic, **options)


def sentence_vectors(model: str, size: str, *files: str) -> None:
    import pandas as pd
    from sentence_transformers import SentenceTransformer

    encoder = SentenceTransformer(model, device="cpu")
    encoder.max_seq_length = 512
    texts = [text for file in files for text in pd.read_csv(file)["text"]]
    encoder.encode(texts, batch_size=int(size))


def padded_training(model: str, file: str) -> None:
    """An epoch of Le Mens et al.'s recipe in plain transformers, with each text padded to 512."""
    import pandas as pd
    import torch
    import transformers

    tokenizer = transformers.AutoTokenizer.from_pretrained(model)
    encoder, table = transformers.AutoModel.from_pretrained(model).train(), pd.read_csv(file)
    head = torch.nn.Linear(encoder.config.hidden_size, table["label"].nunique())
    optimizer = torch.optim.Adam([*encoder.parameters(), *head.parameters()], 2e-5)
    classes, n_training = torch.tensor(pd.factorize(table["label"])[0]), int(0.9 * len(table))
    for first in range(0, len(table), 4):  # a step's 64 texts go through 4 at a time
        texts, training = table["text"][first : first + 4].tolist(), first < n_training
        options = {"padding": "max_length", "truncation": True, "max_length": 512}
        inputs = tokenizer(texts, return_tensors="pt", **options)
        mask = inputs["attention_mask"][..., None]
        with torch.set_grad_enabled(training):
            logits = head((encoder.train(training)(**inputs)[0] * mask).sum(1) / mask.sum(1))
        if training:
            torch.nn.functional.cross_entropy(logits, classes[first : first + 4]).backward()
            if (first + 4) % 64 == 0 or first + 4 >= n_training:
                optimizer.step()
                optimizer.zero_grad()


def kenlm_training(lmplz: str, build_binary: str) -> None:
    limits = ["-S", "1G", "-T", "./"]
    estimate = [lmplz, "-o", "5", "--discount_fallback", *limits, "--text", "corpus.txt"]
    for words in (
        [*estimate, "--arpa", "peer.arpa"],
        [build_binary, *limits, "trie", "peer.arpa", "peer.klm"],
    ):
        subprocess.run(words, check=True, capture_output=True)


def kenlm_scores(query: str, model: str) -> None:
    """A table in and a table out, around KenLM's program. Its words are taken as they stand."""
    import pandas as pd

    table = pd.read_csv("clozes.csv", na_filter=False)
    text = "".join(table["context"] + " " + table["target"] + "\n").encode()
    lines = subprocess.run([query, model], input=text, capture_output=True).stdout.splitlines()
    table.assign(logprob=[line.split()[-3] for line in lines[: len(table)]]).to_csv("peer.csv")


def copied_table(file: str) -> None:
    import pandas as pd

    pd.read_csv(file).to_csv("peer.csv")


def empty_figures(folder: str) -> None:
    """Reads the runs' tables, and saves as many figures as the report has, with nothing in them."""
    import pandas as pd
    from matplotlib.figure import Figure

    for table in Path(folder).glob("*/*.csv"):
        pd.read_csv(table)
    for _ in Path(folder).glob("figures/*.png"):
        figure = Figure(layout="constrained")
        figure.subplots()
        for name in ("peer.png", "peer.pdf"):
            figure.savefig(name, dpi=200)


if __name__ == "__main__":
    globals()[sys.argv[1]](*sys.argv[2:])
