"""A number's identity, and options that must be used or refused."""

import dataclasses
import inspect
import json
import logging
import re
import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import probing
import stimuli
from probing import compare_classifiers, load_scorer, run, run_sweep
from probing.classifier.recipe import Recipe
from probing.models.model import ModelOptions
from probing.report.entries import Entry, find_entries
from probing.report.groups import grouped
from probing.settings import Settings
from probing.tasks.task import StudyOptions
from stimuli import Cloze, InputError, load_norms, make_stimuli
from stimuli.design import Design
from tests.books import WORDS, books
from tests.tiny import save_tiny

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")
FIELDS = [field.name for field in dataclasses.fields(Settings)]
OF_THE_MODEL = {"model", "backend", "revision", "code", "server", "answers", "libraries"}
MOVES_NO_SCORE = {
    "task",
    "model",
    "stimuli",
    "language",
    "encoder",
    "covariates",
    "seed",
    "version",
}
BIRDS = {"categories": "bird", "out": "results"}


@pytest.mark.parametrize("name", FIELDS)
def test_each_setting_changes_the_signature_folder_grouping_and_cache_key(name):
    first = Settings(**dict.fromkeys(FIELDS, "a") | {"task": "tsv"})
    second = first.but(**{name: "cbi"})
    assert first.signature != second.signature
    assert first.folder_name("tsv", "a") != second.folder_name("tsv", "a")
    assert (first.cache_key("") == second.cache_key("")) == (name in MOVES_NO_SCORE)
    summaries = [
        vars(one)
        | {"source": "", "norms": None}
        | {"settings": vars(one), "signature": one.signature, "folder": one.folder_name("", "")}
        for one in (first, second)
    ]
    sizes = [len(group.entries) for group in grouped([Entry(one, None) for one in summaries])]
    assert sizes == ([2] if name in OF_THE_MODEL else [1, 1])


@pytest.mark.parametrize("change", [{"separator": " "}, {"start_token": ""}])
def test_a_default_is_not_pooled_with_a_named_value(change, tiny_causal):
    run(tiny_causal, "tsv", **BIRDS)
    run(tiny_causal, "tsv", **BIRDS, **change)
    assert [len(group.entries) for group in grouped(find_entries(Path("results")))] == [1, 1]


def test_a_run_names_its_own_source():
    for name in ("a.csv", "b.csv"):
        load_norms()[:20].drop(columns="typicality").to_csv(name, index=False)
        summary = run("frequency", "tsv", norms=name, most_typical="low", out="results").summary
        assert summary["source"] == name


def test_scores_cached_under_other_libraries_are_not_reported_under_these(tiny_causal, monkeypatch):
    with monkeypatch.context() as older:
        older.setattr("importlib.metadata.version", lambda _name: "1.0")
        before = run(tiny_causal, "tsv", **BIRDS).summary
    pieces = set(Path("cache").rglob("*"))
    after = run(tiny_causal, "tsv", **BIRDS).summary
    assert before["versions"]["torch"] == "1.0" != after["versions"]["torch"]
    assert f"torch-{after['versions']['torch']}" in after["signature"]
    assert len(set(Path("cache").rglob("*"))) == 2 * len(pieces) - 1


def test_a_comparisons_signature_has_its_ratings_direction_and_vectors(tiny_masked):
    words = [word for genre in WORDS.values() for word in genre]
    for seed in (0, 1):
        vectors = pd.DataFrame(np.random.default_rng(seed).normal(size=(len(words), 4)), words)
        vectors.to_csv(f"{seed}.txt", sep=" ", header=False)
    usual = {"train": books(60)[["text", "label"]], "rated": books(20, 1), "model": tiny_masked}
    usual["most_typical"] = "high"
    changes = [
        {},
        {"rated": books(20, 2)},
        {"most_typical": "low"},
        {"glove": "0.txt"},
        {"glove": "1.txt"},
    ]
    signatures = {
        compare_classifiers(**usual | change, concept="Mystery", frozen=True).signature
        for change in changes
    }
    assert len(signatures) == len(changes)


def test_reliability_comes_back_with_its_ratings_and_with_no_others():
    rows = [
        (item, category, rater, len(item) + (rater * len(item)) % 4)
        for category in ("bird", "toy")
        for item in ("emu", "wren", "robin", "magpie")
        for rater in range(6)
    ]
    raters = pd.DataFrame(rows, columns=["item", "category", "rater", "rating"])
    norms = load_norms(raters, most_typical="high")

    def ceiling(**design):
        return run("frequency", "tsv", **design).summary["rho_ceiling"]

    expected = ceiling(norms=raters, most_typical="high")
    assert (
        0.7 < expected == ceiling(norms=norms) == ceiling(stimuli=make_stimuli("tsv", norms=norms))
    )
    assert ceiling(norms=norms[:5]) is ceiling(norms=norms, categories="toy") is None


