import json
import os
import subprocess
import sys
from pathlib import Path

import pandas as pd
import pytest

from probing import load_run, load_scorer, progress, run
from probing.runs import folder as runs
from stimuli import Cloze, InputError

pytestmark = pytest.mark.filterwarnings("default")
STORED = Path(__file__).with_name("stored")


def test_help_imports_neither_torch_nor_pandas():
    words = [sys.executable, "-X", "importtime", "-m", "probing", "run", "--help"]
    shown = subprocess.run(words, capture_output=True, text=True, check=True)
    imported = {line.rpartition("|")[2].strip() for line in shown.stderr.splitlines()}
    assert "click" in imported
    assert not imported & {"torch", "pandas", "numpy"}
    assert "--most-typical" in shown.stdout


def test_a_run_prints_its_figures_and_leaves_a_folder(probe, tiny_masked):
    printed = probe("run", "--model", tiny_masked, "--task", "tsv").stdout
    (folder,) = Path("results").iterdir()
    assert {file.name for file in folder.iterdir()} == {"scores.csv", "items.csv", "summary.json"}
    summary = json.loads((folder / "summary.json").read_text())
    items = pd.read_csv(folder / "items.csv")
    assert list(items)[:5] == ["item", "category", "rating", "typicality", "score"]
    assert summary["rho"] == pytest.approx(items["score"].corr(-items["rating"], method="spearman"))
    assert (summary["format"], summary["n_items"], len(summary["by_category"])) == (1, 565, 10)
    assert f"{summary['rho']:.3f}" in printed
    assert summary["signature"] in printed
    assert "pll:target-l2r" in summary["signature"]


def test_other_settings_get_another_folder_and_signature(probe, tiny_masked):
    words = ["run", "--model", tiny_masked, "--task", "tsv", "--json", "--categories", "bird"]
    changes = [
        [],
        ["--pll", "original"],
        ["--seed", 1],
        ["--dtype", "bfloat16"],
        ["--categories", "toy"],
    ]
    summaries = [json.loads(probe(*words, *change).stdout) for change in changes]
    assert len({summary["signature"] for summary in summaries}) == len(changes)
    assert len(list(Path("results").iterdir())) == len(changes)
    notes = Path(summaries[0]["folder"], "notes.txt")
    notes.touch()
    assert json.loads(probe(*words, "--no-cache").stdout) == summaries[0]
    assert notes.exists()


def test_a_folder_reads_back_whole_and_a_damaged_one_is_made_again(tiny_causal):
    options = {"categories": "sport", "quick": True, "out": "results"}
    first = run(tiny_causal, "cbi", **options)
    stored = load_run(first.summary["folder"])
    assert stored.summary == first.summary
    for name in ("scores", "items", "cells"):
        pd.testing.assert_frame_equal(stored.tables[name], first.tables[name])
    items = Path(first.summary["folder"], "items.csv")
    items.write_text("\n".join(items.read_text().splitlines()[:-1]))
    assert run(tiny_causal, "cbi", **options).items.equals(first.items)


def test_a_folder_appears_whole_or_not_at_all(tiny_causal, monkeypatch):
    write = runs.write_table
    monkeypatch.setattr(
        runs,
        "write_table",
        lambda table, path: write(table, path) if "scores" in path.name else 1 / 0,
    )
    with pytest.raises(ZeroDivisionError):
        run(tiny_causal, "tsv", out="results")
    assert not list(Path("results").iterdir())


def test_a_stored_run_of_format_1_opens():
    stored = load_run(STORED / "run-format-1")
    assert stored.items["item"].tolist()[:2] == ["robin", "sparrow"]
    assert stored.scores.groupby("item")["adjusted_score"].mean()["robin"] == pytest.approx(
        stored.items["score"][0]
    )
    assert len(stored.tables["cells"]) == stored.summary["n_cells"]


def test_a_later_format_is_refused():
    Path("summary.json").write_text('{"format": 99}')
    with pytest.raises(InputError, match="later release"):
        load_run(".")


