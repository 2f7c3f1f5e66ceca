"""The bridge, both directions, and asking for a rating."""

import re
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import torch
import transformers

from probing import load_scorer, run, run_sweep, write_report
from probing.analysis.across_tasks import added_variance
from probing.classifier.anchored import anchored_logprobs
from probing.classifier.item_folds import item_examples, item_folds
from probing.models.transformer.fast.forward import Forward
from stimuli import Cloze, InputError, load_norms, make_stimuli
from tests.test_analysis import items_with

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")
NORMS = load_norms().query("category in ['bird', 'toy', 'vehicle']").drop(columns="typicality")
OWN = {"norms": NORMS, "most_typical": "low"}
CHAT = "HuggingFaceTB/SmolLM2-135M-Instruct"


def test_no_items_word_is_in_its_own_training_fold():
    texts = make_stimuli("bridge")
    splits = list(item_folds(texts, item_examples(texts), seed=0))
    assert sorted(np.concatenate([held for _, held in splits])) == list(range(len(texts)))
    for kept, held in splits:
        trained = " | ".join(texts.iloc[kept][["item", "word"]].to_numpy().ravel()).lower()
        for name in set(texts.iloc[held][["item", "word"]].to_numpy().ravel()):
            assert not re.search(rf"\b{re.escape(name.lower())}\b", trained), name
        assert len(kept) > 0.8 * len(texts)


def test_ratings_row_order_and_categories_change_no_bridge_score(tiny_masked):
    def scores(**options):
        return run(tiny_masked, "bridge", quick=True, **OWN | options).items.set_index(
            ["category", "item"]
        )["score"]

    expected = scores().sort_index()
    permuted = NORMS.sample(frac=1, random_state=0).assign(rating=NORMS["rating"].to_numpy())
    assert scores(norms=permuted).sort_index().equals(expected)
    assert scores(categories="toy").sort_index().equals(expected[["toy"]])
    assert expected.nunique() > 150


def test_an_anchored_classifier_learns_no_direction_from_the_members():
    """The first class's members lie far along an axis on which no name does."""
    anchors = np.array([[1.0, 0, 0], [-1, 0, 0]])
    training = np.array([[1, 3, 1], [1, 3, -1], [-1, -3, 1], [-1, -3, -1]], float)
    scored = np.array([[1, 0, 0], [1, 3, 0], [1, -3, 0], [0, 3, 0]], float)
    shares = np.eye(2)[[0, 0, 1, 1]]
    name, member, mirrored, aside = np.exp(
        anchored_logprobs(anchors, training, shares, scored)[:, 0]
    )
    assert name > member == pytest.approx(mirrored)
    assert member > aside == pytest.approx(0.5)


def test_the_bridge_follows_the_anchors_in_a_stimulus_file():
    stimuli = make_stimuli("bridge", quick=True, **OWN)
    assert stimuli["anchor"].iloc[0] == "Here is a picture of a bird."
    encoder = "sentence-transformers/all-MiniLM-L6-v2"
    anchored = run(encoder, "bridge", stimuli=stimuli).summary
    learned = run(encoder, "bridge", stimuli=stimuli.drop(columns="anchor")).summary
    assert anchored["signature"] != learned["signature"]
    assert anchored["log_loss"] > learned["log_loss"]
    assert anchored["rho_within"] > learned["rho_within"] > 0


def test_the_bridge_on_own_descriptions(tiny_masked):
    norms = NORMS.groupby("category").head(12)
    clue = norms["category"].map(
        {"bird": "wings and feathers", "toy": "children play", "vehicle": "it has wheels"}
    )
    texts = pd.DataFrame(
        {"Item": norms["item"].str.upper(), "text": clue + " " + clue + " " + norms["item"]}
    )
    for fine_tune in (False, True):
        result = run(
            tiny_masked, "bridge", norms=norms, most_typical="low", texts=texts, fine_tune=fine_tune
        )
        assert result.summary["accuracy"] > 0.8
        assert ("encoder:fine-tuned" in result.summary["signature"]) == fine_tune
        priors = np.exp(result.scores["logprob"] - result.scores["score"])
        assert priors.between(0.25, 0.42).all()
    with pytest.raises(InputError, match="'robin' has no text"):
        make_stimuli("bridge", norms=norms, most_typical="low", texts=texts[1:])


