import subprocess
import sys
from pathlib import Path

import pandas as pd
import pytest

from stimuli import InputError, make_stimuli, write_table
from stimuli.shuffling import split_orders

GERMAN = """
language = "de"
[tsv]
sentences = ["{item.indefinite} ist {category.article} [{category}]."]
[cbi]
premise = "{item.plural} {predicate}."
conclusion = "Alle {category.plural} {predicate}."
frames = [{ predicate = "{kann|können} {word}", words = ["daxen", "wiffen"] }]
[categories]
bird = { name = "Vogel", article = "ein", plural = "Vögel", control = "tool" }
tool = { name = "Werkzeug", plural = "Werkzeuge" }
"""
MOEWE = pd.DataFrame([{"item": "Möwe", "category": "bird", "article": "eine", "plural": "Möwen"}])


@pytest.fixture(scope="module")
def arguments():
    return make_stimuli("cbi")


def templates(text):
    Path("templates.toml").write_text(text, encoding="utf-8")
    return "templates.toml"


def test_the_full_set(arguments):
    assert len(arguments) == 12_180
    assert arguments.groupby(["category", "property"]).ngroups == 215
    assert set(arguments["premise"] + " " + arguments["conclusion"]) >= {
        "Spinach has feps. All vegetables have feps.",
        "Chairs have feps. All furniture has feps.",
        "Chess involves daxing. All sports involve daxing.",
        "Dishes use a wug. All toys use a wug.",
        "Feet can dax. All vehicles can dax.",
        "Judo uses a wug. All weapons use a wug.",
    }
    apple = arguments.query("item == 'apple' and property == 'have feps'")
    assert apple["control"].item() == "All furniture has feps."


def test_shuffles(arguments):
    def orders(item, name):
        return split_orders(
            arguments.query("item == @item and property == @name")["shuffled"].item()
        )

    assert sorted(orders("blue jay", "can dax")) == [
        "Blue jays dax can.",
        "Can blue jays dax.",
        "Can dax blue jays.",
        "Dax blue jays can.",
        "Dax can blue jays.",
    ]
    assert "Can dax Hondas." in orders("Honda", "can dax")
    sampled = orders("robin", "can be daxed")
    assert len(set(sampled) - {"Robins can be daxed."}) == 10
    assert [order.replace("obins", "avens") for order in sampled] == orders("raven", "can be daxed")
    reseeded = make_stimuli("cbi", categories="bird", seed=1)
    assert not reseeded["shuffled"].equals(arguments.query("category == 'bird'")["shuffled"])


def test_an_argument_is_the_same_in_every_subset(arguments):
    subset = make_stimuli("cbi", categories="Toy, sport", quick=True)
    assert len(subset) == 60 * 4 + 59 * 4
    assert len(subset.merge(arguments)) == len(subset)


def test_absent_shuffles_are_derived(arguments):
    vehicles = arguments.query("category == 'vehicle'")
    bare = vehicles.drop(columns=["shuffled", "nonce"])
    bare["subject"] = bare["subject"].str[0].str.upper() + bare["subject"].str[1:]
    derived = make_stimuli("cbi", stimuli=bare[::-1])[::-1]
    assert derived["shuffled"].tolist() == vehicles["shuffled"].tolist()
    assert derived["nonce"].tolist() == vehicles["nonce"].tolist()


@pytest.mark.parametrize("ending", ["csv", "tsv", "xlsx", "jsonl", "parquet"])
@pytest.mark.parametrize("task", ["tsv", "cbi"])
def test_exported_stimuli_come_back_the_same(task, ending):
    norms = pd.DataFrame(
        {
            "item": ["null", "007", "crème brûlée", "=1+1", 'a "b", c'],
            "category": "food",
            "rating": [0.1 + 0.2, 1 / 3, None, -2, 1e-7],
        }
    )
    made = make_stimuli(task, norms=norms, most_typical="low")
    write_table(made, f"out.{ending}")
    back = make_stimuli(task, stimuli=f"out.{ending}")
    pd.testing.assert_frame_equal(back.reset_index(drop=True), made.reset_index(drop=True))


