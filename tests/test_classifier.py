import json
import math
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import torch
import transformers
from hypothesis import given, settings
from hypothesis import strategies as st
from safetensors.numpy import load_file
from scipy import stats

from probing import Classifier, compare_classifiers, score_out_of_fold, train_classifier
from probing.analysis.pearson import pearson
from probing.classifier import fine_tuning
from probing.classifier.examples import from_labels
from probing.classifier.linear import best_fit
from probing.classifier.measures import exemplar, prototype, tau
from probing.classifier.splits import folds
from probing.classifier.trained_linears import training_on_onednn
from probing.models.cache import scores_folder
from probing.models.transformer.encoder import Encoder
from stimuli import InputError
from tests.books import WORDS, books
from tests.tiny import save_tiny, tiny

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")
QUICK = {"learning_rate": 3e-3, "batch_size": 16, "validation": 0.2}
LABELLED = books(150)[["text", "label"]]


@pytest.fixture(scope="module")
def encoder(tmp_path_factory):
    return save_tiny("bert", tmp_path_factory.mktemp("models") / "encoder", initializer_range=0.05)


def test_the_papers_worked_example():
    assert tau(np.log(0.15), np.array(0.05)) == pytest.approx(1.10, abs=0.005)


def test_cosines():
    members, vectors = np.array([[4.0, 0], [0, 1]]), np.array([[2.0, 0]])
    assert prototype(vectors, members) == pytest.approx([4 / math.sqrt(17)])
    assert exemplar(vectors, members) == pytest.approx([0.5])


def test_pearson_is_scipys():
    first, second = np.random.default_rng(0).normal(size=(2, 50))
    expected = stats.pearsonr(first, first + second)
    assert pearson(first, first + second) == pytest.approx(
        (expected[0], *expected.confidence_interval()), abs=1e-4
    )


@pytest.mark.parametrize("frozen", [True, False])
def test_tau_is_what_the_saved_files_give_in_plain_transformers(encoder, frozen):
    summary = train_classifier(
        LABELLED, "saved", model=encoder, frozen=frozen, max_tokens=20, **QUICK
    )
    assert {file.suffix for file in Path("saved").rglob("*.*")} == {".json", ".safetensors"}
    assert summary["accuracy"] > 0.7
    assert summary["n_cut"] == (LABELLED["text"].str.count(" ") >= 18).sum()
    assert np.sum(summary["confusion"]) == summary["n_validation"] == 30
    assert frozen or summary["loss"] == pytest.approx(min(summary["losses"]), abs=1e-4)
    texts = [LABELLED["text"][0].upper(), "murder", "love " * 40, "a map [SEP] of the road"]
    found = Classifier("saved").score(texts)
    assert found["in_training"].tolist() == [True, False, False, False]
    assert found["was_cut"].tolist()[1:] == [False, True, False]
    network = transformers.AutoModel.from_pretrained("saved/encoder")
    tokenizer = transformers.AutoTokenizer.from_pretrained(
        "saved/encoder", split_special_tokens=True
    )
    head = load_file("saved/head.safetensors")
    for text, (_, row) in zip(texts, found.iterrows(), strict=True):
        inputs = tokenizer(text, truncation=True, max_length=20, return_tensors="pt")
        logits = head["weight"] @ network(**inputs)[0][0].mean(0).detach().numpy() + head["bias"]
        expected = np.log(np.exp(logits) / np.exp(logits).sum() / list(summary["priors"].values()))
        assert row[[f"tau_{genre}" for genre in WORDS]].tolist() == pytest.approx(
            expected, abs=1e-3
        )


def test_fine_tuning_learns_what_frozen_vectors_lack():
    """The tiny encoder's first weights keep almost nothing of a word."""
    model, tokenizer = tiny("bert", initializer_range=0.05, hidden_size=4, num_attention_heads=1)
    for part in (model, tokenizer):
        part.save_pretrained("narrow")
    summary = train_classifier(
        LABELLED, "saved", model="narrow", epochs=8, **QUICK | {"learning_rate": 1e-2}
    )
    assert summary["loss"] < 0.9 * summary["losses"][0]


def test_a_dead_dimension_gets_no_huge_weight():
    vectors = np.random.default_rng(0).normal(size=(60, 3)) * [1, 1, 1e-30]
    shares = np.eye(2)[(vectors[:, 0] > 0).astype(int)]
    linear = best_fit(vectors[:40], shares[:40], vectors[40:], shares[40:])
    assert np.abs(linear.weight[:, 2]).max() < 1e-9 < 1 < linear.weight[1, 0]