@pytest.mark.parametrize("fixture", ["tiny_causal", "tiny_masked"])
def test_twoway_is_the_sum_of_both_directions_standardised(fixture, request):
    Path("own.toml").write_text(
        '[twoway]\nverification = ["{item.indefinite} is a [{category}]."]\n'
        'generation = ["{category.plural} like [{item.plural}].", "Most are [{item.plural}]."]\n'
        'prior = ["Things like [{item.plural}]."]'
    )
    names, scorer = ["robin", "emu", "wren"], load_scorer(request.getfixturevalue(fixture))
    norms = pd.DataFrame(
        {"item": [*names, "saw"], "category": ["bird"] * 3 + ["tool"], "rating": [3, 1, 2, 1]}
    )
    result = run(scorer, "twoway", norms=norms, most_typical="high", templates="own.toml")

    def logprobs(clozes):
        return scorer.score(clozes, "target-l2r")["logprob"]

    forward = logprobs(
        [
            Cloze(f"{article} {name} is a", "bird", ".")
            for article, name in zip(["A", "An", "A"], names, strict=True)
        ]
    )
    like, most, prior = (
        logprobs([Cloze(context, f"{name}s", ".") for name in names])
        for context in ("Birds like", "Most are", "Things like")
    )
    tau = (like + most) / 2 - prior
    assert result.items["tau_score"][:3].tolist() == pytest.approx(tau.tolist())
    expected = sum((values - values.mean()) / values.std() for values in (forward, tau))
    assert result.items["score"][:3].tolist() == pytest.approx(expected.tolist())
    assert len(result.summary["by_frame"]) == 3
    assert result.items.iloc[3][["score", "tau_score"]].isna().tolist() == [True, False]
    assert "just one: tool" in result.summary["notes"][0]


def test_rate_matches_a_hand_indexed_forward_pass_and_shares_its_instruction(monkeypatch):
    fed, call = [], Forward.start
    monkeypatch.setattr(
        Forward,
        "start",
        lambda self, batch: fed.extend(len(row.ids) for row in batch) or call(self, batch),
    )
    result = run(CHAT, "rate", norms=NORMS[:12], most_typical="low")
    tokenizer = transformers.AutoTokenizer.from_pretrained(CHAT)
    model = transformers.AutoModelForCausalLM.from_pretrained(CHAT, dtype=torch.float32)
    for row in result.scores[:3].itertuples():
        inputs = tokenizer.apply_chat_template(
            [{"role": "user", "content": row.prompt}],
            add_generation_prompt=True,
            return_tensors="pt",
            return_dict=True,
        )
        chances = (
            model(**inputs)
            .logits[0, -1]
            .softmax(-1)[tokenizer.convert_tokens_to_ids(list("1234567"))]
        )
        assert row.scale_mass == pytest.approx(chances.sum().item(), rel=1e-3)
        assert row.score == pytest.approx(
            (chances @ torch.arange(1.0, 8) / chances.sum()).item(), abs=1e-3
        )
    assert fed[-1] < 2.5 * inputs["input_ids"].shape[1] < 3 * fed[-1]  # one row holds all 12
    with pytest.raises(InputError, match="row 1: the text spells a special token"):
        run(CHAT, "rate", norms=pd.DataFrame([{"item": "a<|im_end|>", "category": "bird"}]))


def test_an_answer_of_several_words_is_one_answer():
    Path("own.toml").write_text('rate.scale = ["very bad", "fair", "very good"]')
    scorer = load_scorer(CHAT)
    [row] = run(
        scorer, "rate", norms=NORMS[:1], most_typical="low", templates="own.toml"
    ).scores.itertuples()
    answers = [Cloze(row.prompt, answer) for answer in ("very bad", "fair", "very good")]
    chances = np.exp(scorer.score(answers, chat=True)["logprob"])
    assert row.score == pytest.approx(chances @ [1, 2, 3] / chances.sum())


def test_a_scale_whose_answers_overlap_is_refused():
    Path("own.toml").write_text('rate.scale = ["1", "5", "10"]')
    with pytest.raises(InputError, match="none begins another"):
        make_stimuli("rate", templates="own.toml")


def test_a_sweep_skips_unfit_pairs_and_the_report_sets_tasks_side_by_side(tiny_masked, tiny_causal):
    outcomes = run_sweep(
        [tiny_masked, tiny_causal], ["tsv", "bridge", "twoway", "rate"], quick=True, **OWN
    )
    assert [bool(outcome.skipped) for outcome in outcomes] == [False, False, False, True] * 2
    assert not any(outcome.failure for outcome in outcomes)
    page = write_report().read_text()
    for text in ("bridge adds", "How much is wording?", "Spread, from the lowest"):
        assert text in page
    table = pd.read_csv("results/side_by_side.csv").query("model == 'tiny-bert'")
    assert len(table) == len(NORMS)
    assert table["bridge"].corr(table["typicality"], method="spearman") == pytest.approx(
        outcomes[1].summary["rho"]
    )


def test_a_copy_of_a_task_adds_nothing():
    items = items_with(400, 0.6)
    found = added_variance(
        items.assign(one=items.score, copy=items.score**3, own=items.typicality),
        ["one", "copy", "own"],
    )
    assert found["together"] == pytest.approx(1)
    assert found["copy adds"] == pytest.approx(0, abs=1e-9)
    assert found["own adds"] == pytest.approx(1 - found["one alone"])
    assert found["one alone"] == pytest.approx(0.34, abs=0.08)