@pytest.mark.parametrize(
    ("column", "value", "cause"),
    [
        ("premise", "Wrens can dax.", "row 1: `shuffled` does not hold the words"),
        ("rating", 6.5, "put the items in different orders"),
        ("control", " ", "row 1: the control is empty"),
        ("property", "can wif", "row 2: 'robin' has the property 'can wif' in an earlier row"),
    ],
)
def test_an_edit_that_leaves_a_file_inconsistent_is_refused(arguments, column, value, cause):
    edited = arguments[:90].reset_index(drop=True)
    edited.loc[0, column] = value
    with pytest.raises(InputError, match=cause):
        make_stimuli("cbi", stimuli=edited)


def test_another_language():
    options = {"norms": MOEWE, "templates": templates(GERMAN)}
    cloze = make_stimuli("tsv", **options).iloc[0]
    assert (cloze.context, cloze.target, cloze.suffix) == ("Eine Möwe ist ein", "Vogel", ".")
    argument = make_stimuli("cbi", **options).iloc[1]
    assert (argument.premise, argument.control) == (
        "Möwen können wiffen.",
        "Alle Werkzeuge können wiffen.",
    )
    assert "Wiffen können Möwen." in argument.shuffled
    with pytest.raises(InputError, match="needs the plural of 'Möwe'"):
        make_stimuli("cbi", **options | {"norms": MOEWE.drop(columns="plural")})


def test_a_script_without_spaces():
    options = {
        "norms": pd.DataFrame([{"item": "麻雀", "category": "鸟"}]),
        "templates": templates('language = "zh"\ntsv.sentences = ["{item}是一种[{category}]。"]'),
    }
    for separator in ("", None):
        assert make_stimuli("tsv", separator=separator, **options)["context"].item() == "麻雀是一种"
    with pytest.raises(InputError, match="--separator"):
        make_stimuli("tsv", separator=" ", **options)


def test_a_file_replaces_only_its_own_keys():
    path = templates('cbi.words.verbs = ["zorp"]\ncategories.bird.control = "cloud"')
    first = make_stimuli("cbi", templates=path, categories="bird").iloc[0]
    assert (first.premise, first.control) == ("Robins can zorp.", "All clouds can zorp.")


def test_an_unknown_category_gets_default_frames_and_a_control():
    table = make_stimuli(
        "cbi", norms=pd.DataFrame([{"item": "oak", "category": "tree"}]), quick=True
    )
    assert table["control"].tolist() == [
        "All planets can be daxed.",
        "All planets are beamish.",
        "All planets have wugs.",
    ]


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("tsv = ", "not TOML"),
        ('tsv.sentence = ["x"]', "`tsv.sentence` is not a setting"),
        ('tsv.sentences = "x"', "must be a list"),
        ('tsv.sentences = ["{item} is a {category}."]', "one target in"),
        ('tsv.sentences = ["{itme} is a [{category}]."]', "cannot fill {itme}"),
        ('tsv.sentences = ["{item.__class__} is a [{category}]."]', "needs the __class__"),
        ('tsv.sentences = ["{item} and other [{category}]s."]', "not spaced as it would be"),
        ('language = "de"', "needs `sentences`"),
    ],
)
def test_bad_templates(text, cause):
    with pytest.raises(InputError, match=cause):
        make_stimuli("tsv", templates=templates(text))


def test_stimuli_need_no_torch():
    script = (
        "import sys; sys.modules['torch'] = sys.modules['transformers'] = None\n"
        "from probing.cli import main; main(['stimuli', '--task', 'cbi', '--out', 'out.csv'])"
    )
    subprocess.run([sys.executable, "-c", script], check=True)
    assert len(pd.read_csv("out.csv")) == 12_180
