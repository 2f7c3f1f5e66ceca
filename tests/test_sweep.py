import gc
import json
import os
import weakref
from pathlib import Path

import pandas as pd
import pytest

from probing import load_run, run, run_sweep
from probing.models.transformer.loading import Pretrained
from probing.runs.study import Study
from probing.sweep import local, sweep
from probing.sweep.job import Job
from probing.sweep.suites import suite_models
from probing.tasks.task import StudyOptions, find_task
from stimuli import InputError
from tests.tiny import adapted, save_tiny

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")
SMALL = {"categories": "fruit", "quick": True}


def study(task):
    return Study(find_task(task), StudyOptions(**SMALL))


def test_a_sweep_goes_on_past_failures_and_skips_what_is_finished(
    probe, tiny_causal, tiny_masked, monkeypatch
):
    Path(save_tiny("gpt2", "broken"), "model.safetensors").write_bytes(b"not weights")
    Path("suite.txt").write_text(f"# mine\nbroken\n{tiny_masked}  # BERT\n\n./absent\n")
    words = [
        "sweep",
        "--model",
        tiny_causal,
        "--model",
        "frequency",
        "--task",
        "tsv",
        "--task",
        "cbi",
    ]
    words += ["--categories", "fruit", "--quick", "--json"]
    shown = probe(*words, "--suite", "suite.txt", "--device", "cpu,cpu", fails=True)
    assert "these models failed, as told above: broken, ./absent" in shown.stderr
    assert [bool(outcome["summary"]) for outcome in json.loads(shown.stdout)] == [
        1,
        1,
        1,
        1,
        0,
        0,
        1,
        1,
        0,
        0,
    ]
    results = pd.read_csv("results/results.csv").set_index(["model", "task"])
    assert len(results) == 6
    alone = run(tiny_masked, "cbi", cache=False, **SMALL).summary
    assert results.loc[(tiny_masked, "cbi"), "rho"] == pytest.approx(alone["rho"], abs=1e-6)
    assert Path("results/report.html").exists()
    probe("cache", "--clear")
    monkeypatch.delattr(sweep, "run_here")
    again = run_sweep([tiny_causal, tiny_masked], ["tsv", "cbi"], **SMALL)
    assert again[3].summary["signature"] == alone["signature"]


@pytest.fixture
def loaded(monkeypatch):
    """Weak references to the networks, with the collector off."""
    loaded, load = [], Pretrained.network

    def watched(*arguments):
        loaded.append(weakref.ref((found := load(*arguments))[0]))
        return found

    monkeypatch.setattr(Pretrained, "network", watched)
    gc.disable()
    yield loaded
    gc.enable()


@pytest.mark.parametrize(
    ("kind", "task"), [("gpt2", "tsv"), ("bert", "tsv"), ("bert", "bridge"), ("adapter", "tsv")]
)
def test_a_finished_run_frees_its_model(kind, task, loaded):
    if kind == "adapter":
        adapted(save_tiny("llama", "base")).save_pretrained("model")
    else:
        save_tiny(kind, "model")
    result = run("model", task, **SMALL)
    assert len(result.items) > 0
    assert [reference() for reference in loaded] == [None]


def test_a_model_is_loaded_once_for_its_tasks_and_then_freed(tiny_causal, loaded):
    outcomes = Job(tiny_causal, [study("tsv"), study("cbi")], Path("results"))()
    assert [reference() for reference in loaded] == [None]
    assert [load_run(outcome.summary["folder"]).summary["task"] for outcome in outcomes] == [
        "tsv",
        "cbi",
    ]


class Dying(Job):
    def __call__(self, **options):
        os._exit(1)


def test_a_killed_process_costs_one_model():
    studies = [study("tsv")]
    jobs = [Dying("huge", studies, Path("results")), Job("frequency", studies, Path("results"))]
    (died,), (lived,) = local.run_here(jobs, "cpu")
    assert "killed" in died.failure
    assert lived.summary["n_items"] == 51


def test_suites(reference):
    published = pd.read_csv(reference / "misra2021/results.csv")["model"]
    assert set(suite_models("misra2021")) == set(published) - {"5gram"}
    with pytest.raises(InputError, match="none of misra2021, gpt2, pythia"):
        suite_models("bert")


def test_slurms_options_need_slurm(probe):
    shown = probe("sweep", "--model", "frequency", "--task", "tsv", "--gpus", 1, fails=True)
    assert "go with --slurm" in shown.stderr
