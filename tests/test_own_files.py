"""The toolkit deletes or replaces only what it wrote, unchanged since."""

import json
import os
import shutil
import signal
import subprocess
import sys
import warnings
from pathlib import Path

import pandas as pd
import psutil
import pytest

from probing import Classifier, load_run, load_scorer, run, train_classifier, write_report
from probing.classifier.fitter import Fitter
from stimuli import Cloze, InputError, write_table
from tests.books import books
from tests.cluster import wait_for

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")
STORED = Path(__file__).with_name("stored")
BIRDS = {"categories": "bird", "out": "results"}


def write(files):
    for name, text in files.items():
        Path(name).parent.mkdir(parents=True, exist_ok=True)
        Path(name).write_text(text)
    return files


def read(files):
    return {name: Path(name).read_text() for name in files}


def test_a_sweep_into_a_folder_of_the_users_files(probe):
    warnings.simplefilter("default")
    theirs = write(
        {
            "results.csv": "item,category,rating\nrobin,bird,7\nemu,bird,2\nwren,bird,6\n",
            "comparisons.csv": "mine",
            "side_by_side.csv": "mine",
            "report.html": "mine",
            "figures/paper_scaling.pdf": "mine",
        }
    )
    words = ["--model", "frequency", "--task", "tsv", "--most-typical", "high", "--out", "."]
    assert "results-2.csv" in probe("sweep", "--norms", "results.csv", *words).stderr
    assert write_report(".") == Path("report-2.html")
    assert read(theirs) == theirs
    assert pd.read_csv("results-2.csv")["n_items"].tolist() == [3]
    assert not Path("results-3.csv").exists()


def test_a_report_renews_its_own_files_and_leaves_edited_ones():
    run("frequency", "tsv", **BIRDS)
    gone = run("frequency", "twoway", **BIRDS).summary["folder"]
    write_report()
    touched, *others = sorted(Path("results/figures").glob("twoway*"))
    edited = write({touched: "retouched", "results/results.csv": "sorted my way"})
    shutil.rmtree(gone)
    write_report()
    assert read(edited) == edited
    assert others
    assert not any(map(Path.exists, others))
    assert pd.read_csv("results/results-2.csv")["task"].tolist() == ["tsv"]


def test_a_report_from_the_first_release_is_refreshed():
    shutil.copytree(STORED / "report-0.1.0", "results", copy_function=shutil.copyfile)
    shutil.copytree(STORED / "run-format-1", "results/old")
    theirs = write({"results/figures/paper_scaling.pdf": "mine"})
    before = Path("results/results.csv").read_text()
    run("frequency", "tsv", **BIRDS)
    assert write_report() == Path("results/report.html")
    assert len(pd.read_csv("results/results.csv")) == 2
    assert not list(Path("results").rglob("*-2.*"))
    assert Path("results/earlier-report/results.csv").read_text() == before
    assert Path("results/earlier-report/figures/cbi_rho.pdf").exists()
    assert read(theirs) == theirs


def test_clearing_a_cache_that_lies_in_a_project(probe, tiny_causal):
    load_scorer(tiny_causal).score([Cloze("A", "bird")])
    ours = [path for path in Path("cache/scores").rglob("*") if path.is_file()]
    names = ["pilot.csv", "training-2024/notes", f"{'a' * 32}/{'b' * 32}"]
    theirs = write({f"cache/scores/{name}": "mine" for name in names} | {ours[0].parent / "a": "b"})
    probe("cache", "--clear")
    assert read(theirs) == theirs
    assert not any(map(Path.exists, ours))


def test_two_trainings_with_one_folder_keep_both_classifiers(tiny_masked, monkeypatch):
    table, fit = books(90)[["text", "label"]], Fitter.fit
    options = {"model": tiny_masked, "frozen": True}

    def overtaken(*arguments):
        monkeypatch.setattr(Fitter, "fit", fit)
        train_classifier(table, "saved", concept="Romance", **options)
        return fit(*arguments)

    monkeypatch.setattr(Fitter, "fit", overtaken)
    with pytest.raises(InputError, match=r"taken during training.*saved-2"):
        train_classifier(table, "saved", concept="Mystery", **options)
    for folder, concept in (("saved", "Romance"), ("saved-2", "Mystery")):
        taus = Classifier(folder).score(table["text"])[f"tau_{concept}"]
        assert taus.corr(table["label"] == concept) > 0.4


