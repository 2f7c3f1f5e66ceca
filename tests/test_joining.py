"""Context, target and suffix as one text."""

import json
import re
from pathlib import Path

import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from probing import load_scorer
from stimuli import Cloze, write_table
from tests.tiny import tiny, tokenizer_of


@pytest.mark.parametrize(
    "written",
    [
        "A robin is a[ bird].",
        "[Birds] fly",
        "He slept[,] and",
        "The dog['s] bowl",
        "The dog[’S]",
        "It is[n't]",
        "The dogs[']",
        "It is hand[-made]",
        "It is hand-[made]",
        "It is[ -5] degrees",
        "A[ .22] rifle",
        "It is[ 'twixt]",
        "It is[ nothing]",
        "A[ b] (c)",
        "A ([b])",
        'He cried[ "Halt]"',
        'He cried "[Halt]" and left',
        'He cried "Halt!"[ and] left',
        "C'est l'[homme]",
        "About 5[%]",
        "List:[\neggs]\nmilk",
        "End.[\n\nNext]",
        "这是[鸟]吗",
        "他说[“你好”]。",
        "你好，[John]",
        "これは[コーヒー]です",
        "นี่คือ[นก]",
        "이것은[ 새]",
        "A robin is a[ 鸟].",
    ],
)
def test_texts_are_joined_as_they_were_written(written):
    context, target, suffix = re.split(r"[][]", written)
    expected = (context + target + suffix, len(context), len(context + target))
    assert Cloze(context, target, suffix).joined() == expected
    bare = [part.strip(" ") for part in (context, target, suffix)]
    assert Cloze(*bare).joined() == expected
    assert Cloze(*(f" {part} ".replace("\n", "\r\n") for part in bare)).joined() == expected


@pytest.mark.parametrize(
    ("cloze", "separator", "text"),
    [
        (Cloze("A", ",", "b"), " ", "A , b"),
        (Cloze("A\n", "b", "."), " ", "A b."),
        (Cloze("这是", "鸟", "吗"), " ", "这是 鸟 吗"),
        (Cloze("bi", "rd", "s"), "", "birds"),
        (Cloze("", "b", "c"), "_", "b_c"),
    ],
)
def test_a_named_separator_holds_for_every_row(cloze, separator, text):
    assert cloze.joined(separator).text == text


PART = st.text("ab ,'\"-(\n鸟。", max_size=6)


@given(PART, PART.filter(str.strip), PART)
def test_joining_changes_only_white_space_and_tidying_changes_nothing(context, target, suffix):
    cloze = Cloze(context, target, suffix)
    text, start, end = cloze.joined()
    assert [part.strip() for part in (text[:start], text[start:end], text[end:])] == [
        part.strip() for part in cloze
    ]
    assert cloze.tidied().joined() == cloze.joined()


# From a plain float32 forward pass of distilgpt2.
MIXED = [
    ("While the farmer slept", ",", -1.691),
    ("While the farmer slept,", "the fox", -9.364),
    ("Shopping list:\n", "eggs", -20.108),
    ("Shopping list:", "\neggs", -20.108),
    ("The guard shouted", '"Halt', -12.954),
    ("He told us to keep", 'still"', -16.188),
]


@pytest.mark.parametrize("ending", ["csv", "tsv", "xlsx", "jsonl"])
def test_one_file_mixes_them(probe, ending):
    write_table(pd.DataFrame(MIXED, columns=["context", "target", "right"]), f"in.{ending}")
    probe("score", "--model", "distilgpt2", f"in.{ending}", "--out", "out.jsonl")
    for row in map(json.loads, Path("out.jsonl").read_text().splitlines()):
        assert row["logprob"] == pytest.approx(float(row["right"]), abs=1e-3)


def test_an_unspaced_sentence_is_masked_a_token_at_a_time():
    model, tokenizer = tiny("xlm-roberta", tokenizer_of("xlm-roberta-base"))
    scorer = load_scorer(model, tokenizer=tokenizer)
    clozes = [Cloze("", "我妹妹昨天买了一辆自行车。"), Cloze("", "A jabberwock")]
    by_word, by_token = (scorer.score(clozes, pll)["logprob"] for pll in ("word-l2r", "original"))
    assert by_word[0] == pytest.approx(by_token[0], abs=1e-4)
    assert by_word[1] != pytest.approx(by_token[1], abs=1e-2)
