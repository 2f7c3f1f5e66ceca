"""Whole sentences, false sentences and lists."""

import json
from pathlib import Path

import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from probing import run
from stimuli import InputError, load_norms, make_stimuli, write_lists

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")
LISTS = [
    "stimuli",
    "--task",
    "tsv",
    "--false-sentences",
    "--lists",
    "2",
    "--categories",
    "toy,bird",
]


def norms_of(**members):
    rows = [(item, name) for name, items in members.items() for item in items.split(",")]
    return pd.DataFrame(rows, columns=["item", "category"])


def false_rows(norms, **options):
    return make_stimuli("tsv", norms=norms, false_sentences=True, **options).query("is_true == 0")


@pytest.fixture(scope="module")
def rosch():
    return make_stimuli("tsv", false_sentences=True, lists=4)


def test_a_false_sentence_has_the_noun_of_the_items_own_category():
    false = false_rows(norms_of(meat="chicken,veal", tool="hammer,scissors"))
    assert set(false["sentence"]) == {
        "Chicken is a tool.",
        "Veal is a tool.",
        "A hammer is a type of meat.",
        "Scissors are a type of meat.",
    }
    assert false["rating"].isna().all()


def test_false_sentences_match_the_true(rosch):
    true, false = rosch.query("is_true == 1"), rosch.query("is_true == 0")
    assert set(true["sentence"]) == set(make_stimuli("tsv")["sentence"])
    assert false.merge(load_norms(), on=["item", "category"]).empty
    assert sorted(false["item"]) == sorted(true["item"])
    cells = ["list_number", "category"]
    assert false.groupby(cells).size().equals(true.groupby(cells).size())
    assert false.merge(true, on=["list_number", "item"]).empty


@pytest.mark.parametrize("twin", ["bat", "Bat", "bats", "bat (animal)", "a bat"])
@pytest.mark.parametrize("categories", [None, "mammal"])
def test_no_item_meets_a_category_that_it_has_in_any_form(twin, categories):
    norms = norms_of(mammal=f"{twin},mouse,dog", toy="bat,mice,kite,mammals")
    false = false_rows(norms, categories=categories).query("category == 'mammal'")
    assert false["sentence"].tolist() == ["A kite is a mammal."]


def test_categories_that_overlap_are_kept_apart():
    norms = norms_of(bird="hen,wren", animal="hen,dog", tool="saw,awl", fruit="fig,plum")
    for seed in range(5):
        false = false_rows(norms, seed=seed).query("category in ['bird', 'animal']")
        assert set(false["own_category"]) <= {"tool", "fruit"}


WORDS = st.sets(st.sampled_from(["hen", "dog", "saw", "fig", "cup", "hat", "van"]), min_size=2)


@settings(max_examples=20)
@given(WORDS, WORDS, st.sampled_from([None, 1, 2]), st.integers(0, 9))
def test_false_sentences_are_false_and_distinct(toys, tools, lists, seed):
    norms = norms_of(toy=",".join(sorted(toys)), tool=",".join(sorted(tools)), tree="oak,elm")
    false = false_rows(norms, lists=lists, seed=seed)
    assert false.merge(norms, on=["item", "category"]).empty
    assert false["sentence"].is_unique
    assert (false["category"] == "tree").sum() == 2


def test_lists_are_even(rosch):
    true = rosch.query("is_true == 1")
    true = true.assign(rank=true.groupby("category")["typicality"].rank(pct=True))
    ranks = true.groupby(["category", "list_number"])["rank"].agg(["size", "mean", "min", "max"])
    assert len(ranks) == 40
    assert ranks.groupby("category")["size"].agg(lambda sizes: sizes.max() - sizes.min()).max() == 1
    assert sorted(true["list_number"].value_counts()) == [141, 141, 141, 142]
    assert ranks["mean"].between(0.48, 0.54).all()
    assert (ranks["min"] < 0.1).all()
    assert (ranks["max"] > 0.9).all()


