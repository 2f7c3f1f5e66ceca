"""Jobs as a Slurm array, through submitit."""

import shutil
import signal
import subprocess
import time
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

from probing.progress import say
from probing.sweep.job import Job, Outcome, Stopped
from stimuli.errors import InputError, missing_extra

try:
    import submitit
except ImportError:
    raise missing_extra("submitit", "slurm") from None

_FIRST_PAUSE_SECONDS, _LONGEST_PAUSE_SECONDS = 1.0, 30.0
_REQUEUES_AT_TIME_LIMIT = 10
_SQUEUE_FAILURES, _SQUEUE_SECONDS = 20, 60  # in a row, and for each answer


class _Requeued(submitit.helpers.Checkpointable):
    """Put back in the queue when pre-empted or out of time. The score cache holds its progress."""

    def __init__(self, job: Job) -> None:
        self.job = job

    def __call__(self, device: str | None) -> list[Outcome]:
        _stop_unless_requeued()
        return self.job(device=device)


def _stop_unless_requeued() -> None:
    """submitit gives up by raising in its signal handler, which would cost only the run in hand."""
    warning = signal.Signals[f"SIG{submitit.JobEnvironment.USR_SIG}"]
    requeue: Any = signal.getsignal(warning)

    def handle(*arguments: object) -> None:
        try:
            requeue(*arguments)
        except submitit.core.utils.UncompletedJobError as error:
            advice = "Its scores are saved, so the same command carries on. Give it more --time."
            raise Stopped(f"{error} {advice}") from None

    signal.signal(warning, handle)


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
    yield from _as_they_end(pending)


def _as_they_end(pending: dict[Any, Job]) -> Iterator[list[Outcome]]:
    pause, failures = _FIRST_PAUSE_SECONDS, 0
    while pending:
        time.sleep(pause)
        pause = min(1.2 * pause, _LONGEST_PAUSE_SECONDS)
        try:
            queued, failures = _queued(), 0
        except InputError as error:
            queued = {sent.job_id for sent in pending if not sent.paths.result_pickle.exists()}
            failures, cause = failures + 1, str(error)
        for sent in [sent for sent in pending if sent.job_id not in queued]:
            yield _outcomes(sent, pending.pop(sent))
        if failures == _SQUEUE_FAILURES:
            break
    for sent, job in pending.items():
        yield job.failed(
            f"squeue keeps failing ({cause}), so Slurm's job {sent.job_id} may still be running. "
            "Once it has ended, the same command collects its results."
        )


def _queued() -> set[str]:
    """submitit would ask sacct, and wait for ever for a cancelled job where there is none."""
    words = ["squeue", "--me", "--all", "--array", "--noheader", "--format=%i"]
    try:
        asked = subprocess.run(words, capture_output=True, text=True, timeout=_SQUEUE_SECONDS)
    except (OSError, subprocess.TimeoutExpired) as error:
        raise InputError(str(error)) from None
    if asked.returncode:
        raise InputError(" ".join(asked.stderr.split()))
    return set(asked.stdout.split())


def _outcomes(sent: Any, job: Job) -> list[Outcome]:
    fate = "was cancelled or died"
    if sent.paths.result_pickle.exists():
        status, result = submitit.core.utils.pickle_load(sent.paths.result_pickle)
        if status == "success":
            return list(result)
        fate = f"failed with {result.strip().splitlines()[-1]}"
    return job.failed(f"Slurm's job {sent.job_id} {fate}: see {sent.paths.stderr}")
