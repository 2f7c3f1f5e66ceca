"""Files as people save them."""

import csv
import datetime
import io
from pathlib import Path

import numpy as np
import openpyxl
import pandas as pd
import pytest
from hypothesis import assume, given
from hypothesis import strategies as st

from stimuli import InputError, load_norms, make_stimuli, write_table
from stimuli.tables import grid, read_table

CLEAN = (
    "item,category,rating\nrobin,bird,1.5\nNA,bird,2.25\n007,tool,3\nmöwe,bird,\nnull,tool,4.125\n"
)
SAVED_AS = {
    "byte-order mark": CLEAN.encode("utf-8-sig"),
    "Windows line ends": CLEAN.replace("\n", "\r\n").encode(),
    "old Mac line ends": CLEAN.replace("\n", "\r").encode(),
    "semicolons and decimal commas": CLEAN.replace(",", ";").replace(".", ",").encode(),
    "a line that names the delimiter": ("sep=;\n" + CLEAN.replace(",", ";")).encode(),
    "headers in another case": CLEAN.replace("item,category", "ITEM,Category").encode(),
    "cells in another case": CLEAN.replace("NA,bird", "NA,Bird").encode(),
    "a stray full stop": CLEAN.replace("robin,bird", "robin,bird.").encode(),
    "stray spaces": CLEAN.replace(",", " ,\xa0").encode(),
    "empty rows": ("\n" + CLEAN.replace("\n", "\n,,\n\n")).encode(),
    "empty columns": CLEAN.replace("\n", ",,\n").encode(),
    "a title": ('My "bird" norms; 2020, spring\n\n' + CLEAN).encode(),
    "a Markdown fence": f"```csv\n{CLEAN}```\n".encode(),
    "Unicode text": CLEAN.replace(",", "\t").replace("\n", "\r\n").encode("utf-16"),
    "decomposed accents": CLEAN.replace("ö", "o\u0308").encode(),
    "a missing rating spelled out": CLEAN.replace("bird,\n", "bird,N/A\n").encode(),
    "a repeated header": CLEAN.replace("007", "item,category,rating\n007").encode(),
}


def norms_from(content, name="norms.csv", **options):
    Path(name).write_bytes(content if isinstance(content, bytes) else content.encode())
    return load_norms(name, **{"most_typical": "low"} | options).reset_index(drop=True)


def test_the_clean_file():
    norms = norms_from(CLEAN)
    assert norms["item"].tolist() == ["robin", "NA", "007", "möwe", "null"]
    np.testing.assert_array_equal(norms["typicality"], [-1.5, -2.25, -3, np.nan, -4.125])
    assert norms_from(CLEAN, most_typical="high")["typicality"][0] == 1.5


@pytest.mark.parametrize("form", SAVED_AS)
def test_a_saved_form_reads_as_the_clean_file(form):
    pd.testing.assert_frame_equal(norms_from(SAVED_AS[form]), norms_from(CLEAN))


def test_no_break_spaces_and_very_long_cells():
    Path("in.csv").write_text(f"context,target\nA\xa0robin,{'a' * 200_000}", encoding="utf-8")
    assert read_table("in.csv", ["context", "target"]).to_numpy().tolist() == [
        ["A robin", "a" * 200_000]
    ]


def test_a_named_encoding():
    found = norms_from(CLEAN.encode("cp1252"), encoding="cp1252")
    pd.testing.assert_frame_equal(found, norms_from(CLEAN))


