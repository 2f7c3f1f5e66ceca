import bz2
import gzip
import json
import lzma
import math
from pathlib import Path

import kenlm
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from baselines.ngram import training
from baselines.ngram.corpus import blocks_of, corpus_files
from baselines.ngram.words import training_lines, words_of
from probing import load_scorer, run
from stimuli import Cloze, InputError

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")
DOCUMENTS = ["A robin is a bird.\xa0Dr. Who isn’t <unk> well-known!", "Möwen – “gulls” – are birds"]


@pytest.fixture
def train(probe, kenlm_in_cache):
    return lambda *words, **options: probe("ngram", "train", "--memory", "300M", *words, **options)


@pytest.fixture(scope="module")
def wikipedia(reference, built, tmp_path_factory):
    files = corpus_files(
        [reference / "corpus/wikipedia_sample.txt.gz", reference / "corpus/wikitext2_valid.txt"]
    )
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


def test_scores_are_kenlms_own_in_nats(wikipedia):
    model = kenlm.Model(wikipedia)
    own = [
        score
        for score, *_ in model.full_scores("birds can dax all birds can dax", bos=True, eos=False)
    ]
    cloze = Cloze("Birds can dax.", "All birds can dax.", "unseen")
    scorer = load_scorer(wikipedia)
    assert scorer.score([cloze]).iloc[0].tolist() == pytest.approx(
        [sum(own[3:]) * math.log(10), 4, 0]
    )
    by_word = scorer.score_tokens([cloze], per="word")
    assert by_word["logprob"].tolist() == pytest.approx([score * math.log(10) for score in own[3:]])
    assert model.order == 5
    assert "unk" not in model


def test_verification_reports_the_window_and_the_unknown_words(wikipedia, reference):
    result = run(wikipedia, "tsv", stimuli=reference / "misra2021/tsv_stimuli.csv")
    furniture = result.items.query("category == 'furniture'")
    assert furniture["outside_window"].sum() == 59
    assert furniture.query("outside_window == 1")["score"].nunique() == 1
    assert result.items.query("category == 'bird'")["outside_window"].sum() == 0
    model = kenlm.Model(wikipedia)
    words = words_of(" ".join(result.scores["context"] + " " + result.scores["target"]))
    assert result.summary["unknown_share"] == pytest.approx(
        sum(word not in model for word in words) / len(words)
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


def test_the_frequency_baseline(reference):
    result = run("frequency", "tsv", norms=reference / "norms/rosch1975.csv", most_typical="low")
    assert result.summary["rho_within"] == pytest.approx(0.07, abs=0.005)
    assert result.items["score"].equals(result.items["frequency"])
    assert result.summary["rho_partial"] is None
    with pytest.raises(InputError, match="not clozes"):
        load_scorer("frequency").score([Cloze("A", "bird")])
