import os
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pandas as pd
import pytest

from probing.models.cache import scores_folder
from probing.sweep.sweep import run_sweep
from tests.cluster import ask, wait_for
from tests.mock_server import mock_server

pytestmark = pytest.mark.slow


def running(position):
    jobs = ask("squeue", "--array", "--noheader", "--states=RUNNING", "--format=%i")
    return next((job for job in jobs if job.endswith(f"_{position}")), None)


def test_slurm_gives_the_local_results_through_a_cancel_and_a_preemption(
    slurm, probe, tiny_causal, tiny_masked
):
    words = [
        "sweep",
        "--model",
        tiny_masked,
        "--model",
        tiny_causal,
        "--task",
        "tsv",
        "--task",
        "cbi",
    ]
    words += ["--categories", "sport", "--quick"]
    on_slurm = [*words, "--slurm", "--partition", "main", "--time", "0:20:00", "--out", "there"]
    command = [sys.executable, "-m", "probing", *on_slurm]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as sweep:
        ask("scancel", wait_for(lambda: running(1)))
        # Pre-emption puts a job back in the queue. Here it comes once some scores are saved.
        wait_for(lambda: list(Path("there").glob("tsv_tiny-bert*")))
        assert list(scores_folder().glob("*/*"))
        subprocess.run(["scontrol", "requeue", job := running(0)], check=True)
        wait_for(lambda: ask("squeue", "--noheader", "--states=PENDING"))
        subprocess.run(["scontrol", "update", f"JobId={job}", "StartTime=now"], check=True)
        told = sweep.communicate()[1]
    assert sweep.returncode == 1
    assert "tiny-gpt2 on tsv failed: Slurm's job" in told
    assert "tiny-bert on cbi: rho" in told
    assert len(pd.read_csv("there/results.csv")) == 2
    probe(*on_slurm)
    probe(*words, "--out", "here", "--no-cache")
    assert Path("there/results.csv").read_text() == Path("here/results.csv").read_text()


def test_a_refused_submission_gets_a_message(slurm, probe):
    shown = probe(
        "sweep",
        "--model",
        "frequency",
        "--task",
        "tsv",
        "--slurm",
        "--partition",
        "none",
        fails=True,
    )
    assert "Slurm refused the jobs" in shown.stderr


def test_a_job_that_runs_out_of_time_too_often_says_so_and_saves_no_key(slurm, monkeypatch):
    monkeypatch.setattr("probing.sweep.slurm._REQUEUES_AT_TIME_LIMIT", 0)
    monkeypatch.setenv("PROBE_API_KEY", key := "sk-0f1e2d3c4b5a")
    tasks, warned = ["rate", "tsv", "twoway"], threading.Event()

    def hold(body):
        if " a bird" in body.get("prompt", ""):
            warned.wait(120)

    with mock_server() as mock, ThreadPoolExecutor() as pool:
        mock.key, mock.fault = key, hold
        options = {"server": mock.url, "categories": "bird", "slurm": {"time": 5}}
        sweep = pool.submit(run_sweep, ["toy"], tasks, **options)
        wait_for(lambda: mock.prompts(" a bird"))
        [job] = ask("squeue", "--noheader", "--states=RUNNING", "--format=%i")
        ask("scancel", "--signal=USR2", job)  # Slurm's warning of the time limit
        [log] = Path("results/slurm").glob("*.out")
        wait_for(lambda: "not requeued" in log.read_text())
        warned.set()
        finished, *others = sweep.result()
    assert finished.summary
    assert ["timed-out too many times" in str(one.failure) for one in others] == [True, True]
    assert not any(
        key.encode() in file.read_bytes() for file in Path().rglob("*") if file.is_file()
    )


def test_a_sweep_stops_waiting_if_squeue_keeps_failing(slurm, monkeypatch):
    Path("squeue").write_text("#!/bin/sh\necho Unable to contact slurm controller >&2; exit 1")
    Path("squeue").chmod(0o755)
    monkeypatch.setenv("PATH", f"{Path.cwd()}:{os.environ['PATH']}")
    monkeypatch.setattr("probing.sweep.slurm._FIRST_PAUSE_SECONDS", 0)
    held = {"additional_parameters": {"begin": "now+1hour"}}
    [outcome] = run_sweep(["frequency"], slurm=held)
    ask("scancel", "--me")
    assert "squeue keeps failing (Unable to contact slurm controller)" in outcome.failure