def test_the_seed_decides(rosch):
    options = {"false_sentences": True, "lists": 4}
    assert make_stimuli("tsv", **options).equals(rosch)
    assert set(make_stimuli("tsv", seed=1, **options)["sentence"]) != set(rosch["sentence"])


def test_several_frames_in_another_language():
    Path("de.toml").write_text(
        'language = "de"\ntsv.sentences = ["{item} ist ein [{category}].", "{item}: [{category}]"]'
    )
    norms = norms_of(Vogel="Amsel", Werkzeug="Hammer")
    false = false_rows(norms, templates="de.toml")
    assert false["sentence"].tolist()[:2] == ["Hammer ist ein Vogel.", "Hammer: Vogel"]
    assert false["frame"].nunique() == 2
    assert set(false["stimulus_language"]) == {"de"}
    assert len(false_rows(norms, templates="de.toml", quick=True)) == 2


@pytest.mark.parametrize("ending", ["csv", "xlsx", "json"])
def test_what_people_are_given_is_scored_as_the_norms_are(probe, ending):
    probe(*LISTS, "--out", f"lists.{ending}")
    back = run("frequency", "tsv", stimuli=f"lists.{ending}").summary
    direct = run("frequency", "tsv", categories="toy,bird").summary
    assert (back["signature"], back["rho"]) == (direct["signature"], pytest.approx(direct["rho"]))


@pytest.mark.parametrize("column", ["sentence", "context"])
def test_an_edit_to_the_sentence_or_its_parts_alone_is_refused(column):
    made = make_stimuli("tsv", categories="bird")
    made[column] = made[column].str.replace("A robin", "The robin")
    with pytest.raises(InputError, match=r"row 1: the sentence .* is not what its context"):
        make_stimuli("tsv", stimuli=made)
    again = make_stimuli("tsv", stimuli=made.assign(sentence=""))
    assert again["sentence"].iloc[0] == made["context"].iloc[0] + " bird."


def test_the_lists_files(probe):
    probe(*LISTS, "--out", "lists.json")
    whole, *lists = (json.loads(Path(f"lists{end}.json").read_text()) for end in ("", "-1", "-2"))
    assert whole == lists[0] + lists[1]
    assert {row["list_number"] for row in lists[1]} == {2}
    probe(*LISTS, "--out", "lists.json")
    Path("lists-1.json").unlink()
    Path("lists-2.json").write_text("mine")
    Path("lists.json").write_text("old")
    assert "lists-2.json would be" in probe(*LISTS, "--out", "lists.json", fails=True).stderr
    assert sorted(path.read_text() for path in Path().iterdir()) == ["mine", "old"]


def test_headings_are_names_that_psychopy_takes():
    own = {"Häufigkeit (log)": 1, "a.b": 2, "a_b": 3, "2nd": 4, "class": 5, "list": 6, "词": 7}
    made = make_stimuli("tsv", norms=norms_of(bird="owl,emu").assign(**own), lists=2)
    table = pd.read_csv(write_lists(made, "lists.csv")[0], encoding="utf-8-sig")
    assert table.iloc[0, 4:11].to_dict() == {
        "Haufigkeit_log": 1,
        "input_a_b": 2,
        "a_b": 3,
        "input_2nd": 4,
        "input_class": 5,
        "input_list": 6,
        "input_": 7,
    }


@pytest.mark.parametrize(
    ("task", "options", "message"),
    [
        ("cbi", {"false_sentences": True}, "is for --task tsv"),
        ("tsv", {"false_sentences": True, "stimuli": "s.csv"}, "needs norms"),
        ("tsv", {"false_sentences": True, "norms": norms_of(bird="owl,emu")}, "another category"),
        ("tsv", {"lists": 3, "norms": norms_of(bird="owl,emu")}, "'bird' has 2 items, too few"),
        ("tsv", {"lists": 0}, "at least 1"),
    ],
)
def test_what_cannot_be_made_is_refused(task, options, message):
    with pytest.raises(InputError, match=message):
        make_stimuli(task, **options)