def test_an_arguments_scores_are_the_same_in_every_subset(tiny_masked):
    whole = run(tiny_masked, "cbi", categories="sport,fruit", quick=True, cache=False).scores
    part = run(tiny_masked, "cbi", categories="sport", quick=True, cache=False).scores
    pd.testing.assert_frame_equal(
        whole.query("category == 'sport'").reset_index(drop=True), part, atol=1e-4
    )


def test_nonce_words_that_are_whole_or_unspellable_are_reported(probe, tiny_masked):
    Path("own.toml").write_text(
        'cbi.frames = [{predicate = "can {word}", words = ["gyre", "fly", "🐦"]}]'
    )
    shown = probe(
        "run",
        "--model",
        tiny_masked,
        "--task",
        "cbi",
        "--templates",
        "own.toml",
        "--categories",
        "bird",
        "--json",
    )
    summary = json.loads(shown.stdout)
    assert (summary["nonce_whole"], summary["nonce_unknown"]) == (["fly"], ["🐦"])
    assert "whole tokens" in shown.stderr
    assert summary["n_items_with_unknown"] == 54


def test_own_norms_keep_their_order_and_columns(probe, tiny_causal):
    Path("own.csv").write_text(
        "item,category,Score,self\nwren,bird,a,03\nsaw,tool,b,02\nNA,bird,c,01\n"
    )
    shown = probe("run", "--model", tiny_causal, "--task", "tsv", "--norms", "own.csv").stdout
    assert "rho is undefined: the items have no ratings" in shown
    for table in load_run(next(Path("results").iterdir())).tables.values():
        kept = table[["item", "input_Score", "self"]].to_numpy().tolist()
        assert kept == [["wren", "a", "03"], ["saw", "b", "02"], ["NA", "c", "01"]]


def test_raters_give_a_ceiling(tiny_causal):
    rows = [
        (item, "bird", rater, len(item) + (rater * len(item)) % 4)
        for item in ("emu", "wren", "robin", "magpie")
        for rater in range(6)
    ]
    norms = pd.DataFrame(rows, columns=["item", "category", "rater", "rating"])
    summary = run(tiny_causal, "tsv", norms=norms, most_typical="high").summary
    assert 0.5 < summary["reliability"] == pytest.approx(summary["rho_ceiling"] ** 2)


@pytest.mark.parametrize("ending", ["csv", "tsv", "xlsx", "jsonl", "parquet"])
@pytest.mark.parametrize("task", ["tsv", "cbi"])
def test_exported_stimuli_give_the_same_scores(probe, tiny_causal, task, ending):
    subset = ["--task", task, "--categories", "fruit", "--quick"]
    probe("stimuli", *subset, "--out", f"out.{ending}")
    direct, passed_back = (
        load_run(
            json.loads(probe("run", "--model", tiny_causal, "--json", *words).stdout)["folder"]
        )
        for words in (subset, ["--task", task, "--stimuli", f"out.{ending}", "--out", "again"])
    )
    assert passed_back.scores.equals(direct.scores)
    assert passed_back.summary["signature"] == direct.summary["signature"]


def test_score(probe, tiny_masked):
    Path("in.csv").write_text(
        "id,Prefix,target,suffix\n01,A robin is a,bird, .\n02,,Birds can dax,\n"
    )
    words = ["score", "--model", tiny_masked, "in.csv", "--columns", "context=prefix"]
    probe(*words, "--out", "out.csv")
    clozes = [Cloze("A robin is a", "bird", "."), Cloze("", "Birds can dax")]
    expected = load_scorer(tiny_masked, cache=False).score(clozes, "word-l2r")["logprob"].tolist()
    scored = pd.read_csv("out.csv", dtype={"id": str})
    assert scored["logprob"].tolist() == pytest.approx(expected, abs=1e-5)
    assert scored["id"].tolist() == ["01", "02"]
    probe(*words, "--per", "word", "--out", "words.csv")
    assert pd.read_csv("words.csv")[["id", "word"]].to_numpy().tolist() == [
        [1, "bird"],
        [2, "Birds"],
        [2, "can"],
        [2, "dax"],
    ]
    assert "is the input" in probe(*words, "--out", "in.csv", fails=True).stderr


