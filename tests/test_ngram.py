import bz2
import gzip
import json
import lzma
import math
import shutil
from pathlib import Path

import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from baselines.ngram import training
from baselines.ngram.corpus import blocks_of, corpus_files
from baselines.ngram.words import training_lines, words_of
from probing import load_scorer, run
from probing.models.abilities import Clozes
from stimuli import Cloze, InputError

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")
CORPUS = ("corpus/wikipedia_sample.txt.gz", "corpus/wikitext2_valid.txt")
DOCUMENTS = ["A robin is a bird.\xa0Dr. Who isn’t <unk> well-known!", "Möwen – “gulls” – are birds"]


@pytest.fixture
def train(probe, kenlm_in_cache):
    def command(*words, **options):
        memory = [] if "--memory" in words else ["--memory", "300M"]
        return probe("ngram", "train", *memory, *words, **options)

    return command


@pytest.fixture
def wikipedia(wikipedia_file, kenlm_in_cache):
    return wikipedia_file


@pytest.fixture(scope="module")
def wikipedia_file(reference, built, tmp_path_factory):
    files = corpus_files([reference / name for name in CORPUS])
    out = tmp_path_factory.mktemp("ngram") / "wiki.klm"
    training.train((block for file in files for block in blocks_of(file, "text", None)), out, built)
    return str(out)


def test_words_and_sentences():
    lines = training_lines("\n".join(DOCUMENTS)).splitlines()
    assert [line.split() for line in lines] == [
        ["a", "robin", "is", "a", "bird"],
        ["dr", "who", "isn't", "well-known"],
        ["möwen", "gulls", "are", "birds"],
    ]
    assert words_of("'Jack-in-the-box' -- a_b x--y हिन्दी") == [
        "jack-in-the-box",
        "a",
        "b",
        "x",
        "y",
        "हिन्दी",
    ]


@given(st.text("aBé'’-.!?\" \n\t<>s_3"))
def test_training_and_scoring_see_the_same_words(text):
    assert training_lines(text).split() == words_of(text)


def backed_off(grams, words):
    """log10 P of the last word, by the ARPA format's definition."""
    if words in grams:
        return grams[words][0]
    return grams.get(words[:-1], [0, 0])[1] + backed_off(grams, words[1:])


@pytest.mark.parametrize("name", ["model.arpa", "model.arpa.gz", "model.klm"])
def test_scores_follow_the_arpa_file_in_nats(train, name):
    Path("a.txt").write_text("\n".join([*DOCUMENTS, "All birds can fly. A gull is a bird."]))
    for out in ("model.arpa", "model.klm"):
        train("a.txt", "--order", 3, "--discount-fallback", "--out", out)
    Path("model.arpa.gz").write_bytes(gzip.compress(Path("model.arpa").read_bytes()))
    lines = (
        line.split("\t") for line in Path("model.arpa").read_text().splitlines() if "\t" in line
    )
    grams = {tuple(words.split()): [*map(float, [p, *rest]), 0] for p, words, *rest in lines}
    words = ("<s>", "möwen", "can", "<unk>", "all", "birds", "can", "<unk>", "a", "bird")
    own = [backed_off(grams, words[end - 3 : end]) * math.log(10) for end in range(5, 11)]
    clozes = [Cloze("Möwen can dax.", "All birds can dax, a bird.", "unseen")]
    scorer = load_scorer(name)
    assert scorer.facts.order == 3
    assert scorer.score(clozes).iloc[0].tolist() == pytest.approx([sum(own), 6, 2])
    by_word = scorer.score_tokens(clozes, per="word")
    assert by_word["logprob"].tolist() == pytest.approx(own)
    assert by_word["n_unknown"].tolist() == [0, 0, 0, 1, 0, 0]
    assert scorer.model.spell(Clozes, ["gull dax", "?"]).to_numpy().tolist() == [[2, 1], [0, 0]]


def test_a_model_that_is_cut_short_gets_a_message(wikipedia):
    Path("short.klm").write_bytes(Path(wikipedia).read_bytes()[:5000])
    with pytest.raises(InputError, match="KenLM cannot read short"):
        run("short.klm", "tsv")


def test_verification_reports_the_window_and_the_unknown_words(wikipedia, reference):
    result = run(wikipedia, "tsv", stimuli=reference / "misra2021/tsv_stimuli.csv")
    furniture = result.items.query("category == 'furniture'")
    assert furniture["outside_window"].sum() == 60
    assert furniture["score"].isna().all()
    assert result.summary["n_compared"] == 565 - result.items["outside_window"].sum()
    assert result.items.query("category == 'bird'")["outside_window"].sum() == 0
    files = corpus_files([reference / name for name in CORPUS])
    text = "".join(block for file in files for block in blocks_of(file, "text", None))
    known = set(training_lines(text).split())
    words = words_of(" ".join(result.scores["context"] + " " + result.scores["target"]))
    assert result.summary["unknown_share"] == pytest.approx(
        sum(word not in known for word in words) / len(words)
    )