def test_gradients_on_onednn_are_pytorchs():
    layer, inputs = torch.nn.Linear(24, 40), torch.randn(3, 7, 24, requires_grad=True)
    expected = torch.autograd.grad(layer(inputs).sin().sum(), [inputs, *layer.parameters()])
    with training_on_onednn(layer):
        found = torch.autograd.grad(layer(inputs).sin().sum(), [inputs, *layer.parameters()])
    torch.testing.assert_close(found, expected, atol=1e-4, rtol=1e-4)
    assert "forward" not in vars(layer)


def test_stopped_training_resumes_to_the_same_weights(encoder, monkeypatch):
    unbroken = train_classifier(LABELLED, "unbroken", model=encoder, **QUICK)
    steps, step = [], fine_tuning.FineTuning._train

    def counted(self, *arguments):
        steps.append(self._step)
        if steps == [0, 1, 2, 3]:
            raise KeyboardInterrupt
        step(self, *arguments)

    monkeypatch.setattr(fine_tuning, "_SAVE_EVERY_SECONDS", 0)
    monkeypatch.setattr(fine_tuning.FineTuning, "_train", counted)
    with pytest.raises(KeyboardInterrupt):
        train_classifier(LABELLED, "resumed", model=encoder, **QUICK)
    assert not Path("resumed").exists()
    assert (
        train_classifier(LABELLED, "resumed", model=encoder, **QUICK)["losses"]
        == unbroken["losses"]
    )
    assert steps[:6] == [0, 1, 2, 3, 3, 4]
    assert not list(scores_folder().glob("training-*"))


@settings(max_examples=15)
@given(st.lists(st.integers(0, 40), min_size=150, max_size=150), st.integers(0, 5))
def test_groups_and_copies_stay_on_one_side(groups, seed):
    table = LABELLED.assign(group=[f"{group}-{row % 30}" for row, group in enumerate(groups)])
    table = pd.concat([table, table[:20].assign(group="", text=lambda rows: rows.text.str.upper())])
    splits = list(folds(from_labels(table), 5, seed))
    assert sorted(np.concatenate([held for _, held in splits])) == list(range(170))
    for kept, held in splits:
        for column in (table["group"], table["text"].str.lower()):
            assert set(column.iloc[kept]) & set(column.iloc[held]) <= {""}


def test_out_of_fold_scores_embed_each_text_once_and_ignore_their_own_label(encoder, monkeypatch):
    seen, tokenize = [], Encoder.embed_windows
    monkeypatch.setattr(
        Encoder,
        "embed_windows",
        lambda self, tokens: seen.extend(tokens) or tokenize(self, tokens),
    )
    scored = score_out_of_fold(LABELLED, 3, model=encoder, frozen=True, concept="mystery")
    assert len(seen) == len(LABELLED) + 3  # and the trials of two short cuts
    assert np.corrcoef(scored["tau_Mystery"], books(150)["rating"])[0, 1] > 0.7
    noise = LABELLED.assign(label=np.random.default_rng(0).permutation(list(LABELLED["label"])))
    blind = score_out_of_fold(noise, 3, model=encoder, frozen=True, concept="Mystery")
    assert np.corrcoef(blind["tau_Mystery"], noise["label"] == "Mystery")[0, 1] < 0.2


def test_the_commands(probe, encoder):
    books(90).drop(columns="label").rename(columns={"text": "Blurb"}).to_csv("in.csv", index=False)
    columns = ["--columns", "text=blurb"]
    train = [
        "classifier",
        "train",
        "in.csv",
        "--model",
        encoder,
        "--frozen",
        "--out",
        "saved",
        *columns,
    ]
    assert "precision" in probe(*train).stdout
    assert "never overwritten" in probe(*train, fails=True).stderr
    for paths in (
        ["saved"],
        ["saved", "--folds", 3],
        ["--folds", 3, "--model", encoder, "--frozen"],
    ):
        probe("classifier", "score", *paths, "in.csv", "--out", "out.csv", *columns)
        scored = pd.read_csv("out.csv")
        assert scored["tau_Mystery"].corr(scored["rating"]) > 0.7
    assert (
        "settles --epochs"
        in probe(
            "classifier", "score", "saved", "in.csv", "--epochs", 3, "--out", "o.csv", fails=True
        ).stderr
    )


