"""Norms as people keep them: codes, summaries, raters and trials."""

import json
import warnings
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from stimuli import InputError, load_norms, make_stimuli, write_table

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")
HEAD = "item,category,rating\n"
BIRDS = "wren,bird,6.5\nowl,bird,5\nemu,bird,2\n"
FUNGI = "morel,fungus,6\nyeast,fungus,3.5\nmold,fungus,2.5\n"
CLEAN = HEAD + BIRDS + FUNGI
WIDE = "item,category,P1,P2,P3\nwren,bird,7,6,\nowl,bird,5,5,5\nemu,bird,1,2,3\n"
BY_POSITION = {"columns": {"item": "column_1"}, "category": "bird", "raters": "column_2"}


def norms_from(text, **options):
    Path("n.csv").write_text(text, encoding="utf-8")
    return load_norms("n.csv", **{"most_typical": "high"} | options)


def rows_from(text, **options):
    return norms_from(text, **options)[["item", "category", "rating"]].to_numpy().tolist()


def ratings_from(values, **options):
    rows = "".join(f"w{place};thing;{value}\n" for place, value in enumerate(values))
    return norms_from("item;category;rating\n" + rows, **options)["rating"].tolist()


def written_once(mark):
    return HEAD + (
        f"wren,bird,6.5\nowl,{mark},5\nemu,{mark},2\n"
        f"morel,fungus,6\nyeast,{mark},3.5\nmold,{mark},2.5\n"
    )


@pytest.mark.parametrize(
    "text",
    [
        *map(written_once, ["", '""""', "〃", "''", "ditto"]),
        HEAD + ",bird,\n" + BIRDS.replace("bird", "") + ",fungus,\n" + FUNGI.replace("fungus", ""),
        CLEAN.replace("wren,bird", "wren,Birds").replace("mold,fungus", "mold,fungi"),
        HEAD + BIRDS + "Mean,bird,4.5\nSD,bird,2.3\n" + FUNGI,
        HEAD + "Bird average,bird,4.5\n" + BIRDS + FUNGI,
        HEAD + BIRDS + "M,bird,4.9\n" + FUNGI + "M,fungus,4.4\n",
        HEAD + BIRDS + ",bird Total,13.5\n" + FUNGI + ",Grand Total,25.5\n",
        CLEAN.replace("owl,bird", "owl_x000D_,bird_x000D_"),
        CLEAN.replace("wren,bird", "wren,a bird").replace("owl,bird", "owl,bird\u200b"),
        HEAD + BIRDS + "All birds,bird,4.5\n" + FUNGI + "Mean typicality,fungus,4\n",
        CLEAN + "bird,Mean,4.5\nfungus,Mean,4\n",
        CLEAN + "Overall mean:,all,4.25\n",
        written_once("") + "Total,,25.5\n",
        written_once("") + "\nNote: twenty raters\n",
    ],
)
def test_a_layout_reads_as_the_clean_file(text):
    assert rows_from(text) == rows_from(CLEAN)


def test_what_is_left_out_or_joined_is_noted():
    with pytest.warns(UserWarning, match="left out as summaries, such as means: 5, 6"):
        norms_from(HEAD + BIRDS + "Mean,bird,4.5\nN,bird,3\n")
    with pytest.warns(UserWarning, match="'birds' is taken to be 'bird'"):
        norms_from(CLEAN.replace("owl,bird", "owl,birds"))


def test_an_item_may_be_called_mean():
    traits = HEAD + "kind,trait,6\nmean,trait,4\nshy,trait,2\n"
    with warnings.catch_warnings(action="error"):
        assert len(norms_from(traits)) == 3
    with pytest.warns(UserWarning, match="row 5: 'total' is taken as an item"):
        assert len(norms_from(traits + "total,trait,1\n")) == 4
    assert len(norms_from(HEAD + BIRDS + "total,bird,1\n" + FUNGI + "mean,fungus,1\n")) == 8


