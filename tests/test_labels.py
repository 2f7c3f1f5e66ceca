import warnings

import numpy as np
import pandas as pd
import pytest

from probing import Classifier, compare_classifiers, score_out_of_fold, train_classifier
from probing.classifier.examples import examples_of, read_texts
from probing.classifier.fine_tuning import has_stalled
from probing.classifier.labels import for_training
from probing.models.transformer.encoder import Encoder
from stimuli import InputError
from tests.books import books
from tests.tiny import save_tiny

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")
BOOKS = books(150)[["text", "label"]]


@pytest.fixture(scope="module")
def frozen(tmp_path_factory):
    folder = tmp_path_factory.mktemp("models") / "encoder"
    return {"model": save_tiny("bert", folder, initializer_range=0.05), "frozen": True}


def examples(labels, concept="Mystery", **columns):
    table = BOOKS[: len(labels)].assign(label=labels, **columns)
    return examples_of(for_training(read_texts(table, ["text"], None, None)), concept)


@pytest.mark.parametrize("missing", ["NA", "n/a", "#N/A", "", None, "NULL"])
def test_a_text_with_no_label_is_left_out_and_counted(missing):
    with pytest.warns(UserWarning, match="1 texts have no label"):
        found = examples(["Mystery", missing, "None"])
    assert found.texts.tolist() == BOOKS["text"][[0, 2]].tolist()


def test_a_text_with_several_labels_is_in_each():
    labels = ["Mystery|Thriller", "thriller | mystery", "Thriller", "Mystery", "Poetry"]
    assert examples(labels).shares[:, 0].tolist() == [1, 1, 0, 1, 0]
    assert examples(labels, "Thriller").shares[:, 0].tolist() == [1, 1, 1, 0, 0]
    with pytest.warns(UserWarning, match="2 texts have several labels"):
        each = examples(labels, None)
    assert each.concepts[::2] == ["Mystery", "Poetry", "Thriller"]
    assert each.shares[0].tolist() == [1, 0, 0, 1, 1, 0]


def test_shares_may_overlap_where_the_concepts_are_named():
    shares = {"share_a": [0.9, 0.1], "share_b": [0.8, 0.0]}
    found = examples(["", ""], ["b", "A", "a"], **shares)
    assert found.concepts == ["b", "not b", "a", "not a"]
    assert found.shares[0] == pytest.approx([0.8, 0.2, 0.9, 0.1])


@pytest.mark.parametrize("is_frozen", [True, False])
def test_concepts_that_overlap_are_each_learned_on_one_pass(frozen, is_frozen, probe, monkeypatch):
    table = books(200)
    shares = table.filter(like="share_").rename(columns=lambda name: name[6:])
    labels = ["|".join(shares.columns[row]) for row in shares.to_numpy() > 0.3]
    table[["text"]].assign(label=labels).to_csv("books.csv", index=False)
    read, embed = [], Encoder.embed
    monkeypatch.setattr(Encoder, "embed", lambda *given: read.extend(given[1]) or embed(*given))
    words = ["books.csv", "--concept", "Mystery", "--concept", "romance", "--validation", 0.3]
    words += ["--model", frozen["model"], "--frozen" if is_frozen else "--fine-tune"]
    assert "for Romance, the loss is" in probe("classifier", "train", *words, "--out", "two").stdout
    assert not is_frozen or len(read) == len(table) + 3  # and the trials of two short cuts
    classifier = Classifier("two")
    priors, summary = classifier.summary["priors"], classifier.summary
    assert priors["Mystery"] == pytest.approx((shares["Mystery"] > 0.3).mean(), abs=0.03)
    assert summary["accuracy"] == pytest.approx(
        np.trace(summary["confusion"]) / np.sum(summary["confusion"])
    )
    both = classifier.score(["murder love clue kiss police heart", "road map hotel train"])
    assert np.sign(both[["tau_Mystery", "tau_Romance"]]).to_numpy().tolist() == [[1, 1], [-1, -1]]
    for concept in ("Mystery", "Romance"):
        total = sum(priors[one] * np.exp(both[f"tau_{one}"]) for one in (concept, f"not {concept}"))
        assert total.tolist() == pytest.approx([1, 1])
    probe("classifier", "score", "two", "books.csv", "--folds", 2, "--out", "folds.csv")
    assert pd.read_csv("folds.csv")["tau_Romance"].corr(shares["Romance"]) > 0.6


@pytest.mark.parametrize(
    ("words", "is_frozen"), [([], True), (["--fine-tune"], False), (["--epochs", 2], False)]
)
def test_the_encoder_is_frozen_unless_fine_tuning_is_asked_for(words, is_frozen, frozen, probe):
    BOOKS[:60].to_csv("books.csv", index=False)
    probe("classifier", "train", "books.csv", "--model", frozen["model"], "--out", "saved", *words)
    summary = Classifier("saved").summary
    assert summary["recipe"]["frozen"] == (not summary["losses"]) == is_frozen