def test_only_the_whole_of_built_in_norms_is_set_beside_published_figures(reference):
    def known(**design):
        summary = run("frequency", "tsv", **design).summary
        return summary["norms"], bool(summary["citation"])

    rosch = load_norms().drop(columns="typicality")
    shuffled = pd.DataFrame(rosch.assign(rating=rosch["rating"].to_numpy()[::-1]).to_dict("list"))
    assert known() == known(stimuli=reference / "misra2021/tsv_stimuli.csv") == ("rosch1975", True)
    assert known(categories="bird") == known(norms=load_norms()[:50]) == (None, True)
    assert known(norms=shuffled, most_typical="low") == (None, False)


PUBLIC = [getattr(package, name) for package in (probing, stimuli) for name in package.__all__]


@pytest.mark.parametrize("call", [one for one in PUBLIC if one not in (Cloze, InputError)])
def test_every_keyword_is_explicit_typed_and_documented(call):
    for name, parameter in inspect.signature(call).parameters.items():
        assert parameter.kind != parameter.VAR_KEYWORD
        assert parameter.annotation != parameter.empty
        assert re.search(rf"\b{name}\b", call.__doc__), name


@pytest.mark.parametrize(
    ("record", "calls"),
    [
        (Design, [make_stimuli]),
        (StudyOptions, [run, run_sweep]),
        (ModelOptions, [load_scorer, run, run_sweep]),
    ],
)
def test_the_calls_take_every_option_with_one_default(record, calls):
    for call in calls:
        defaults = {name: one.default for name, one in inspect.signature(call).parameters.items()}
        assert vars(record()).items() <= ({"tokenizer": None} | defaults).items()


@pytest.mark.parametrize(
    "call", [probing.train_classifier, probing.score_out_of_fold, compare_classifiers]
)
def test_the_classifiers_calls_take_the_whole_recipe_with_one_default(call):
    defaults = {name: one.default for name, one in inspect.signature(call).parameters.items()}
    assert vars(Recipe()).keys() <= defaults.keys()
    assert Recipe.asked(defaults) == Recipe.asked({})


@pytest.mark.parametrize(
    ("words", "message"),
    [
        ("run --model a --model b --task tsv", "--model is given more than once"),
        ("run --model a --task tsv --task cbi", "--task is given more than once"),
        ("run --model a --task tsv --norms a.csv --norms=b.csv", "--norms is given more than once"),
        ("classifier compare a.csv b.csv --concept a --concept b", "--concept is given more"),
        ("run --model a --task tsv --columns item=a --columns item=b", "two headings"),
        ("run --model a --task tsv --fine-tune", "--fine-tune is not for tsv"),
        ("run --model a --task tsv --texts absent.csv", "--texts is not for tsv"),
        ("stimuli --task cbi --texts absent.csv --out a.csv", "--texts is not for cbi"),
        ("sweep --model a --task tsv --task cbi --fine-tune", "not for tsv or cbi"),
        ("run --model a --task bridge --pll original", "--pll is not for bridge"),
        ("run --model a --task rate --separator _", "--separator is not for rate"),
        ("run --model a --task tsv --columns item=Word", "rosch1975 is built in"),
        ("run --model frequency --task tsv --revision main", "only hub models"),
    ],
)
def test_an_option_that_would_vanish_is_refused(probe, words, message):
    assert message in probe(*words.split(), fails=True).stderr


def test_repeated_categories_are_all_used(probe):
    words = "run --model frequency --task tsv --json --categories bird --categories toy,tool"
    assert list(json.loads(probe(*words.split()).stdout)["by_category"]) == ["bird", "tool", "toy"]


def test_an_option_that_a_model_has_no_use_for_is_noted(tiny_causal, tiny_masked):
    for model, option in ((tiny_causal, {"pll": "original"}), (tiny_masked, {"start_token": ""})):
        with pytest.warns(UserWarning, match="does nothing to"):
            run(model, "tsv", categories="bird", **option)


def test_the_log_names_the_short_cuts_taken_and_why_one_was_dropped(caplog):
    model = save_tiny("bloom", "bloom")
    with caplog.at_level(logging.INFO, "probing"):
        run(model, "tsv", categories="bird")
    assert re.search("drops the short cut 'trees': .+", caplog.text)
    assert re.search("takes the short cuts: .*head", caplog.text)
    words = ["sweep", "--model", model, "--task", "tsv", "--categories", "toy", "--verbose"]
    shown = subprocess.run(
        [sys.executable, "-m", "probing", *words], capture_output=True, text=True
    )
    assert "drops the short cut 'trees'" in shown.stderr
