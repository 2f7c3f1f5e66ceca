"""A table that goes through in pieces comes out as it does whole."""

import datetime
import tracemalloc
from pathlib import Path

import pandas as pd
import pytest

from probing import Classifier
from stimuli import InputError, write_table
from stimuli.tables import read_table, reading
from stimuli.tables.writing import write_pieces
from tests.books import books

STORED = Path(__file__).with_name("stored") / "classifier-format-1"
# What decides the encoding, the quoting, a column's type or whether it is kept comes last.
LATE = pd.DataFrame(
    {
        "text": ["plain"] * 29 + ["möwe\nof two lines"],
        "number": pd.Series([*range(29), 0.5], dtype=object),
        "mixed": [None] * 10 + [7] * 19 + ["seven"],
        "day": [None] * 29 + [datetime.datetime(2020, 3, 1)],
    }
)


@pytest.fixture
def _small_pieces(monkeypatch):
    monkeypatch.setattr(reading, "_PIECE_CHARACTERS", 1000)


@pytest.mark.usefixtures("_small_pieces")
@pytest.mark.parametrize("ending", ["csv", "tsv", "xlsx", "json", "jsonl", "parquet"])
def test_each_format_reads_and_writes_in_pieces(ending):
    write_table(LATE, f"whole.{ending}")
    with reading.read_pieces(LATE, ["text"]) as pieces:
        assert len(list(pieces)) > 3
        write_pieces(pieces, f"pieces.{ending}")
    whole = read_table(f"whole.{ending}", ["text"])
    with reading.read_pieces(f"pieces.{ending}", ["text"]) as pieces:
        found = pd.concat(pieces)
    columns = whole.columns.drop("day")  # which text formats spell by the column's type
    pd.testing.assert_frame_equal(found[columns], whole[columns])
    assert str(found["day"].iloc[-1]).startswith("2020-03-01")
    assert Path(f"pieces.{ending}").read_bytes()[:3] == Path(f"whole.{ending}").read_bytes()[:3]


@pytest.mark.usefixtures("_small_pieces")
def test_a_column_with_no_heading_is_kept_if_any_piece_uses_it():
    Path("in.csv").write_text("text,,\n" + "a,,\n" * 30 + "b,note,\n")
    with reading.read_pieces("in.csv", ["text"]) as pieces:
        assert {tuple(piece.columns) for piece in pieces} == {("text", "column_2")}


@pytest.mark.usefixtures("_small_pieces")
def test_the_command_scores_in_pieces_and_checks_every_row_first(probe, monkeypatch):
    table = books(40, seed=5)[["text", "label"]]
    table.to_csv("in.csv", index=False)
    probe("classifier", "score", STORED, "in.csv", "--out", "out.csv")
    expected = table.join(Classifier(STORED).score(table["text"]))
    pd.testing.assert_frame_equal(pd.read_csv("out.csv"), expected, atol=1e-5)
    monkeypatch.setattr(Classifier, "scored", None)
    for last, out, message in (
        (" ", "out.csv", "row 41: the text is empty"),
        ("long " * 7000, "out.xlsx", "too long for Excel"),
    ):
        table.assign(text=[*table["text"][:-1], last]).to_csv("in.csv", index=False)
        said = probe("classifier", "score", STORED, "in.csv", "--out", out, fails=True).stderr
        assert message in said


@pytest.mark.parametrize("ending", ["csv", "tsv", "jsonl", "parquet"])
def test_memory_does_not_grow_with_the_table(ending, monkeypatch):
    monkeypatch.setattr(reading, "_PIECE_CHARACTERS", 200_000)
    monkeypatch.setattr("stimuli.tables.parquet._BATCH_ROWS", 100)

    def peak(n_rows):
        write_table(pd.DataFrame({"text": ["word " * 400] * n_rows}), f"in.{ending}")
        tracemalloc.start()
        with reading.read_pieces(f"in.{ending}", ["text"]) as pieces:
            write_pieces(pieces, f"out.{ending}")
        found = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        return found

    assert peak(1500) * 1.5 > peak(6000)


def test_a_cell_too_long_for_excel_is_refused():
    with pytest.raises(InputError, match="too long for Excel"):
        write_table(pd.DataFrame({"text": ["a" * 40_000]}), "out.xlsx")


def test_a_long_whole_number_beside_a_blank_keeps_its_digits():
    table = pd.DataFrame({"text": ["a", "b"], "id": pd.Series([2**60 + 1, None], dtype=object)})
    write_table(table, "out.csv")
    assert Path("out.csv").read_text().split() == ["text,id", f"a,{2**60 + 1}", "b,"]