@pytest.mark.parametrize(
    ("text", "options", "message"),
    [
        (written_once('"'), {}, "row 3: a quotation mark"),
        (HEAD + 'wren,bird,6\nowl,",5\nemu,",2\n', {}, "row 3: .* ditto mark"),
        (CLEAN.replace("owl", "Mean"), {}, "row 3: 'Mean' may sum up other rows"),
        (HEAD + ",Total,3\n", {}, "only summaries"),
        (CLEAN + "a,b,99\nc,b,999\n", {}, "row 8: .* --missing 99"),
        (written_once("-"), {}, "row 3: the category is only '-'"),
        (CLEAN.replace("emu,bird", "emu,"), {}, "row 4: the category is empty"),
        (CLEAN.replace("emu", "#REF!"), {}, "row 4: the item is a spreadsheet's error"),
        ("item,category,rating,note\nwren,bird,6,5\nowl,bird,5\n", {}, "row 2: .* one number"),
        ("item,category,rating,x\nwren,bird,6,5,\nowl,bird,5,\n", {}, "row 2: .* one number"),
        ("item,category,rating,plural\nwren,bird,6,FALSE\n", {}, "row 2: the plural 'FALSE'"),
        ("item,category,rating,plural\nwren,bird,6,-s\n", {}, "row 2: the plural '-s'"),
        ("item,category,rating,article\nwren,bird,6,Lee 2001\n", {}, "row 2: the article"),
        ("item,rating\nwren,6\n", {}, "name it with --category"),
        (CLEAN, {"category": "bird"}, "has a column 'category', so leave out --category"),
        ("item,category\nwren,bird\n", {"missing": 9, "most_typical": None}, "leave out --missing"),
        ("owl,5\n,\nemu,2\n", BY_POSITION, "row 1: no column is headed 'column_1'"),
        (WIDE, {"raters": "R*"}, "names no column.*P1, P2, P3"),
        (WIDE.replace("P3", "P_mean"), {"raters": "P1:P_mean"}, "takes in 'P_mean'"),
        (WIDE.replace("P3", "Position"), {"raters": "P*"}, "takes in 'Position'"),
        ("item,category,,,\nowl,bird,5,6,0.71\n", {"raters": "column_*"}, "takes in 'column_5'"),
        (WIDE.replace("5,5,5", "5,x,5"), {"raters": "P*"}, "row 3: the rating 'x'"),
        (WIDE.replace("5,5,5", "5,99,5"), {"raters": "P*"}, "row 3: .* --missing 99"),
        (WIDE + "Owl,bird,1,1,1\n", {"raters": "P*"}, "row 5: 'owl' is in 'bird' twice"),
        ("item,category,rating,correct\nowl,bird,5,1\nowl,bird,6,f j\n", {}, "row 3: `correct`"),
        ("item,category,rating,correct\nowl,bird,5,0\n", {}, "no row is marked as correct"),
    ],
)
def test_what_is_ambiguous_gets_a_message(text, options, message):
    with pytest.raises(InputError, match=message):
        norms_from(text, **options)


def test_columns_that_only_look_suspect():
    text = "item,category,rating,n,plural,correct\nwren,bird,6,20,NA,0.9\nox,beast,5,19,oxen,1\n"
    norms = norms_from(text)
    assert norms[["rating", "plural", "correct"]].to_numpy().tolist() == [
        [6, "", "0.9"],
        [5, "oxen", "1"],
    ]


@pytest.mark.parametrize("option", [{"raters": "P*"}, {"category": "bird"}, {"missing": "99"}])
def test_built_in_norms_take_no_option_for_files(option):
    with pytest.raises(InputError, match=f"--{next(iter(option))} is for your own file"):
        make_stimuli("tsv", **option)


@pytest.mark.parametrize(
    ("values", "code"),
    [
        ([1.5, 6.2, 3, 4], 99),
        ([1, 20, 14, 7], -1),
        ([0.2, 0.9, 0.5], -1),
        ([5, 100, 62, 0], 999),
        ([-1.2, 0.3, 1.9], -9),
        ([1, 2, 3, 4, 5] * 2, 9),
        ([1, 2, 2, 5, 100], 999),
        ([6.125, 2.375], 99),
        ([520, 610, 1480], 9999),
        ([384, 90, 12, 3, 1, 1, 1], -99),
    ],
)
def test_a_code_is_refused_until_it_is_declared(values, code):
    with pytest.raises(InputError, match=f"row 2: .* add --missing {code}\\."):
        ratings_from([code, *values])
    np.testing.assert_equal(ratings_from([f"{code}.0", *values], missing=code), [np.nan, *values])
    assert ratings_from([code, *values], missing="none") == [code, *values]


