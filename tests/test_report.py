import re
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from playwright.sync_api import sync_playwright

from probing import run, write_report
from probing.analysis.across_runs import (
    between_tasks,
    halves,
    size_trend,
    worst_misses,
)
from probing.report.cells import as_latex, p_value
from probing.report.drawing import STYLE
from probing.report.entries import find_entries
from probing.report.groups import grouped
from probing.report.published import published_rho
from stimuli import load_norms
from tests.tiny import save_tiny

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")
TSV = {"task": "tsv", "norms": "rosch1975"}
HOSTILE = '<img src=x onerror="alert(1)"> $\\frac{$ {{7*7}}'


@pytest.fixture(scope="module")
def folder(tmp_path_factory, tiny_causal, tiny_masked):
    out = tmp_path_factory.mktemp("results")
    norms = load_norms().query("category in ['bird', 'fruit']").drop(columns="typicality")
    norms = norms.replace({"fruit": HOSTILE})
    larger = save_tiny("gpt2", tmp_path_factory.mktemp("models") / "<b>larger", num_hidden_layers=3)
    options = {"norms": norms, "most_typical": "low", "quick": True, "cache": False, "out": out}
    for model in (tiny_causal, tiny_masked, larger, "frequency"):
        for task in ("tsv", "cbi"):
            run(model, task, **options)
    run(tiny_causal, "tsv", dtype="bfloat16", **options)
    script = (
        "import sys, probing; probing.write_report(sys.argv[1]); assert 'torch' not in sys.modules"
    )
    subprocess.run([sys.executable, "-c", script, out], check=True)
    return out


def test_the_files(folder):
    results = pd.read_csv(folder / "results.csv")
    assert len(results) == 9
    assert results["published_rho"].isna().all()
    for name in ("rho", "scaling", "categories", "halves", "confounds", "differences", "items-1"):
        assert next(folder.glob(f"figures/cbi_*_{name}.png")).read_bytes().startswith(b"\x89PNG")
        assert next(folder.glob(f"figures/cbi_*_{name}.pdf")).read_bytes().startswith(b"%PDF")
    tests = pd.read_csv(folder / "comparisons.csv").query("task == 'cbi' and other_task == 'cbi'")
    figures = results.query("task == 'cbi'").set_index("model").rename(lambda name: Path(name).name)
    assert set(tests["statistic"]) == {"rho_within", "rho"}
    for test in tests.itertuples():
        rho = figures[test.statistic]
        assert test.difference == pytest.approx(rho[test.model] - rho[test.other], abs=1e-5)
    assert results.eval("ci_within_low < rho_within < ci_within_high").all()


def test_one_task_is_tested_against_another(folder):
    results = pd.read_csv(folder / "results.csv").query("family == 'BERT'").set_index("task")
    tests = pd.read_csv(folder / "comparisons.csv").query("model == other == 'tiny-bert'")
    assert tests[["task", "other_task", "statistic"]].to_numpy().tolist() == [
        ["tsv", "cbi", "rho_within"]
    ]
    expected = results["rho_within"]["tsv"] - results["rho_within"]["cbi"]
    assert tests["difference"].item() == pytest.approx(expected, abs=1e-5)


def test_text_in_latex_stays_text():
    table = pd.DataFrame({"ρ_a": ["[x] 5% & \\input{y}"], "p": [p_value(0.0004)], "r": [-0.5]})
    assert as_latex(table).splitlines()[2::2][:2] == [
        r"$\rho$\_a & p & r \\",
        r"{}[x] 5\% \& \textbackslash input\{y\} & $<$~0.001 & $-$0.500 \\",
    ]


def test_a_run_from_the_first_release_gets_todays_statistics():
    shutil.copytree(Path(__file__).with_name("stored") / "run-format-1", "results/old")
    assert "Robins can dax. [All birds can dax.]" in write_report().read_text()
    [row] = pd.read_csv("results/results.csv").itertuples()
    assert row.rho_within == pytest.approx(-0.261905)
    assert np.isnan(row.ci_within_low)  # its eight items are too few


def test_runs_with_other_settings_are_not_pooled(folder):
    found = {
        (group.conditions["task"], group.conditions["dtype"]): set(group.entries)
        for group in grouped(find_entries(folder))
    }
    everyone = {"tiny-gpt2", "tiny-bert", "<b>larger", "frequency"}
    assert found == {
        ("tsv", "float32"): everyone,
        ("tsv", "bfloat16"): {"tiny-gpt2", "frequency"},
        ("cbi", "float32"): everyone,
    }