def test_a_stored_classifier_of_format_1_opens():
    folder = Path(__file__).with_name("stored") / "classifier-format-1"
    scored = Classifier(folder).score(["murder clue police", "love kiss"])
    assert scored["tau_Mystery"].tolist() == pytest.approx([0.8822, -5.7843], abs=1e-3)


def test_a_stored_classifier_of_format_1_still_cuts_a_long_text():
    stored = Classifier(Path(__file__).with_name("stored") / "classifier-format-1")
    scored = stored.score(["love " * 30 + "murder " * 40, "love " * 30])
    assert scored["was_cut"].tolist() == [True, False]
    assert scored["tau_Mystery"][0] == pytest.approx(scored["tau_Mystery"][1])


def test_a_stored_classifier_of_format_2_opens():
    stored = Classifier(Path(__file__).with_name("stored") / "classifier-format-2")
    scored = stored.score(["murder clue police", "love " * 30 + "murder " * 40])
    taus = scored[["tau_Mystery", "tau_Romance"]].to_numpy().ravel()
    assert taus == pytest.approx([0.9095, -0.2854, 0.9917, -6.5195], abs=1e-3)


def test_compare_gives_every_measure_for_three_fine_tunings(probe, encoder, monkeypatch):
    tunings, run = [], fine_tuning.FineTuning.run
    monkeypatch.setattr(
        fine_tuning.FineTuning,
        "run",
        lambda self, *rest: tunings.append(type(self._encoder).__name__) or run(self, *rest),
    )
    rng = np.random.default_rng(0)
    vectors = [
        " ".join([word, *map(str, rng.normal(size=8))])
        for words in WORDS.values()
        for word in words
    ]
    Path("glove.txt").write_text("\n".join(vectors))
    pd.concat([books(150), books(40, seed=1)[:3]]).to_csv("train.csv", index=False)
    books(40, seed=1).to_csv("rated.csv", index=False)
    words = [
        "train.csv",
        "rated.csv",
        "--concept",
        "Mystery",
        "--most-typical",
        "high",
        "--model",
        encoder,
        "--glove",
        "glove.txt",
    ]
    with pytest.warns(UserWarning, match="3 training texts are also rated"):
        compare_classifiers(
            "train.csv", "rated.csv", "Mystery", most_typical="high", model=encoder, frozen=True
        )
    tunings.clear()
    summary = json.loads(probe("classifier", "compare", *words, "--epochs", 1, "--json").stdout)
    assert tunings.count("TransformerEncoder") == 3  # binary labels, genres and shares
    measures = pd.DataFrame(summary["measures"]).set_index("measure")
    assert len(measures) == 14 + 5 + 1  # the paper's, the exemplar variants, the label alone
    assert measures["r"]["share of labels"] == pytest.approx(1)
    assert measures["r"].min() > 0.5
    assert summary["chosen"] == measures["validation_loss"].idxmin()
    members = pd.read_csv(Path(summary["folder"], "scores.csv")).query("label == 'Mystery'")
    assert members["TF-IDF: tau"].corr(members["rating"]) == pytest.approx(
        measures["r_members"]["TF-IDF: tau"]
    )
    assert Path(summary["folder"], "scatter.pdf").exists()


@pytest.mark.parametrize(
    ("table", "concept", "message"),
    [
        (LABELLED.assign(label="Mystery"), None, "one class only"),
        (
            LABELLED.assign(label=["Rare", *LABELLED["label"][1:]]),
            None,
            "'Rare' is too small to split",
        ),
        (LABELLED.assign(group=LABELLED["label"]), None, "too small to split"),
        (
            LABELLED.assign(text=[*LABELLED["text"][2:], " ", ""]),
            None,
            "row 149: the text is empty, as it is in 2 rows",
        ),
        (
            LABELLED[["text"]].assign(share_a=1.5),
            None,
            "row 1: a share is missing, or outside 0..1",
        ),
        (LABELLED[["text"]].assign(share_a=0.7, share_b=0.7), None, "more than 1"),
        (LABELLED, "Horror", "no concept 'Horror'. It has Mystery, Romance, Travel"),
        (LABELLED[["text"]], None, "no column is headed 'label'"),
    ],
)
def test_bad_input_is_refused_before_a_model_is_looked_for(table, concept, message):
    with pytest.raises(InputError, match=message):
        train_classifier(table, "saved", concept=concept, model="./absent")
