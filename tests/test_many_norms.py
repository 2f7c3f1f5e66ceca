import json
from pathlib import Path

import pandas as pd
import pytest

from probing import read_study, run, run_sweep, write_report
from stimuli import InputError, load_norms

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")
STUDY = """
models = ["frequency"]
tasks = ["tsv", "twoway"]
out = "out"
quick = true
seed = 3

[[norms]]
source = "rosch1975"
categories = ["bird"]

[[norms]]
source = "own.csv"
most_typical = "high"
columns = { rating = "M" }
"""


def save_own(path):
    Path(path).parent.mkdir(exist_ok=True)
    toys = load_norms().query("category == 'toy'")
    toys[["item", "category"]].assign(M=toys["typicality"]).to_csv(path, index=False)
    return run("frequency", "tsv", categories="toy").summary["rho_within"]


def test_options_for_files_do_not_reach_built_in_norms(probe):
    expected = save_own("own.csv")
    words = "sweep --model frequency --task tsv --json --most-typical high --columns rating=M"
    shown = probe(*words.split(), "--norms", "rosch1975", "--norms", "own.csv")
    rosch, own = (outcome["summary"] for outcome in json.loads(shown.stdout))
    assert rosch["signature"] == run("frequency", "tsv").summary["signature"]
    assert (own["source"], own["rho_within"]) == ("own.csv", pytest.approx(expected))
    table = Path("results/tables/overview_tsv.tex").read_text()
    assert "Model & rosch1975 & own.csv & Mean" in table
    assert f"$-${-(rosch['rho_within'] + expected) / 2:.3f}" in table


def test_a_study_file_is_a_whole_sweep_and_the_command_line_wins(probe):
    expected = save_own("paper/own.csv")
    Path("paper/study.toml").write_text(STUDY)
    outcomes = json.loads(
        probe("sweep", "--study", "paper/study.toml", "--seed", 0, "--json").stdout
    )
    assert [(one["task"], one["summary"]["n_items"]) for one in outcomes] == [
        ("tsv", 54), ("twoway", 54), ("tsv", 60), ("twoway", 60)
    ]  # fmt: skip
    assert "seed:0" in outcomes[0]["summary"]["signature"]
    assert (
        pd.read_csv("paper/out/results.csv")["rho_within"].tolist().count(round(expected, 6)) == 2
    )
    assert "seed:3" in run_sweep(**read_study("paper/study.toml"))[0].summary["signature"]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("trust_remote_code = true", "`trust_remote_code` is not a setting"),
        ('models = "gpt2"', "`models` must be a list"),
        ('[[norms]]\nfile = "a.csv"', "`norms.file` is not a setting"),
    ],
)
def test_a_bad_study_file(text, message):
    Path("study.toml").write_text(text)
    with pytest.raises(InputError, match=message):
        read_study("study.toml")


def test_a_figures_name_stays_with_its_norms_and_its_settings(tiny_causal):
    def figures():
        write_report()
        return {
            file.name: file.read_bytes()
            for file in Path("results/figures").glob("*_categories.png")
        }

    run(tiny_causal, "tsv", categories="toy", out="results")
    before = figures()
    for change in ({"categories": "bird"}, {"categories": "toy", "dtype": "bfloat16"}):
        run(tiny_causal, "tsv", out="results", **change)
    after = figures()
    assert (len(before), len(after)) == (1, 3)
    assert before.items() < after.items()


def test_checkpoints_are_in_order_on_a_curve_and_twins_are_named(tiny_causal, tiny_masked):
    for step, model in (
        (1000, tiny_causal),
        (10000, tiny_causal),
        (500, tiny_masked),
        (2, tiny_causal),
    ):
        Path(f"checkpoint-{step}").symlink_to(model)
        run(f"checkpoint-{step}", "tsv", categories="bird", out="results")
    with pytest.warns(
        UserWarning, match="checkpoint-2 and checkpoint-1000 and checkpoint-10000 give"
    ):
        page = write_report().read_text()
    assert "give identical scores" in page
    assert list(Path("results/figures").glob("*_training.pdf"))


def test_a_run_with_no_ratings_prints_its_scores(probe):
    Path("own.csv").write_text("item,category\nwren,bird\nchicken,bird\n")
    shown = probe("run", "--model", "frequency", "--task", "tsv", "--norms", "own.csv").stdout
    lines = [line.split() for line in shown.splitlines() if line.startswith("bird")]
    assert [line[1] for line in lines] == ["chicken", "wren"]
    assert float(lines[0][2]) > float(lines[1][2]) > 2
