import subprocess
import sys
from pathlib import Path

import pandas as pd

from probing.models.cache import scores_folder
from tests.cluster import ask, wait_for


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
