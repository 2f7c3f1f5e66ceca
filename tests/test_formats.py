"""Workbooks, JSON, Parquet and packed files, and their limits."""

import datetime
import gzip
import json
import re
import subprocess
import sys
import zipfile
from pathlib import Path

import openpyxl
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
import xlsxwriter
from hypothesis import given
from hypothesis import strategies as st

from probing.cli.columns import parse_columns
from stimuli import InputError, load_norms, write_table
from stimuli.tables import read_table
from stimuli.toml_files import read_toml

HEADER = ["item", "category", "rating"]
ROWS = [["wren", "bird", 6.5], ["crème", "food", 2], ["flan", "food", 4.25]]
FRAME = pd.DataFrame(ROWS, columns=HEADER)
CSV = FRAME.to_csv(index=False)


def rows_of(name, **options):
    return load_norms(name, most_typical="high", **options)[HEADER].to_numpy().tolist()


def workbook(rows=ROWS):
    book = openpyxl.Workbook()
    for row in [HEADER, *rows]:
        book.active.append(row)
    return book


def rewritten(change):
    """The usual workbook, with each of its parts changed."""
    workbook().save("whole.xlsx")
    with zipfile.ZipFile("whole.xlsx") as old, zipfile.ZipFile("n.xlsx", "w") as new:
        for name in old.namelist():
            new.writestr(name, change(name, old.read(name)))
    return "n.xlsx"


def in_sheet(old, new):
    return rewritten(lambda name, xml: re.sub(old, new, xml) if "sheet1" in name else xml)


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("n.csv.gz", gzip.compress(CSV.encode(), mtime=0)),
        ("n.json", FRAME.to_json(orient="records")),
        ("n.json", FRAME.to_json()),
        ("n.json", FRAME.to_json(orient="table")),
        ("n.json", json.dumps(FRAME.to_dict("list"))),
        (
            "n.txt",
            '"item" "category" "rating"\n"1" "wren" "bird" 6.5\n"2" "crème" "food" 2\n'
            '"7" "flan" "food" 4.25\n',
        ),
        ("n.tsv", FRAME.to_csv(sep="\t").lstrip("\t")),
        ("n.csv", CSV.replace("\n", '\nWhich?,Of what?,How?\n"{""ImportId"":""Q1""}",,\n', 1)),
        ("n.csv", CSV.replace("flan", "\ufeffitem,category,rating\nflan")),
    ],
)
def test_other_programs_files(name, content):
    Path(name).write_bytes(content if isinstance(content, bytes) else content.encode())
    assert rows_of(name) == ROWS


def test_a_cell_too_many_is_not_taken_for_a_row_name():
    Path("n.csv").write_text("id,item,category,rating\n1,wren,bird,6,5\n2,emu,bird,2,5\n")
    with pytest.raises(InputError, match="row 2: it has more cells"):
        rows_of("n.csv")


@pytest.mark.parametrize("encoding", ["latin_1", "cp850", "mac_roman", "utf_16_le", "utf-8-sig"])
def test_pythons_names_for_encodings(encoding):
    Path("n.csv").write_bytes(CSV.encode(encoding))
    assert rows_of("n.csv", encoding=encoding) == ROWS
    with pytest.raises(InputError, match="not a known encoding"):
        rows_of("n.csv", encoding="hex")


def test_an_unused_heading_twice():
    Path("n.csv").write_text("item,category,SD,sd,SD_2\nwren,bird,a,b,c\n")
    with pytest.warns(UserWarning, match="the later is called 'sd_3'"):
        table = read_table("n.csv", ["item"])
    assert table.iloc[0, 2:].to_dict() == {"SD": "a", "sd_3": "b", "SD_2": "c"}


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("rating=Mean, 1-7,item=Word", {"rating": "Mean, 1-7", "item": "Word"}),
        ("rating=M (low=1, high=7), item = W", {"rating": "M (low=1, high=7)", "item": "W"}),
        ('rating="Mean, n=20",item=W', {"rating": "Mean, n=20", "item": "W"}),
    ],
)
def test_a_comma_in_a_heading(text, expected):
    assert parse_columns(None, None, [text]) == expected