@pytest.mark.parametrize("cache", [True, False])
@pytest.mark.parametrize(
    ("name", "edit"),
    [
        ("items.csv", lambda text: text.replace("robin", "ROBIN")),
        ("items.csv", lambda text: text.rpartition("\nbat")[0]),
        ("summary.json", lambda text: json.dumps(json.loads(text) | {"rho": 1})),
    ],
)
def test_a_repeat_neither_replaces_an_edit_nor_takes_it_for_its_result(name, edit, cache):
    first = run("frequency", "tsv", **BIRDS)
    path = Path(first.summary["folder"], name)
    edited = write({path: edit(path.read_text())})
    with pytest.warns(UserWarning, match="has been edited"):
        again = run("frequency", "tsv", cache=cache, **BIRDS)
    assert read(edited) == edited
    assert again.summary["rho"] == first.summary["rho"]
    assert load_run(again.summary["folder"]).items.equals(first.items)
    assert run("frequency", "tsv", cache=cache, **BIRDS).summary == again.summary
    write_report()
    assert pd.read_csv("results/results.csv")["folder"].tolist() == [path.parent.name + "-2"]


def test_opening_an_edited_run_says_so():
    path = Path(run("frequency", "tsv", **BIRDS).summary["folder"], "items.csv")
    path.write_text(path.read_text().replace("robin", "ROBIN"))
    with pytest.warns(UserWarning, match="items.csv changed after the run"):
        assert load_run(path.parent).items["item"][0] == "ROBIN"


def is_alive(process):
    try:
        return process.status() != psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return False


@pytest.mark.parametrize("number", [signal.SIGTERM, signal.SIGKILL])
def test_a_killed_sweep_takes_its_workers_with_it(tiny_masked, number):
    words = [sys.executable, "-m", "probing", "sweep", "--model", tiny_masked, "--task", "cbi"]
    with psutil.Popen(words) as sweep:
        wait_for(lambda: list(Path("cache/scores").glob("*/[!.]*")))
        workers = sweep.children(recursive=True)
        sweep.send_signal(number)
    assert workers
    wait_for(lambda: not any(map(is_alive, workers)))
    assert not list(Path("results").glob("cbi*"))


def test_what_a_killed_process_left_is_removed_and_a_live_ones_is_not():
    script = (
        "import pathlib, stimuli.drafts\n"
        "with stimuli.drafts.scratch_in(pathlib.Path()) as scratch:\n"
        "    print(scratch, flush=True); input()"
    )
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    table, theirs = pd.DataFrame({"a": [1]}), write({".probe-draft-of-my-paper/a": "mine"})
    with subprocess.Popen([sys.executable, "-c", script], **pipes) as process:
        scratch = Path(process.stdout.readline().strip())
        elsewhere = Path(f".probe-draft-00000000-{process.pid}-{'0' * 32}")
        elsewhere.mkdir()
        write_table(table, "out.csv")
        assert scratch.exists()
        process.kill()
    write_table(table, "out.csv")
    assert (scratch.exists(), elsewhere.exists()) == (False, True)
    os.utime(elsewhere, (0, 0))
    write_table(table, "out.csv")
    assert not elsewhere.exists()
    assert read(theirs) == theirs


def test_a_killed_training_of_an_ngram_leaves_nothing_after_the_next(probe, kenlm_in_cache):
    os.mkfifo("slow.txt")
    Path("a.txt").write_text("a robin is a bird")
    options = ["--discount-fallback", "--memory", "300M", "--out", "models/a.klm"]
    words = [sys.executable, "-m", "probing", "ngram", "train", "slow.txt", *options]
    with subprocess.Popen(words) as process, Path("slow.txt").open("w"):
        process.kill()
    assert list(Path("models").iterdir())
    probe("ngram", "train", "a.txt", *options)
    assert list(Path("models").iterdir()) == [Path("models/a.klm")]
