import csv
import re

import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from stimuli import InputError, english, make_stimuli
from stimuli.norms import DATA


def sentences(table):
    return (table["context"] + " " + table["target"] + table["suffix"]).tolist()


def said(item, category, **columns):
    norms = pd.DataFrame([{"item": item, "category": category, **columns}])
    argument = make_stimuli("cbi", norms=norms).query("property == 'are mimsy'").iloc[0]
    return (
        f"{sentences(make_stimuli('tsv', norms=norms))[0]} {argument.premise} {argument.conclusion}"
    )


def test_roschs_items_make_english():
    found = sentences(make_stimuli("tsv"))
    assert len(found) == 565
    assert set(found) >= {
        "A robin is a bird.",
        "An ostrich is a bird.",
        "Pants are a type of clothing.",
        "Judo is a weapon.",
        "Scissors are a tool.",
        "A football is a toy.",
        "Football is a sport.",
        "Monopoly is a toy.",
        "A Honda is a vehicle.",
        "An easy chair is a type of furniture.",
    }


def test_the_table_of_forms_agrees_with_the_rules():
    with (DATA / "rosch1975.csv").open() as file:
        counted = [row for row in csv.DictReader(file) if row["noun_type"] == "count"]
    assert len(counted) > 400
    for row in counted:
        assert english.noun_type(row["item"], "count") == "count", row
        assert (english.article(row["item"]), english.plural(row["item"])) == (
            row["article"],
            row["plural"],
        )


@pytest.mark.parametrize(
    ("item", "category", "expected"),
    [
        ("cello", "musical instrument", "A cello is a musical instrument. Cellos are mimsy."),
        ("cricket", "insect", "A cricket is an insect. Crickets are mimsy. All insects are"),
        ("salmon", "fish", "A salmon is a fish. Salmon are mimsy. All fish are"),
        ("unicycle", "Vehicles", "A unicycle is a vehicle. Unicycles are mimsy. All vehicles are"),
        ("tongs", "tool", "Tongs are a tool. Tongs are mimsy."),
        ("bird of prey", "animal", "A bird of prey is an animal. Birds of prey are mimsy."),
        ("water cress", "vegetable", "Water cress is a vegetable. Water cress is mimsy."),
        ("darts", "sport", "Darts is a sport. Darts is mimsy."),
        ("France", "Country", "France is a country. France is mimsy. All countries are"),
        ("KESTREL", "BIRD", "A kestrel is a bird. Kestrels are mimsy."),
        ("fork", "cutlery", "A fork is a type of cutlery. Forks are mimsy. All cutlery is mimsy."),
    ],
)  # fmt: skip
def test_derived_forms(item, category, expected):
    assert said(item, category).startswith(expected)


def test_columns_override_the_forms():
    assert said("herb", "plant", article="an", plural="herbae").startswith(
        "An herb is a plant. Herbae are"
    )
    assert said("chicken", "bird", noun_type="Mass").startswith("Chicken is a bird. Chicken is")
    assert said("lettuce", "vegetable", plural="lettuces").startswith(
        "A lettuce is a vegetable. Lettuces are"
    )
    assert said("Plato", "thinker", noun_type="proper").startswith("Plato is a thinker. Plato is")
    with pytest.raises(InputError, match="row 1: the noun_type 'verb'"):
        said("run", "act", noun_type="verb")


@pytest.mark.parametrize("other", ["tram", "Tram"])
def test_an_acronym_keeps_its_capitals(other):
    norms = pd.DataFrame({"item": ["SUV", other], "category": "vehicle"})
    assert sentences(make_stimuli("tsv", norms=norms)) == [
        "An SUV is a vehicle.",
        "A tram is a vehicle.",
    ]
    assert make_stimuli("cbi", norms=norms)["premise"].iloc[0] == "SUVs can dax."


def test_capitals_that_could_mean_names_are_not_guessed_at():
    with pytest.raises(InputError, match="'Plato' could be a name or a common noun"):
        said("Plato", "thinker")
    mixed = pd.DataFrame({"item": ["Plato", "sage"], "category": "thinker"})
    assert sentences(make_stimuli("tsv", norms=mixed)) == [
        "Plato is a thinker.",
        "A sage is a thinker.",
    ]


@given(
    st.lists(
        st.from_regex(r"[a-z]{2,8}( [a-z]{2,8})?", fullmatch=True),
        min_size=1,
        max_size=8,
        unique=True,
    )
)
def test_any_noun_agrees_with_its_verb_and_survives_capitals(names):
    norms = pd.DataFrame({"item": names, "category": "tool"})
    found = sentences(make_stimuli("tsv", norms=norms))
    for name, sentence in zip(names, found, strict=True):
        assert re.fullmatch(rf"(an? {name} is|{name} (is|are)) a tool\.", sentence.lower())
        assert sentence[0].isupper()
    shouted = norms.assign(item=[f" {name.title()} " for name in names], category="TOOL")
    assert sentences(make_stimuli("tsv", norms=shouted)) == found


@given(st.text(st.characters(exclude_categories=["C", "Z"]), min_size=1, max_size=12))
def test_any_text_is_an_item(name):
    norms = pd.DataFrame({"item": [name, "saw"], "category": "tool"}).drop_duplicates()
    table = make_stimuli("tsv", norms=norms)
    assert table["item"].iloc[0].casefold()[1:] in table["context"].iloc[0].casefold()


def test_leuven(reference):
    table = make_stimuli("tsv", norms=reference / "norms/leuven2008.csv", most_typical="high")
    assert set(sentences(table)) >= {
        "A cello is a musical instrument.",
        "Jeans are a type of clothing.",
        "Table tennis is a sport.",
        "A rhinoceros is a mammal.",
        "A glass is a kitchen utensil.",
    }