def test_induction_says_why_rho_is_undefined(wikipedia):
    summary = run(wikipedia, "cbi").summary
    assert summary["n_cells_left_out"] == 215
    assert summary["rho"] is None
    assert "rounding noise" in summary["why_undefined"]


def test_every_corpus_format_gives_the_same_model(train):
    text = "\n".join(DOCUMENTS).encode()
    lines = "".join(json.dumps({"text": document}) + "\n" for document in DOCUMENTS).encode()
    Path("folder").mkdir()
    corpora = {
        "a.txt": text,
        "windows.txt": b"\xef\xbb\xbf" + text.replace(b"\n", b"\r\n"),
        "a.txt.gz": gzip.compress(text),
        "a.bz2": bz2.compress(text),
        "a.jsonl.xz": lzma.compress(lines),
        "folder/a.jsonl": lines,
        "a.parquet": pd.DataFrame({"title": "x", "text": DOCUMENTS}).to_parquet(),
    }
    models = set()
    for name, content in corpora.items():
        Path(name).write_bytes(content)
        train(name.partition("/")[0], "--order", 3, "--discount-fallback", "--out", "out.arpa")
        models.add(Path("out.arpa").read_text())
    assert len(models) == 1
    train("a.txt", "--order", 3, "--discount-fallback", "--out", "out.klm")
    arpa, binary = (
        load_scorer(name).score([Cloze("A robin is a", "bird")]) for name in ("out.arpa", "out.klm")
    )
    assert arpa["logprob"][0] == pytest.approx(binary["logprob"][0], abs=1e-5)
    assert arpa["logprob"][0] > -1.5


@pytest.mark.parametrize(
    ("name", "content", "words", "message"),
    [
        ("a.txt", b"a few words", [], "too small or too repetitive"),
        ("a.txt", b"... !", [], "no words"),
        ("a.txt", "Möwe".encode("cp1252"), [], "--encoding"),
        ("a.gz", gzip.compress(b"a few words")[:-9], [], "cannot be read"),
        ("a.jsonl", b'{"text": "a"}\n{"body": "b"}', [], "a.jsonl, row 2"),
        ("a.csv", b"text\na", [], "a corpus is plain text"),
        ("a.txt", b"a", ["--memory", "lots"], "--memory is a size"),
    ],
)
def test_a_bad_corpus_gets_a_message_and_leaves_no_model(train, name, content, words, message):
    Path(name).write_bytes(content)
    assert message in train(name, "--out", "models/out.klm", *words, fails=True).stderr
    assert not list(Path().glob("models/*"))


def test_what_is_missing_is_named(probe, monkeypatch):
    Path("a.txt").write_text("a few words")
    monkeypatch.setenv("PATH", "")
    assert "probe ngram setup" in probe("ngram", "train", "a.txt", "--out", "b", fails=True).stderr
    assert "sudo apt install cmake" in probe("ngram", "setup", fails=True).stderr
    with pytest.raises(InputError, match="not a KenLM model"):
        run("a.txt", "tsv")


def test_scoring_needs_no_boost(probe, built, monkeypatch):
    Path("a.txt").write_text("A robin is a bird.")
    training.train(
        ["A robin is a bird."], Path("a.arpa"), built, memory="300M", discount_fallback=True
    )
    settings = [
        "CMAKE_DISABLE_FIND_PACKAGE_Boost ON",
        'CMAKE_CXX_FLAGS_RELEASE -O0 CACHE STRING ""',
    ]
    Path("plain.cmake").write_text("".join(f"set({setting})\n" for setting in settings))
    monkeypatch.setenv("CMAKE_TOOLCHAIN_FILE", str(Path("plain.cmake").resolve()))
    assert "Training needs Boost" in probe("ngram", "setup").stderr
    assert load_scorer("a.arpa").score([Cloze("A robin is a", "bird")])["logprob"][0] > -1.5
    if not shutil.which("lmplz"):
        assert "needs Boost" in probe("ngram", "train", "a.txt", "--out", "b", fails=True).stderr


def test_the_frequency_baseline(reference):
    result = run("frequency", "tsv", norms=reference / "norms/rosch1975.csv", most_typical="low")
    assert result.summary["rho_within"] == pytest.approx(0.07, abs=0.005)
    assert result.items["score"].equals(result.items["frequency"])
    assert result.summary["rho_partial"] is None
    with pytest.raises(InputError, match="gives no scores of clozes"):
        load_scorer("frequency").score([Cloze("A", "bird")])
