"""Sweeps on a real one-machine Slurm, which these tests start on loopback."""

import contextlib
import os
import pwd
import shutil
import socket
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import pandas as pd
import pytest

from probing.scoring.cache import scores_folder

CONFIG = """
ClusterName=test
SlurmctldHost={host}(127.0.0.1)
SlurmctldPort={ports[0]}
SlurmdPort={ports[1]}
SlurmUser={user}
SlurmdUser={user}
AuthType=auth/munge
AuthInfo=socket={home}/munge.socket
CommunicationParameters=NoCtldInAddrAny,NoInAddrAny
StateSaveLocation={home}/state
SlurmdSpoolDir={home}/spool
SlurmctldPidFile={home}/slurmctld.pid
SlurmdPidFile={home}/slurmd.pid
ProctrackType=proctrack/linuxproc
TaskPlugin=task/none
MpiDefault=none
SelectType=select/cons_tres
SelectTypeParameters=CR_CPU
SchedulerParameters=batch_sched_delay=0,sched_interval=1
SlurmdParameters=config_overrides
KillWait=1
NodeName={host} NodeAddr=127.0.0.1 CPUs=2
PartitionName=main Nodes=ALL Default=YES State=UP
"""


def wait_for(condition, seconds=120):
    deadline = time.monotonic() + seconds
    while not (found := condition()):
        assert time.monotonic() < deadline
        time.sleep(0.1)
    return found


def ask(*words):
    return subprocess.run(words, capture_output=True, text=True).stdout.split()


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as server:
        return server.getsockname()[1]


@pytest.fixture(scope="module")
def slurm():
    if not all(map(shutil.which, ("munged", "slurmctld", "slurmd", "sbatch"))) or os.geteuid():
        pytest.skip("starting Slurm needs root, and munge, slurmctld, slurmd and slurm-client")
    with contextlib.ExitStack() as stack:
        home = Path(stack.enter_context(tempfile.TemporaryDirectory()))
        (home / "state").mkdir()
        (home / "munge.key").write_bytes(os.urandom(128))
        (home / "munge.key").chmod(0o600)
        host, user = socket.gethostname().partition(".")[0], pwd.getpwuid(0).pw_name
        (home / "slurm.conf").write_text(
            CONFIG.format(host=host, user=user, home=home, ports=[free_port(), free_port()])
        )
        stack.enter_context(pytest.MonkeyPatch.context()).setenv(
            "SLURM_CONF", str(home / "slurm.conf")
        )

        def start(*words):
            daemon = stack.enter_context(subprocess.Popen(words))
            stack.callback(daemon.terminate)

        files = [f"--{kind}-file={home}/munge.{kind}" for kind in ("key", "pid", "seed")]
        start("munged", "--foreground", "--force", f"--socket={home}/munge.socket", *files)
        wait_for((home / "munge.socket").exists)
        start("slurmctld", "-D")
        start("slurmd", "-D")
        wait_for(lambda: ask("sinfo", "--noheader", "--format=%T") == ["idle"])
        stack.callback(ask, "scancel", "--me")
        yield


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