def test_declaring_one_code_does_not_hide_another():
    with pytest.raises(InputError, match="--missing -9"):
        ratings_from([1, 2, 3, 99, "skip", -9], missing=["99", "SKIP"])


@pytest.mark.parametrize(
    "values",
    [
        [99, 25, 12, 5, 2, 1, 1, 1],
        [999, 240, 31, 4, 2, 1],
        [99, 98, 88, 61, 40, 12],
        [-1, -0.4, 0.3, 1.8],
        [-1, 0, 1, 1, 2],
        [999, 520, 560, 610],
        [9, 7, 5, 4, 1],
        [6.125, 2.375, 7, 4],
        [612.345, 700, 1045.5],
    ],
)
def test_ordinary_numbers_are_not_refused(values):
    assert ratings_from(values) == values


@pytest.mark.parametrize(
    "cells", [["2.070", "780"], ["2,070", "780"], ["1.200", "980,5"], ["1.200", "1.200.000"]]
)
def test_a_mark_that_may_be_for_thousands_is_refused(cells):
    with pytest.raises(InputError, match=r"row 2: .* decimals or thousands"):
        ratings_from(cells)


@given(st.lists(st.integers(1, 10**7), min_size=1, max_size=6), st.sampled_from(",.' \u202f"))
def test_thousands_marks_never_change_the_order(counts, mark):
    try:
        found = ratings_from([f"{count:,}".replace(",", mark) for count in counts], missing="none")
    except InputError:
        assert mark in ",."
    else:
        # Beside no other kind of number, 1.234 is taken to have decimals.
        assert found == counts or all(count < 10**6 and not 10 < count < 1000 for count in counts)


def test_full_width_digits():
    assert ratings_from(["６．５", "－２"]) == [6.5, -2]


def test_a_stimulus_file_takes_codes_and_a_category():
    rows = [f"{item},A {item} is a,bird,{n}\n" for n, item in enumerate(["owl", "jay", "tit"], 1)]
    Path("s.csv").write_text("item,context,target,rating\n" + "".join(rows) + "hen,A hen,bird,99")
    options = {"stimuli": "s.csv", "category": "bird", "most_typical": "low"}
    with pytest.raises(InputError, match=r"row 5: .* --missing 99"):
        make_stimuli("tsv", **options)
    made = make_stimuli("tsv", missing=[99], **options)
    np.testing.assert_equal(made["typicality"].tolist(), [-1, -2, -3, np.nan])
    with pytest.raises(InputError, match="--raters is for --norms"):
        make_stimuli("tsv", raters="P*", **options)


@pytest.mark.parametrize("raters", ["P*", "p1:p3", "P1,P2:P3"])
def test_a_column_a_rater(raters):
    norms = norms_from(WIDE + "Mean,bird,4.5,4.5,4.5\n", raters=raters)
    assert norms[["item", "rating", "n_raters"]].to_numpy().tolist() == [
        ["wren", 6.5, 2],
        ["owl", 5, 3],
        ["emu", 2, 3],
    ]


@pytest.mark.parametrize("above", ["", "My birds,,,\n,,,\n"])
@pytest.mark.parametrize("header", [",,,mean\n", ",,,\n"])
def test_columns_with_no_heading(above, header):
    text = above + header + "wren,7,6,6.5\nowl,5,-1,5\n"
    options = {"columns": {"item": "column_1"}, "category": "bird", "missing": "-1"}
    assert rows_from(text, raters="column_2:column_3", **options) == rows_from(CLEAN)[:2]


@settings(max_examples=10)
@given(st.lists(st.lists(st.integers(1, 7), min_size=3, max_size=3), min_size=3, max_size=6))
def test_raters_in_columns_and_in_rows_agree(ratings):
    wide = pd.DataFrame(ratings).add_prefix("P").reset_index(names="item").assign(category="a")
    long = wide.melt(["item", "category"], var_name="rater", value_name="rating")
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr("stimuli.norms.reliability._SPLITS", 4)
        found = load_norms(wide, raters="P*", most_typical="high")
        assert found.attrs == load_norms(long, most_typical="high").attrs
    np.testing.assert_allclose(found["rating"], np.mean(ratings, axis=1))


