import csv
import re
import subprocess
import sys
import tomllib
from pathlib import Path

import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from stimuli import InputError, make_stimuli, write_table
from stimuli.english.articles import article
from stimuli.english.fields import FIELDS
from stimuli.english.lexicon import LEXICON, entry
from stimuli.english.plurals import plural, singular
from stimuli.norms.catalogue import DATA
from stimuli.nouns import NOUN_TYPES, guessed_note

LISTS = Path(__file__).parents[1] / "scripts/lexicon/words"


def sentences(table):
    return (table["context"] + " " + table["target"] + table["suffix"]).tolist()


def norms_of(category, items, **columns):
    return pd.DataFrame({"item": items.split(", "), "category": category, **columns})


def subjects(norms, **options):
    """Each sentence up to its verb, with the verb if that is "are"."""
    contexts = make_stimuli("tsv", norms=norms, **options)["context"]
    return ", ".join(re.sub(r" is an?\b.*|(?<= are) an?\b.*", "", context) for context in contexts)


def mid_sentence(norms):
    """Each item as it stands in "They talked about robins."."""
    texts = make_stimuli("bridge", norms=norms)["text"][2::3]
    return ", ".join(text.removeprefix("They talked about ")[:-1] for text in texts)


def said(item, category, **columns):
    norms = pd.DataFrame([{"item": item, "category": category, **columns}])
    argument = make_stimuli("cbi", norms=norms).query("property == 'are mimsy'").iloc[0]
    return (
        f"{sentences(make_stimuli('tsv', norms=norms))[0]} {argument.premise} {argument.conclusion}"
    )


def templates(text):
    Path("templates.toml").write_text(text, encoding="utf-8")
    return "templates.toml"