@pytest.mark.parametrize(
    ("content", "options", "message"),
    [
        (CLEAN.replace("2.25", "high"), {}, "norms.csv, row 3: the rating 'high' is not a number"),
        (CLEAN.replace("2.25", "inf"), {}, "row 3: the rating 'inf' is not a number"),
        (CLEAN.replace("2.25", '"2,250"'), {}, "row 3: the comma .* decimals or thousands"),
        (CLEAN.replace("2.25", "2,25"), {}, "row 3: it has more cells than the header"),
        (CLEAN.replace("NA,", '"NA,'), {}, "row 3: a quotation mark"),
        (CLEAN + "Robin,bird,2\n", {}, "norms.csv, row 7: 'robin' is in 'bird' twice"),
        (CLEAN + "wren,,2\n", {}, "row 7: the category is empty"),
        (CLEAN.replace("category", "kind"), {}, "row 1: no column is headed 'category'.*'kind'"),
        (CLEAN.replace("rating", "mean"), {}, "no column is headed 'rating'"),
        (CLEAN.replace("rating", "Item"), {}, "row 1: two columns are headed 'item'"),
        (CLEAN.encode("cp1252"), {}, "norms.csv, row 5: the text is not utf-8.*--encoding"),
        (CLEAN, {"encoding": "klingon"}, "not a known encoding"),
        (CLEAN, {"most_typical": None}, "--most-typical high or --most-typical low"),
        (CLEAN.replace("rating", "typicality"), {"most_typical": None}, "--most-typical high or"),
        (CLEAN, {"columns": {"rating": "Mean"}}, "no column is headed 'Mean'"),
        (CLEAN, {"columns": {"ratings": "x"}}, "--columns cannot set 'ratings'"),
        ("", {}, "empty"),
        ("item,category\n", {}, "no rows"),
        (CLEAN, {"name": "norms.xlsx"}, "not an Excel workbook"),
        (CLEAN, {"name": "norms.parquet"}, "not a Parquet file"),
        (CLEAN, {"name": "norms.jsonl"}, "row 1: this is not JSON"),
        (CLEAN, {"name": "norms.sav"}, "save it as one of"),
    ],
)
def test_what_is_wrong_gets_a_message(content, options, message):
    with pytest.raises(InputError, match=message):
        norms_from(content, **options)


def test_a_file_past_the_limit_is_refused_unread():
    with Path("huge.csv").open("wb") as file:
        file.truncate(grid.MAX_BYTES + 1)
    with pytest.raises(InputError, match="the limit is 500 MB"):
        load_norms("huge.csv")


def test_a_workbook_with_notes_a_title_and_typed_cells():
    book = openpyxl.Workbook()
    book.active.append(["Read me"])
    sheet = book.create_sheet("data")
    for row in (
        ["Norms"],
        [],
        ["Item", "Category", "Rating"],
        [747, "vehicle", 2],
        ["bus", "vehicle", "1,5"],
    ):
        sheet.append(row)
    book.save("norms.xlsx")
    norms = load_norms("norms.xlsx", most_typical="high")
    assert norms[["item", "rating"]].to_dict("index") == {
        4: {"item": "747", "rating": 2},
        5: {"item": "bus", "rating": 1.5},
    }
    sheet.append([datetime.date(2020, 3, 1), "month", 1])
    book.save("norms.xlsx")
    with pytest.raises(InputError, match="row 6: the item holds a date"):
        load_norms("norms.xlsx", most_typical="high")
    book.copy_worksheet(sheet)
    book.save("norms.xlsx")
    with pytest.raises(InputError, match="could each be the table"):
        load_norms("norms.xlsx", most_typical="high")


def test_other_headings_and_columns_are_kept():
    text = "item,Word,Class,M,context\n9,wren,bird,1,garden\n8,emu,bird,2,zoo\n"
    columns = {"item": "word", "category": "class", "rating": "M"}
    table = make_stimuli("tsv", norms=norms_from(text, columns=columns))
    assert table[["item", "input_item", "input_context"]].to_numpy().tolist() == [
        ["wren", "9", "garden"],
        ["emu", "8", "zoo"],
    ]