@pytest.mark.parametrize(("name", "encoding"), [("bird", None), ("sport", "cp1252")])
def test_leuven_as_saved(reference, name, encoding):
    norms = load_norms(
        reference / f"norms/leuven_{name}s_as_saved.csv",
        most_typical="high",
        columns={"item": "column_2"},
        raters="column_3:column_30",
        category=name,
        missing="-1",
        encoding=encoding,
    )
    means = pd.read_csv(reference / "norms/leuven2008.csv").query("category == @name")
    assert dict(zip(norms["item"], norms["rating"], strict=True)) == pytest.approx(
        dict(zip(means["item"], means["rating"], strict=True)), abs=0.001
    )
    assert norms.attrs["reliability"] == pytest.approx(0.97, abs=0.015)


def test_a_long_tail_of_real_counts(reference):
    assert len(load_norms(reference / "norms/battig1969.csv", most_typical="high")) == 5229


def test_repeats_are_averaged_within_a_rater_and_errors_left_out():
    text = (
        "item,category,rater,rt,ok\nowl,bird,a,500,TRUE\nowl,bird,a,700,TRUE\nowl,bird,b,900,1\n"
        "owl,bird,b,50,FALSE\nemu,bird,a,400,0\nemu,bird,b,null,\nowl,bird,Mean,537,1\n"
    )
    norms = norms_from(text, most_typical="low", columns={"rating": "rt", "correct": "ok"})
    np.testing.assert_equal(norms[["typicality", "n_raters"]].to_numpy(), [[-750, 2], [np.nan, 0]])


def answered(participant):
    """The trials of a list, with a time that is the item's length. An owl is always got wrong."""
    Path("n.csv").write_text(CLEAN)
    options = {"most_typical": "high", "false_sentences": True, "lists": 2}
    made = make_stimuli("tsv", norms="n.csv", **options).query(
        "list_number == @participant % 2 + 1"
    )
    times = made["item"].str.len().where(made["is_true"] == 1, 50) + participant // 2
    return made.assign(rt=times, correct=made["item"] != "owl")


TIMES = {"wren": 4.5, "owl": np.nan, "emu": 3.5, "morel": 5.5, "yeast": 5.5, "mold": 4.5}


def assert_times(source, **columns):
    norms = load_norms(source, most_typical="low", columns=columns)
    np.testing.assert_equal(dict(zip(norms["item"], norms["rating"], strict=True)), TIMES)
    assert set(norms["n_raters"]) == {0, 2}


def test_what_psychopy_saves():
    for participant in range(4):
        trials = answered(participant).astype({"correct": int})
        trials = trials.rename(columns={"rt": "key.rt", "correct": "key.corr"})
        rows = pd.concat([pd.DataFrame({"welcome.rt": [3.2]}), trials]).assign(expName="verify")
        text = rows.to_csv(index=False, lineterminator=",\n")
        Path(f"p{participant}.csv").write_text(text, encoding="utf-8-sig")
    assert_times("p*.csv", rating="key.rt", correct="key.corr")
    with pytest.warns(UserWarning, match="errors are kept.*correct=key.corr"):
        load_norms("p*.csv", most_typical="low", columns={"rating": "key.rt"})
    with pytest.raises(InputError, match=r"`rating` came from the list.*--columns rating="):
        load_norms("p*.csv", most_typical="low")
    Path("p3.csv").write_text(text.replace("fungus", "#REF!"))
    with pytest.raises(InputError, match=r"row \d of p3.csv: the category"):
        assert_times("p*.csv", rating="key.rt")


@pytest.mark.parametrize("ending", ["csv", "json"])
def test_what_jspsych_saves(ending):
    rows = []
    for participant in range(4):
        write_table(answered(participant), "trials.json")
        common = {"trial_type": "html-keyboard-response", "subject": participant}
        rows.append({"rt": 8000, "stimulus": "<p>Welcome,\nall</p>"} | common)
        for trial in json.loads(Path("trials.json").read_text()):
            rows += [trial | common | {"rt": None, "correct": None}, trial | common]
    write_table(pd.DataFrame(rows, dtype=object), f"data.{ending}")
    assert_times(f"data.{ending}", rating="rt", rater="subject")
