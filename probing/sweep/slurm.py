"""Jobs as a Slurm array, through submitit."""

import shutil
import subprocess
import time
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

from probing.progress import say
from probing.sweep.job import Job, Outcome
from stimuli.errors import InputError, missing_extra

try:
    import submitit
except ImportError:
    raise missing_extra("submitit", "slurm") from None

_FIRST_PAUSE_SECONDS, _LONGEST_PAUSE_SECONDS = 1.0, 30.0
_REQUEUES_AT_TIME_LIMIT = 10


class _Requeued(submitit.helpers.Checkpointable):
    """Put back in the queue when pre-empted or out of time. The score cache holds its progress."""

    def __init__(self, job: Job) -> None:
        self.job = job

    def __call__(self, device: str | None) -> list[Outcome]:
        return self.job(device=device)


def run_on_slurm(
    jobs: Sequence[Job], device: str | None, logs: Path, resources: Mapping[str, object]
) -> Iterator[list[Outcome]]:
    """`resources` are the keywords of submitit's SlurmExecutor, such as `partition` and `time`."""
    if not shutil.which("sbatch"):
        raise InputError("--slurm needs Slurm's sbatch, which is not on this machine's PATH")
    executor = submitit.SlurmExecutor(logs, max_num_timeout=_REQUEUES_AT_TIME_LIMIT)
    given = {name: value for name, value in resources.items() if value}
    executor.update_parameters(**{"job_name": "probe", "time": 240, **given})
    try:
        with executor.batch():
            pending = {executor.submit(_Requeued(job), device): job for job in jobs}
    except submitit.core.utils.FailedJobError as error:
        raise InputError(f"Slurm refused the jobs: {str(error).strip()}") from None
    array = next(iter(pending)).job_id.partition("_")[0]
    say(f"Slurm has the sweep as job {array}, with logs in {logs}. It goes on if you stop waiting.")
    pause = _FIRST_PAUSE_SECONDS
    while pending:
        time.sleep(pause)
        pause = min(1.2 * pause, _LONGEST_PAUSE_SECONDS)
        queued = _queued()
        for sent in [sent for sent in pending if queued is not None and sent.job_id not in queued]:
            yield _outcomes(sent, pending.pop(sent))


def _queued() -> set[str] | None:
    """submitit would ask sacct, and wait for ever for a cancelled job where there is none."""
    words = ["squeue", "--me", "--all", "--array", "--noheader", "--format=%i"]
    asked = subprocess.run(words, capture_output=True, text=True)
    return None if asked.returncode else set(asked.stdout.split())


def _outcomes(sent: Any, job: Job) -> list[Outcome]:
    if sent.paths.result_pickle.exists():
        status, result = submitit.core.utils.pickle_load(sent.paths.result_pickle)
        if status == "success":
            return list(result)
    return job.failed(f"Slurm's job {sent.job_id} was cancelled or died: see {sent.paths.stderr}")