@pytest.mark.parametrize(
    ("words", "message"),
    [
        (["--model", "./nowhere"], "no such file or folder"),
        (["--model", "not a name"], "cannot get the model 'not a name'"),
        (["--categories", "bird,fish"], "no category 'fish'. It has bird, clothing"),
        (["--device", "cuda:99"], "no device 'cuda:99'"),
        (["--stimuli", "empty.csv"], "empty.csv, row 3: the target is empty"),
        (["--stimuli", "long.csv"], "long.csv, row 3: there are 302 tokens"),
        (["--norms", "absent.csv"], "absent.csv: there is no such file"),
        (["--out", "long.csv"], "long.csv: File exists"),
    ],
)
def test_bad_input_gets_one_message(probe, tiny_causal, words, message):
    start = "item,category,context,target\nrobin,bird,A robin is a,bird\nemu,bird,"
    Path("empty.csv").write_text(start + "An emu is a,")
    Path("long.csv").write_text(start + "very " * 300 + ",long")
    model = [] if "--model" in words else ["--model", tiny_causal]
    shown = probe("run", *model, "--task", "tsv", *words, fails=True)
    assert message in shown.stderr
    assert len(shown.output.splitlines()) == 1


def test_offline_a_downloaded_model_is_found_and_another_gets_a_message():
    load_scorer("distilgpt2")
    script = (
        "import probing; probing.load_scorer('distilgpt2'); from probing.cli import main; main()"
    )
    words = [sys.executable, "-c", script, "run", "--model", "nobody/nothing", "--task", "tsv"]
    shown = subprocess.run(
        words, env=os.environ | {"HF_HUB_OFFLINE": "1"}, capture_output=True, text=True
    )
    assert shown.stderr.startswith(
        "Error: cannot get the model 'nobody/nothing': it has not been downloaded"
    )


def test_a_row_in_a_log_is_on_one_line(probe):
    name = "ratings-of-the-second-wave-of-our-study-without-the-pilot.csv"
    Path(name).write_text("item,category,rating\nrobin,bird,3\nowl,bird,2\nemu,bird,1\n")
    norms = ["--norms", name, "--most-typical", "high"]
    shown = probe("sweep", "--model", "frequency", "--task", "tsv", *norms).stdout
    assert ["frequency", "tsv", name] in [line.split()[:3] for line in shown.splitlines()]


def test_a_long_run_says_so_early(monkeypatch, capsys):
    monkeypatch.setattr(progress.time, "monotonic", iter([0, 5, 11, 12]).__next__)
    watched = progress.Progress("Scoring", 300, "Try --quick.")
    for _ in range(3):
        watched.advance(1)
    monkeypatch.undo()
    assert capsys.readouterr().err == "Scoring: 1% done, about 27 minutes left. Try --quick.\n"


def test_finished_work_gets_no_estimate(monkeypatch, capsys):
    monkeypatch.setattr(progress.time, "monotonic", iter([0, 30]).__next__)
    progress.Progress("Scoring", 30).advance(30)
    monkeypatch.undo()
    assert not capsys.readouterr().err


def test_german_norms_with_german_templates(probe, reference):
    shown = probe(
        "run", "--model", "bert-base-multilingual-cased", "--task", "tsv", "--json",
        "--norms", reference / "norms/schroeder2012.tsv", "--most-typical", "low",
        "--columns", "item=GERMAN,category=SEMANTIC_CATEGORY,rating=TYPICALITY_MEAN",
        "--templates", Path(__file__).parents[1] / "docs/examples/german.toml",
        "--categories", "fruit",
    )  # fmt: skip
    result = load_run(json.loads(shown.stdout)["folder"])
    assert result.summary["language"] == "de"
    assert set(result.scores["target"]) == {"Obst"}
    assert result.items.set_index("item")["frequency"]["Apfel"] > 3.5