def test_fine_tuning_that_gains_nothing_says_so_and_leaves_the_frozen_fit(frozen):
    expected = train_classifier(BOOKS, "frozen", **frozen)["loss"]
    with pytest.warns(UserWarning, match="the frozen fit is kept"):
        found = train_classifier(BOOKS, "tuned", model=frozen["model"], learning_rate=1.0)["loss"]
    assert found == pytest.approx(expected, abs=1e-4)


def test_fine_tuning_goes_on_while_its_loss_falls_towards_the_frozen_fits():
    assert not has_stalled([0.198, 0.216, 0.210, 0.205, 0.199, 0.1985])
    assert not has_stalled([0.198, 0.19, 0.2, 0.2, 0.2])
    assert has_stalled([0.198, 0.19, 0.2, 0.2, 0.2, 0.19])


@pytest.mark.parametrize("label", ["Mystery; Thriller", "Thriller,Mystery", "Mystery/Crime"])
def test_labels_that_are_parted_otherwise_are_refused(label):
    with pytest.raises(InputError, match=r"holds another.*with \|"):
        examples(["Mystery", "Poetry", label])


def test_a_share_of_something_else_does_not_replace_the_labels():
    with pytest.raises(InputError, match="'share_price' would be learned"):
        examples(["Mystery", "Poetry"], None, share_price=[0.8, 0.4])
    for labels in (["Mystery", "Poetry"], ["", ""]):
        assert examples(labels, share_mystery=[0.8, 0.4]).shares[:, 0].tolist() == [0.8, 0.4]


def test_out_of_fold_keeps_an_unlabelled_row_and_gives_it_no_tau(frozen):
    table = BOOKS.assign(label=BOOKS["label"].mask(BOOKS.index == 7, "NA"))
    scored = score_out_of_fold(table, 3, concept="Mystery", **frozen)
    assert np.flatnonzero(scored["tau_Mystery"].isna()).tolist() == [7]
    alone = score_out_of_fold(BOOKS.drop(7), 3, concept="Mystery", **frozen)
    assert scored["tau_Mystery"].dropna().tolist() == pytest.approx(alone["tau_Mystery"].tolist())


def test_a_classifier_that_has_learned_nothing_says_so(frozen, probe):
    shuffled = BOOKS.assign(label=np.random.default_rng(0).permutation(BOOKS["label"]))
    with pytest.warns(UserWarning, match="no better than chance"):
        score_out_of_fold(shuffled, 3, **frozen)
    with pytest.warns(UserWarning, match="no better than chance"):
        train_classifier(shuffled, "noise", **frozen)
    with warnings.catch_warnings():
        warnings.filterwarnings("error", ".*than chance")
        figures = score_out_of_fold(BOOKS, 3, **frozen).attrs
    sizes = BOOKS["label"].value_counts(normalize=True)
    assert figures["chance_loss"] == pytest.approx(-(sizes * np.log(sizes)).sum(), abs=0.01)
    assert figures["chance_accuracy"] == pytest.approx(sizes.max())
    BOOKS.to_csv("books.csv", index=False)
    words = ["books.csv", "--folds", 3, "--frozen", "--model", frozen["model"], "--out", "out.csv"]
    said = probe("classifier", "score", *words).stderr
    assert f"the loss is {figures['loss']:.3f} (chance {figures['chance_loss']:.3f})" in said


def test_a_comparison_takes_shares_that_overlap(frozen):
    table = books(90).drop(columns="genres").assign(share_Fiction=1.0)
    rated = books(20, 1)[["text", "rating"]]
    measures = compare_classifiers(table, rated, "Mystery", most_typical="high", **frozen).measures
    assert measures.set_index("measure")["r"]["encoder, frozen, on shares: tau"] > 0.7


def test_a_comparison_asks_what_it_cannot_know_and_counts_what_it_cuts(frozen):
    rated = books(20, 1)[["text", "label", "rating"]]
    with pytest.raises(InputError, match="--most-typical high or"):
        compare_classifiers(BOOKS, rated, "Mystery", **frozen)
    options = frozen | {"most_typical": "high"}
    with pytest.raises(InputError, match="has no concept 'Mystery'"):
        compare_classifiers(BOOKS, rated.assign(label=[0, 1] * 10), "Mystery", **options)
    n_cut = [(table["text"].str.count(" ") >= 18).sum() for table in (BOOKS, rated)]
    with pytest.warns(UserWarning, match="{} training texts and {} rated".format(*n_cut)):
        compare_classifiers(BOOKS, rated, "Mystery", max_tokens=20, **options)