def test_a_row_for_each_rater():
    rng = np.random.default_rng(0)
    truth = rng.normal(size=(400, 1))
    ratings = truth + rng.normal(scale=2, size=(400, 12))  # reliability 1 / (1 + 4 / 12)
    long = pd.DataFrame(ratings).melt(var_name="who", value_name="rating", ignore_index=False)
    long = long.reset_index(names="item").assign(category="thing")
    norms = load_norms(long, most_typical="high", columns={"rater": "who"})
    np.testing.assert_allclose(norms["rating"], ratings.mean(axis=1))
    assert norms.attrs["reliability"] == pytest.approx(0.75, abs=0.04)


def test_text_in_a_spreadsheet_stays_text():
    cells = ["=1+1", "+cmd|x!A0", "@SUM(A1)", "{=A1}", "-ing", "https://example.org", "007"]
    table = pd.DataFrame({"=name": cells, "number": -1.5})
    write_table(table, "out.xlsx")
    column = openpyxl.load_workbook("out.xlsx").active["A"]
    assert [(cell.value, cell.data_type) for cell in column] == [
        (text, "s") for text in ["=name", *cells]
    ]
    write_table(table, "out.csv")
    assert Path("out.csv").read_text().split()[:6] == [
        "'=name,number",
        "'=1+1,-1.5",
        "'+cmd|x!A0,-1.5",
        "'@SUM(A1),-1.5",
        "{=A1},-1.5",
        "-ing,-1.5",
    ]


TEXT = st.text("ab ,;\t\"'=-(\nö鸟0.", min_size=1, max_size=8).map(str.strip).filter(bool)
ROWS = st.lists(st.tuples(TEXT, TEXT), min_size=1, max_size=6)


@given(ROWS, st.sampled_from(["csv", "tsv", "xlsx", "jsonl", "parquet"]))
def test_what_is_written_is_read(rows, ending):
    write_table(pd.DataFrame(rows, columns=["context", "target"]), f"out.{ending}")
    assert list(read_table(f"out.{ending}", ["context", "target"]).itertuples(index=False)) == rows


@given(
    ROWS.filter(lambda rows: not any(cell.startswith("'") for row in rows for cell in row)),
    st.sampled_from(",;\t"),
    st.sampled_from(["\n", "\r\n"]),
    st.sampled_from(["utf-8", "utf-8-sig", "utf-16"]),
    st.sampled_from([csv.QUOTE_MINIMAL, csv.QUOTE_ALL]),
)
def test_any_dialect_is_read(rows, delimiter, line_end, encoding, quoting):
    # Under a bare header, such a cell cannot be told from rows with stray quotation marks.
    assume(
        delimiter != "\t" or not any("\n" in "".join(row) and "\t" in "".join(row) for row in rows)
    )
    text = io.StringIO()
    writer = csv.writer(text, delimiter=delimiter, lineterminator=line_end, quoting=quoting)
    writer.writerows([["A title"], [], ["Context", " target"], *rows])
    Path("in.csv").write_bytes(text.getvalue().encode(encoding))
    assert list(read_table("in.csv", ["context", "target"]).itertuples(index=False)) == rows


@pytest.mark.parametrize("title", ["", "My clozes\n\n"])
@pytest.mark.parametrize(
    "rows",
    [
        [("He cried", '"Stop'), ("They ran", "home"), ("Keep", 'still"'), ("It", "boils")],
        [('"Well', "then"), ("They ran", 'home"')],
        [('"Stop," he', "cried"), ("She said", '"no"')],
        [("He cried", '"Stop'), ("They ran", "home")],
    ],
)
def test_quotation_marks_in_an_unquoted_tsv_are_text(rows, title):
    Path("in.tsv").write_text(title + "\n".join(map("\t".join, [("context", "target"), *rows])))
    assert list(read_table("in.tsv", ["context", "target"]).itertuples(index=False)) == rows


def test_bare_quotation_marks_among_ragged_rows_are_refused():
    Path("in.tsv").write_text('context\ttarget\tnote\nA\t"b\nC\td"\nE\tf\tg\n')
    with pytest.raises(InputError, match="row 2: a quotation mark is out of place"):
        read_table("in.tsv", ["context", "target"])