def opendocument(below=""):
    def cell(value):
        kind = "string" if isinstance(value, str) else f'float" office:value="{value}'
        return f'<table:table-cell office:value-type="{kind}"><text:p>{value}</text:p>'

    rows = "".join(
        f"<table:table-row>{'</table:table-cell>'.join([*map(cell, row), ''])}</table:table-row>"
        for row in [HEADER, *ROWS]
    )
    with zipfile.ZipFile("n.ods", "w") as archive:
        archive.writestr("mimetype", "application/vnd.oasis.opendocument.spreadsheet")
        archive.writestr("META-INF/manifest.xml", "<manifest:manifest/>")
        archive.writestr("content.xml", f'<table:table table:name="a">{rows}{below}</table:table>')
    return "n.ods"


def test_opendocument():
    far = '<table:table-row table:number-rows-repeated="1000000">{}</table:table-row>'
    cells = '<table:table-cell table:number-columns-repeated="1024"{}/>'
    assert rows_of(opendocument(far.format(cells.format("")))) == ROWS
    with pytest.raises(InputError, match="the limit is 50,000,000"):
        rows_of(opendocument(far.format(cells.format(' office:value-type="float"'))))


def test_a_strict_workbook():
    def strict(_name, xml):
        old = rb"schemas.openxmlformats.org/(spreadsheetml|officeDocument)/2006"
        return re.sub(old, rb"purl.oclc.org/ooxml/\1", xml)

    assert rows_of(rewritten(strict)) == ROWS


@pytest.mark.parametrize("state", ["hidden", "veryHidden"])
def test_a_hidden_sheet_is_never_read(state):
    book = workbook()
    pilot = book.copy_worksheet(book.active)
    pilot["C2"], pilot.sheet_state = 1, state
    book.save("n.xlsx")
    assert rows_of("n.xlsx") == ROWS
    book.active["A1"] = "Word"
    book.save("n.xlsx")
    with pytest.raises(InputError, match="Hidden sheets are not read"):
        rows_of("n.xlsx")


def test_a_merged_cell_is_in_each_of_its_rows():
    book = workbook([*ROWS, ["emu", "bird", 1]])
    book.active.merge_cells("B3:B4")
    book.save("n.xlsx")
    assert rows_of("n.xlsx")[:3] == ROWS


def test_an_escaped_line_end_is_not_part_of_the_word():
    workbook([["wren_x000D_\n", "bird_x000D_", 6.5]]).save("n.xlsx")
    assert rows_of("n.xlsx") == ROWS[:1]


def test_formulas():
    assert rows_of(in_sheet(rb"<v>2</v>", rb"<f>1+1</f><v>2</v>")) == ROWS
    with pytest.raises(InputError, match="row 3: the rating '#DIV/0!' is not a number"):
        rows_of(in_sheet(rb't="n"><v>2</v>', rb't="e"><f>1/0</f><v>#DIV/0!</v>'))
    workbook([[*ROWS[0]], ["emu", "bird", "=1+1"]]).save("openpyxl.xlsx")
    with xlsxwriter.Workbook("xlsxwriter.xlsx") as book:  # which stores a 0
        sheet = book.add_worksheet()
        for place, row in enumerate([HEADER, ROWS[0], ["emu", "bird", "=1+1"]]):
            sheet.write_row(place, 0, row)
    for name in ("openpyxl.xlsx", "xlsxwriter.xlsx"):
        with pytest.raises(InputError, match="row 3: the rating is a formula with no stored"):
            rows_of(name)
        assert len(read_table(name, ["item"])) == 2