def test_the_page_in_a_browser(folder):
    chromium = shutil.which("chromium") or shutil.which("chromium-browser")
    if not chromium:
        pytest.skip("there is no chromium on PATH")
    address, requests, complaints = (folder / "report.html").as_uri(), [], []
    with sync_playwright() as playwright:
        page = playwright.chromium.launch(executable_path=chromium).new_page()
        page.on("request", lambda request: requests.append(request.url))
        for event in ("console", "pageerror", "dialog"):
            page.on(event, lambda complaint: complaints.append(complaint))
        page.goto(address)
        assert page.locator("[id^=cbi_] table.results tbody tr").count() == 4
        assert page.locator("[id^=agreement] img").count() == 1
        widths = page.evaluate("[...document.images].map(image => image.naturalWidth)")
        assert len(widths) == len(list(folder.glob("figures/*.png")))
        assert min(widths) > 400
        assert "different settings" in page.inner_text(".caution")
        assert "<b>larger" in page.inner_text("[id^=cbi_] table.results")
        assert "A robin is a [bird]." in page.inner_text("blockquote >> nth=0")
        assert HOSTILE in page.text_content("[id^=cbi_]")
        assert page.evaluate("document.documentElement.scrollWidth <= innerWidth")
    assert (requests, complaints) == ([address], [])


def test_a_single_run_with_no_ratings(tiny_causal):
    run(
        tiny_causal,
        "tsv",
        norms=pd.DataFrame([{"item": "wren", "category": "bird"}]),
        out="results",
    )
    assert "the items have no ratings" in write_report().read_text()


def test_runs_on_a_handful_of_items(tiny_causal, tiny_masked):
    for model in (tiny_causal, tiny_masked):
        run(model, "tsv", norms=load_norms()[:5], out="results")
    assert "nan to nan" not in write_report().read_text()
    assert not Path("results/comparisons.csv").exists()


def test_the_published_figures(reference):
    results = pd.read_csv(reference / "misra2021/results.csv", index_col="model").drop("5gram")
    for model, row in results.iterrows():
        assert [
            published_rho(model, TSV),
            published_rho(model, TSV | {"task": "cbi"}),
        ] == pytest.approx([row.tsv_rho, row.cbi_rho], abs=6e-4)
    assert published_rho("openai-community/gpt2", TSV) == 0.326
    assert published_rho("someone/gpt2", TSV) is None
    trend, p = size_trend(results["parameters"], results["tsv_rho"])
    assert trend == pytest.approx(0.83, abs=0.005)
    assert p < 0.001


def test_the_permutation_p_value_of_three_ordered_models():
    assert size_trend(pd.Series([1, 2, 3]), pd.Series([1, 2, 3])) == pytest.approx(
        (1, 1 / 3), abs=0.01
    )


def test_halves_misses_and_agreement():
    items = pd.DataFrame(
        {"name": list("abcde"), "group": "x", "typicality": range(5), "score": [4, 0, 1, 2, 3]}
    )
    assert halves(items)["mean"].tolist() == [0.5, 0.625]
    assert halves(items, "typicality").to_numpy().tolist() == [[0.125, 0.125], [0.875, 0.125]]
    assert worst_misses(items, 1)[["name", "miss"]].to_numpy().tolist() == [["a", 100]]
    assert between_tasks(items, items.assign(score=-items.score)[::-1]) == pytest.approx(-1)


@pytest.mark.skipif(len(STYLE["font.family"]) < 2, reason="no font for Chinese is installed")
@pytest.mark.filterwarnings("error:Glyph")
def test_names_in_another_script_are_drawn(tiny_masked):
    names = [f"{first}{second}" for first in "山水海白" for second in "鸟鸡雀"]
    table = pd.DataFrame({"item": names, "category": "鸟类", "context": names, "target": "鸟"})
    table["typicality"] = range(len(names))
    run(tiny_masked, "tsv", stimuli=table, out="results")
    assert write_report().exists()
    assert b"DejaVuSans" in (
        pdf := next(Path("results/figures").glob("tsv_*_items-1.pdf")).read_bytes()
    )
    assert len(set(re.findall(rb"/FontName /\w+\+(\w+)", pdf))) == 2