def test_roschs_items_make_english():
    table = make_stimuli("tsv")
    assert len(table) == 565
    assert guessed_note(table) is None
    assert "guessed" not in table
    assert set(sentences(table)) >= {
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
    written = [(row["article"], row["plural"]) for row in counted]
    assert [(article(row["item"]), plural(row["item"])) for row in counted] == written


CATEGORIES = [
    ("chemical element", "oxygen, lead, tin", "Oxygen, Lead, Tin"),
    ("academic subject", "biology, economics, french", "Biology, Economics, French"),
    ("condiment", "ketchup, soy sauce, caper", "Ketchup, Soy sauce, A caper"),
    ("disease", "diabetes, cold, common cold", "Diabetes, A cold, The common cold"),
    ("game", "jigsaw puzzle, crossword, chess", "A jigsaw puzzle, A crossword, Chess"),
    ("animal", "oxen, fleas, cat, mice", "Oxen are, Fleas are, A cat, Mice are"),
    ("vehicle", "18-wheeler, 8-seater, bus, suv", "An 18-wheeler, An 8-seater, A bus, An SUV"),
    ("emotion", "envy, happy, content", "Envy, Happy, Content"),
    ("alcoholic drink", "gin, margarita, dark rum", "Gin, A margarita, Dark rum"),
    ("hobby", "playing cards, walking the dog", "Playing cards, Walking the dog"),
    ("country", "turkey, netherlands, wales", "Turkey, The Netherlands, Wales"),
    ("river", "mississippi, the nile", "The Mississippi, The Nile"),
    ("girl's name", "rose, heather, mary", "Rose, Heather, Mary"),
    ("car", "ford, jaguar, hatchback", "A Ford, A Jaguar, A hatchback"),
    ("dog", "english bulldog, boxer, great dane", "An English bulldog, A boxer, A Great Dane"),
    ("part of a house", "stairs, foundation, plumbing", "Stairs are, A foundation, Plumbing"),
    ("toy", "rabbit, duck, slime", "A rabbit, A duck, Slime"),
    ("pet", "a goldfish, an owl", "A goldfish, An owl"),
]


@pytest.mark.parametrize("case", [str.lower, str.capitalize, str.title, str.upper])
@pytest.mark.parametrize(("category", "items", "expected"), CATEGORIES)
def test_members_of_many_kinds_in_any_case(category, items, expected, case):
    norms = norms_of(case(category), ", ".join(map(case, items.split(", "))))
    assert subjects(norms) == expected


@pytest.mark.parametrize(
    ("item", "counted", "uncounted"),
    [
        ("glass", "container", "building material"),
        ("chicken", "bird", "meat"),
        ("kangaroo", "marsupial", "meat"),
        ("iron", "appliance", "metal"),
        ("cricket", "insect", "team sport"),
        ("orange", "citrus fruit", "colour"),
        ("oak", "tree", "type of wood"),
        ("bridge", "structure", "card game"),
    ],
)
def test_the_category_settles_a_word_that_is_both(item, counted, uncounted):
    assert re.fullmatch(f"An? {item}", subjects(norms_of(counted, item)))
    assert subjects(norms_of(uncounted, item)) == item.capitalize()


def test_the_members_settle_it_where_the_categorys_name_cannot():
    assert subjects(norms_of("dax", "chicken, beef, pork")) == "Chicken, Beef, Pork"
    assert subjects(norms_of("dax", "chicken, owl, wren")) == "A chicken, An owl, A wren"
    assert subjects(norms_of("state", "joy, anger, envy")) == "Joy, Anger, Envy"
    assert mid_sentence(norms_of("state", "joy, anger, envy")) == "joy, anger, envy"
    assert mid_sentence(norms_of("state", "ohio, utah, maine")) == "Ohio, Utah, Maine"


def test_the_category_helps_with_an_unknown_word_and_does_not_overrule_a_known_one():
    assert subjects(norms_of("metal", "zorbium, hammer")) == "Zorbium, A hammer"
    assert subjects(norms_of("tool", "zorber, zorbers, glue")) == "A zorber, Zorbers are, Glue"


@pytest.mark.parametrize(
    ("item", "category", "expected"),
    [
        ("cello", "musical instrument", "A cello is a musical instrument. Cellos are mimsy."),
        ("salmon", "fish", "A salmon is a fish. Salmon are mimsy. All fish are"),
        ("unicycle", "Vehicles", "A unicycle is a vehicle. Unicycles are mimsy. All vehicles are"),
        ("tongs", "tool", "Tongs are a tool. Tongs are mimsy."),
        ("bird of prey", "animal", "A bird of prey is an animal. Birds of prey are mimsy."),
        ("water cress", "vegetable", "Water cress is a vegetable. Water cress is mimsy."),
        ("darts", "sport", "Darts is a sport. Darts is mimsy."),
        ("France", "Country", "France is a country. France is mimsy. All countries are"),
        ("Alps", "mountain range", "The Alps are a mountain range. The Alps are mimsy."),
        ("fork", "cutlery", "A fork is a type of cutlery. Forks are mimsy. All cutlery is mimsy."),
        ("tin", "metal", "Tin is a metal. Tin is mimsy. All metals are mimsy."),
    ],
)  # fmt: skip
def test_induction_has_the_same_forms(item, category, expected):
    assert said(item, category).startswith(expected)


@pytest.mark.parametrize(
    ("heading", "one", "all_of_them"),
    [
        ("A bird", "a bird", "birds are"),
        ("Fruits and vegetables", "a fruit or vegetable", "fruits and vegetables are"),
        ("Nuts, Seeds & Pulses", "a nut, seed or pulse", "nuts, seeds and pulses are"),
        ("black and white animals", "a black and white animal", "black and white animals are"),
        ("Carpenter's Tool", "a carpenter's tool", "carpenter's tools are"),
        ("PARTS OF THE BODY", "a part of the body", "parts of the body are"),
        ("European Countries", "a European country", "European countries are"),
        ("us state", "a US state", "US states are"),
        ("things that fly", "a thing that flies", "things that fly are"),
        ("animal that lives alone", "an animal that lives alone", "animals that live alone are"),
        ("Weather Phenomena", "a weather phenomenon", "weather phenomena are"),
        ("Knives", "a knife", "knives are"),
        ("means of travel", "a means of travel", "means of travel are"),
        ("Sports Equipment", "a type of sports equipment", "sports equipment is"),
        ("sporting goods", "a type of sporting goods", "sporting goods are"),
        ("physics", "a type of physics", "physics is"),
        ("crane (machine)", "a crane", "cranes are"),
    ],
)
def test_category_names(heading, one, all_of_them):
    assert said("wug", heading).endswith(f" {all_of_them} mimsy.")
    assert f" is {one}. " in said("wug", heading)


def test_a_control_category_is_english_too():
    path = templates('categories.bird.control = "Kitchen Equipment"')
    first = make_stimuli("cbi", templates=path, categories="bird").iloc[0]
    assert first.control == "All kitchen equipment can dax."


@pytest.mark.parametrize(
    "phrase",
    [
        "an 11th hour", "a 110 film", "an 1800s gown", "an 18,000 ton ship", "an 80s band",
        "a 4x4", "an MRI scanner", "an LED", "a NASA probe", "a UFO", "an X-ray", "a U-boat",
        "an mp3 player", "an hour", "an heir", "a hotel", "a ewe", "a one-piece", "an onion",
        "a ukulele", "a unicorn", "an unidentified object", "an umbrella", "a utensil",
        "an éclair", 'an "odd" one',
    ],
)  # fmt: skip
def test_articles(phrase):
    expected, name = phrase.split(" ", 1)
    assert article(name) == expected


PLURALS = {
    "thermos": "thermoses", "piccolo": "piccolos", "burrito": "burritos", "potato": "potatoes",
    "pancreas": "pancreases", "ox": "oxen", "sheep": "sheep", "stomach": "stomachs",
    "human": "humans", "fireman": "firemen", "mongoose": "mongooses", "wood louse": "wood lice",
    "bookshelf": "bookshelves", "mother-in-law": "mothers-in-law", "passer-by": "passers-by",
    "bow and arrow": "bows and arrows", "forget-me-not": "forget-me-nots", "DVD": "DVDs",
    "state-of-the-art lab": "state-of-the-art labs", "cup of tea": "cups of tea",
}  # fmt: skip


def test_plurals():
    assert {name: plural(name) for name in PLURALS} == PLURALS
    assert mid_sentence(norms_of("object", "thermos, piccolo, burrito, pancreas, oxen")) == (
        "thermoses, piccolos, burritos, pancreases, oxen"
    )


def test_a_gloss_stays_with_the_item_and_out_of_the_sentence():
    norms = pd.DataFrame(
        {"item": ["bat (animal)", "bat (baseball)"], "category": ["mammal", "toy"]}
    )
    table = make_stimuli("tsv", norms=norms)
    assert sentences(table) == ["A bat is a mammal.", "A bat is a toy."]
    assert table["item"].tolist() == ["bat (animal)", "bat (baseball)"]
    assert subjects(norms_of("thing", "iron (metal), iron (appliance)")) == "Iron, An iron"


@pytest.mark.parametrize(
    ("category", "items", "expected"),
    [
        ("bird", "Heron, Puffin, Kiwi, emu", "herons, puffins, kiwis, emus"),
        ("bird", "Heron, puffin, emu", "herons, puffins, emus"),
        ("bird", "HERON, BLUE ZORBILL, emu", "herons, blue zorbills, emus"),
        ("mollusc", "Cockle, Whelk, Zorbel", "cockles, whelks, zorbels"),
        ("vehicle", "SUV, Tram", "SUVs, trams"),
        ("vehicle", "Zastava, tram, bus", "Zastavas, trams, buses"),
        ("city", "leeds, suburbs, bath", "Leeds, suburbs, Bath"),
        ("thinker", "Plato, sage", "Plato, sages"),
        ("footballer", "Zorbinho, Daxaldo", "Zorbinho, Daxaldo"),
        ("meat", "New Zealand Lamb, Smoked Ham", "New Zealand lamb, smoked ham"),
        ("device", "pH meter, iPod, Zorbex pump, fan", "pH meters, iPods, Zorbex pumps, fans"),
        ("film", "Jaws, Frozen, A Room With Zorbs", "Jaws, Frozen, A Room with Zorbs"),
        ("type of film", "Western, Thriller", "westerns, thrillers"),
    ],
)
def test_capitals_are_decided_for_each_word(category, items, expected):
    assert mid_sentence(norms_of(category, items)) == expected


def test_columns_override_the_forms():
    assert said("herb", "plant", article="an", plural="herbae").startswith(
        "An herb is a plant. Herbae are"
    )
    assert said("chicken", "bird", noun_type="Mass").startswith("Chicken is a bird. Chicken is")
    assert said("lettuce", "vegetable", plural="lettuces").startswith(
        "A lettuce is a vegetable. Lettuces are"
    )
    assert said("Plato", "thinker", noun_type="proper").startswith("Plato is a thinker. Plato is")
    assert subjects(norms_of("bird", "Heron, emu, owl", noun_type="count")).startswith("A Heron")
    with pytest.raises(InputError, match="row 1: the noun_type 'verb'"):
        said("run", "act", noun_type="verb")


def test_the_templates_override_a_category():
    path = templates(
        """[categories]
        dax = { items = "mass" }
        tool = { items = "proper" }
        cheese = { plural = "cheeses" }
        gadget = { name = "gear" }
        sweets = { noun_type = "plural" }"""
    )
    assert subjects(norms_of("dax", "chicken, wug, owl"), templates=path) == "Chicken, Wug, An owl"
    assert subjects(norms_of("Tools", "Zorb, Mallet"), templates=path) == "Zorb, Mallet"
    norms = pd.DataFrame(
        {"item": ["brie", "fan", "fudge"], "category": ["cheese", "Gadgets", "Sweets"]}
    )
    assert sentences(make_stimuli("tsv", norms=norms, templates=path)) == [
        "Brie is a cheese.",
        "A fan is a type of gear.",
        "Fudge is a type of sweets.",
    ]


@pytest.mark.parametrize("task", ["tsv", "cbi", "twoway", "bridge", "rate"])
def test_guesses_are_marked_in_the_file_and_in_one_note(task):
    write_table(make_stimuli(task, norms=norms_of("bird", "owl, wug, wren")), "stimuli.csv")
    table = make_stimuli(task, stimuli="stimuli.csv")
    assert dict(zip(table["item"], table["guessed"], strict=True)) == {
        "owl": "",
        "wug": "not in the lexicon",
        "wren": "",
    }
    assert guessed_note(table).startswith("The English forms of 1 item were guessed: 'wug'. ")


def test_what_counts_as_a_guess():
    def guesses(category, items, **columns):
        return make_stimuli("tsv", norms=norms_of(category, items, **columns)).get("guessed")

    assert guesses("thing", "chicken, owl").tolist() == [
        "the category does not settle its sense",
        "",
    ]
    assert guesses("bird", "chicken, owl") is None
    assert guesses("bird", "wug, owl", noun_type=["count", ""]) is None
    many = make_stimuli("tsv", norms=norms_of("bird", ", ".join(f"wug{n}" for n in range(12))))
    assert "'wug9' and 2 more." in guessed_note(many)
    own = make_stimuli("tsv", norms=norms_of("bird", "owl", guessed="yes"))
    assert guessed_note(own) is None


@pytest.mark.parametrize(
    ("items", "cause"),
    [
        ("Pinguin, Amsel, Drossel, Fink, Meise", "row [12]: '.*' and many .* like German"),
        ("moineau, aigle, hibou, pigeon", "row 1: 'moineau' .* like French"),
        ("воробей, голубь", "row 1: 'воробей' .* like another language"),
    ],
)
def test_another_language_is_refused_with_english_templates(items, cause):
    with pytest.raises(InputError, match=f"{cause}.*--templates"):
        make_stimuli("tsv", norms=norms_of("bird", items))
    assert subjects(norms_of("bird", items, noun_type="count")).startswith("A ")


@pytest.mark.parametrize(
    ("category", "items"),
    [
        ("bird", "dax, wug, fep, blicket, tove"),
        ("bird", "kakapo, takahe, weka, pukeko"),
        ("bird", "amsel, drossel, robin, wren, owl, crow"),
        ("pasta", "orecchiette, bucatini, conchiglie"),
        ("footballer", "Neuer, Kroos, Klose"),
        ("city", "Tübingen, Göttingen, Marburg"),
    ],
)
def test_rare_words_names_and_nonce_words_are_not_refused(category, items):
    assert len(make_stimuli("tsv", norms=norms_of(category, items))) == len(items.split(", "))


WORDS = ["glass", "iron", "chicken", "orange", "oak", "darts", "rose", "Plato", "wug", "china"]


@given(
    st.lists(
        st.tuples(st.sampled_from(WORDS), st.sampled_from(["dax", "meat", "tool", "state"])),
        min_size=1,
        max_size=20,
        unique=True,
    )
)
def test_neither_row_order_nor_other_categories_change_a_sentence(rows):
    norms = pd.DataFrame(rows, columns=["item", "category"])
    table = make_stimuli("tsv", norms=norms)
    assert sentences(make_stimuli("tsv", norms=norms[::-1]))[::-1] == sentences(table)
    alone = make_stimuli("tsv", norms=norms, categories=rows[0][1])
    assert sentences(alone) == sentences(table[table["category"] == rows[0][1]])


@given(st.from_regex(r"[a-z]{2,8}( [a-z]{3,8})?", fullmatch=True))
def test_any_noun_agrees_with_its_verb_and_survives_capitals(name):
    norms = pd.DataFrame({"item": [name, "hammer", "chisel", "wrench"], "category": "tool"})
    found = sentences(make_stimuli("tsv", norms=norms.drop_duplicates()))
    name = re.sub("^(an|the) ", "", name)
    assert re.fullmatch(rf"(an? {name} is|(the )?{name} (is|are)) a tool\.", found[0].lower())
    assert found[0][0].isupper()
    titled = norms.assign(item=norms["item"].str.title(), category="TOOL").drop_duplicates()
    assert sentences(make_stimuli("tsv", norms=titled)) == found


@given(st.from_regex(r"zor[bdgk][aeiou]{1,2}(b|ch|ck|ny|sh|ss|t|x)", fullmatch=True))
def test_an_unknown_plural_leads_back_to_its_singular(word):
    assert plural(word) != word
    assert singular(plural(word)) == word


ODD_TEXT = st.text(
    st.characters(exclude_categories=["C", "Z"]), min_size=1, max_size=12
) | st.lists(
    st.sampled_from(["a", "The", "of", "and", "(", ")", "-", "/", ",", "'s", "ß", "İ", "8", "owl"]),
    min_size=1,
    max_size=4,
).flatmap(lambda parts: st.sampled_from([" ".join(parts), "".join(parts)]))


@pytest.mark.filterwarnings("ignore::UserWarning")
@given(ODD_TEXT, ODD_TEXT.filter(lambda name: name[0].isalnum()))
def test_any_text_is_an_item_or_a_category(item, category):
    norms = pd.DataFrame({"item": [item, "saw"], "category": category}).drop_duplicates()
    table = make_stimuli("tsv", norms=norms)
    assert all(re.search(r"\S (is|are) an?\b", context) for context in table["context"])
    assert (table["target"] != "").all()


def test_the_lexicon_holds_only_what_the_code_knows():
    keys = [line.partition("\t")[0] for line in LEXICON.read_text(encoding="utf-8").splitlines()]
    assert len(keys) > 100_000
    senses = {sense[:2] for key in keys for sense in entry(key).senses}
    assert {field for field, _ in senses} <= set(FIELDS)
    assert {noun_type for _, noun_type in senses} == set(NOUN_TYPES)
    assert {other for field in FIELDS.values() for other in [*field.near, *field.converts]} <= set(
        FIELDS
    )


def test_the_lexicon_was_rebuilt_after_its_lists_changed():
    listed = [
        (name.removeprefix("the_"), (field, noun_type))
        for path in LISTS.glob("*.toml")
        for field, lists in tomllib.loads(path.read_text(encoding="utf-8")).items()
        for noun_type, names in lists.items()
        for name in names.split()
    ]
    assert len(listed) > 4000
    assert [pair for pair in listed if pair[1] not in [s[:2] for s in entry(pair[0]).senses]] == []


def test_english_norms_load_no_word_counts():
    script = (
        "import sys; sys.modules['wordfreq'] = None\n"
        "import pandas, stimuli\n"
        "norms = pandas.DataFrame({'item': ['owl', 'wug', 'wren'], 'category': 'bird'})\n"
        "stimuli.make_stimuli('tsv', norms=norms)"
    )
    subprocess.run([sys.executable, "-c", script], check=True)


def test_published_norms(reference):
    table = make_stimuli("tsv", norms=reference / "norms/leuven2008.csv", most_typical="high")
    assert set(sentences(table)) >= {
        "A cello is a musical instrument.",
        "Jeans are a type of clothing.",
        "Table tennis is a sport.",
        "A rhinoceros is a mammal.",
        "A glass is a kitchen utensil.",
    }
    assert (table["guessed"] != "").sum() < 10
    columns = {"item": "GERMAN", "category": "SEMANTIC_CATEGORY"}
    with pytest.raises(InputError, match=r"like German.*--templates"):
        make_stimuli("tsv", norms=reference / "norms/schroeder2012.tsv", columns=columns)