def test_damaged_and_deep_files():
    Path("cut.csv.gz").write_bytes(gzip.compress(CSV.encode())[:-12])
    Path("n.xls").write_text(CSV, encoding="utf-8")
    Path("n.json").write_text("[" * 200_000)
    Path("n.jsonl").write_text('{"item": "\\ud83d", "category": "bird"}')
    for name in ("cut.csv.gz", "n.xls", "n.json", "n.jsonl", in_sheet(rb"(?s)<row r=.3.*", b"<r")):
        with pytest.raises(InputError, match=r"damaged|too deeply|cannot be read"):
            rows_of(name)
    Path("n.toml").write_text("a = " + "[" * 5000 + "]" * 5000)
    with pytest.raises(InputError, match="too deeply"):
        read_toml(Path("n.toml"))


@pytest.mark.parametrize("nested", [False, True])
def test_a_small_parquet_file_that_unpacks_to_gigabytes(nested):
    items = pa.DictionaryArray.from_arrays([0] * 4000, ["a" * 10**6])
    items = pa.ListArray.from_arrays([0, 4000], items) if nested else items
    pq.write_table(pa.table({"item": items}), "n.parquet", store_schema=False, compression="zstd")
    with pytest.raises(InputError, match=r"4,000 MB.*the limit is 500 MB"):
        rows_of("n.parquet")


def test_parquet_columns_of_any_type_pass():
    odd = {
        "decimal": pa.array([1, 2, 2], pa.decimal128(9, 2)),
        "factor": pa.array(["a", None, "a"]).dictionary_encode(),
        "nothing": pa.array([None] * 3, pa.string()),
        "map": pa.array([[("k", "v")]] * 3, pa.map_(pa.string(), pa.string())),
        "struct": [{"tags": ["a"]}] * 3,
    }
    pq.write_table(pa.table(FRAME.to_dict("list") | odd), "n.parquet")
    assert rows_of("n.parquet") == ROWS


def test_other_small_files_that_stand_for_large_ones():
    book = workbook()
    book.active["XFD1000000"] = "stray"
    book.save("n.xlsx")
    Path("n.json").write_text(json.dumps([{str(key): 1} for key in range(8000)]))
    Path("n.csv.gz").write_bytes(gzip.compress(b"a" * 10**7) * 51)
    for name in ("n.xlsx", "n.json", "n.csv.gz"):
        with pytest.raises(InputError, match="the limit is 50"):
            rows_of(name)


@pytest.mark.parametrize("ending", ["csv", "xlsx", "json", "parquet"])
def test_missing_dates_and_odd_values_are_written(ending):
    day = datetime.datetime(2020, 3, 1)
    table = pd.DataFrame({"item": ["a", "b"], "day": [day, None], "odd": [day, 3]})
    write_table(table, f"out.{ending}")
    first, second = read_table(f"out.{ending}", ["item"])["day"]
    assert pd.Timestamp(first) == day
    assert not second


def test_a_full_disk_is_one_message_and_leaves_the_old_file():
    Path("out.xlsx").write_text("old")
    script = (
        "import resource; resource.setrlimit(resource.RLIMIT_FSIZE, (2000, 2000))\n"
        "from probing.cli import main; main('stimuli --task tsv --out out.xlsx'.split())"
    )
    ended = subprocess.run([sys.executable, "-B", "-c", script], capture_output=True, text=True)
    assert ended.stderr == "Error: File too large\n"
    assert [path.read_text() for path in Path().iterdir()] == ["old"]


@pytest.mark.parametrize("cell", ["+A1", "-A1", "@name", "-2+3", " +B$2", "+a"])
def test_a_reference_is_escaped(cell):
    write_table(pd.DataFrame({"a": [cell, "-3.5", "+1", "-"]}), "out.csv")
    assert Path("out.csv").read_text().splitlines()[1:] == ["'" + cell, "-3.5", "+1", "-"]


@given(
    st.lists(st.sampled_from([*"+-@='A1.e", "_x000D_", "_x005F_"]), min_size=1, max_size=5),
    st.sampled_from(["csv", "xlsx", "json"]),
)
def test_signs_and_escapes_come_back(pieces, ending):
    write_table(pd.DataFrame({"item": ["".join(pieces)]}), f"out.{ending}")
    assert read_table(f"out.{ending}", ["item"])["item"].item() == "".join(pieces)
