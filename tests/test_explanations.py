import shutil
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from playwright.sync_api import sync_playwright

from probing import Classifier, explain_texts, train_classifier
from probing.classifier.sentences import sentences_of
from stimuli import InputError
from tests.books import books

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")
STORED = Path(__file__).with_name("stored")
STORY = ["A hotel by the road. ", "Murder, police and a clue! ", "Love and a kiss."]
HOSTILE = '=1+1 <img src=x onerror="alert(1)"> {{7*7}} murder. </span>Love.'


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    home = tmp_path_factory.mktemp("classifier")
    encoder = "sentence-transformers/all-MiniLM-L6-v2"
    options = {"concept": ["Mystery", "Romance"], "model": encoder, "frozen": True}
    train_classifier(books(150)[["text", "label"]], home / "saved", **options)
    return home / "saved"


@pytest.mark.parametrize(
    "parted",
    [
        "Dr. J. Watson came. |He said “Stop!” and left. |Why?",
        "It is a classic.|Compassionate, it won in 1961. |See amazon.com, e.g. today.",
        "A title\n\n|One sentence over\ntwo lines. . . . |Another. 12.",
        "他来了。|她走了！|好",
        "“Stop!” he said. |Why?",
        " 12 men, e.g. these. |They left.",
        "“good food”. |loved it. |I will be back.",
        "all in lower case. |it still has two.",
    ],
)
def test_sentences(parted):
    assert sentences_of(parted.replace("|", "")) == parted.split("|")


@given(st.text("aB .!?\n”。1", min_size=1, max_size=30))
def test_sentences_are_the_whole_text(text):
    assert "".join(sentences_of(text)) == text


def test_a_part_is_the_fall_in_tau_without_the_sentence(folder):
    classifier = Classifier(folder)
    found = classifier.explain(["".join(STORY), "Murder."])
    assert found.loc[0, "sentence"].tolist() == STORY
    shorter = ["".join(STORY[:at] + STORY[at + 1 :]) for at in range(3)]
    taus = classifier.score(["".join(STORY), *shorter, "Murder."])
    for concept in ("Mystery", "Romance"):
        whole, *without, alone = taus[f"tau_{concept}"]
        expected = [*(whole - np.array(without)), alone]
        assert found[f"part_{concept}"].tolist() == pytest.approx(expected, abs=1e-3)
    assert found.loc[0, "part_Mystery"].argmax() == 1


def test_a_long_text_is_explained_to_its_end_unless_it_is_cut(folder):
    text = STORY[0] * 86 + STORY[1] + STORY[0]
    parts = Classifier(folder).explain(text)["part_Mystery"]
    assert parts.argmax() == 86
    assert parts.notna().all()
    cut = Classifier(STORED / "classifier-format-1").explain(text)["part_Mystery"]
    assert cut.notna().tolist() == [True] * 5 + [False] * 83


def test_the_extremes_are_sought_among_a_concepts_members(folder):
    table = books(40, seed=3)[["text", "label"]].set_axis(range(1, 41))
    taus = Classifier(folder).score(table["text"])["tau_Mystery"].set_axis(table.index)
    for source, among in ((table, table["label"] == "Mystery"), (table[["text"]], table.index)):
        shown = explain_texts(folder, source, extremes=2).texts.query("concept == 'Mystery'")
        assert shown["row"].tolist() == [
            *taus[among].nlargest(2).index,
            *taus[among].nsmallest(2).index,
        ]
        assert shown["text"].tolist() == table["text"][shown["row"]].tolist()
    with pytest.raises(InputError, match=r"no text in row 41.*rows 1 to 40"):
        explain_texts(folder, table, rows=[3, 41])


def test_the_page_in_a_browser(folder, probe):
    pd.DataFrame({"text": ["Map.", "".join(STORY), HOSTILE]}).to_csv("in.csv", index=False)
    probe("classifier", "explain", folder, "in.csv", "--rows", "3-4")
    [saved] = Path("results").resolve().iterdir()
    sentences = pd.read_csv(saved / "sentences.csv")
    assert sentences["row"].tolist() == [3, 3, 3, 4, 4]
    assert sentences["sentence"][3].startswith("'=1+1")
    if not (chromium := shutil.which("chromium") or shutil.which("chromium-browser")):
        pytest.skip("there is no chromium on PATH")
    with sync_playwright() as playwright:
        page = playwright.chromium.launch(executable_path=chromium).new_page()
        page.goto((saved / "explanation.html").as_uri())
        story, hostile = (page.locator("article").nth(at).locator(".text span") for at in (0, 1))
        assert "".join(hostile.all_text_contents()) == HOSTILE
        shades = story.evaluate_all("all => all.map(one => getComputedStyle(one).backgroundColor)")
    assert [shade.startswith("rgba(86, 180, 233") for shade in shades] == [False, True, False]
    assert any(shade.endswith("0.6)") for shade in shades)
