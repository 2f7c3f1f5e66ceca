"""Every feature through the command and through Python, beside a peer or a floor.

A command is a whole process. A call is made after imports, and loads its model. Each is timed once
at the smallest size, a usual one and ten times that. The peers sit out the last.
"""

import contextlib
import os
import shutil
import subprocess
import sys
import tempfile
import time
import warnings
from collections.abc import Callable

import click
import peers
import torch
from features import FEATURES, Job

from probing.models.cache import kenlm_folder

_THREADS = torch.get_num_threads()
# A child of this process would count this one's memory as its own, so a small one stands between.
_MEASURE = """
import resource, subprocess, sys
subprocess.run(sys.argv[1:], check=True, stdout=subprocess.DEVNULL)
print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)
"""


def timed(call: Callable[[], object]) -> tuple[float, object]:
    shutil.rmtree("out", ignore_errors=True)
    torch.set_num_threads(_THREADS)  # CTranslate2 leaves OpenMP with one
    started = time.perf_counter()
    result = call()
    return time.perf_counter() - started, result


def process(*words: str) -> tuple[float, float]:
    """Seconds, and the peak memory of its largest process in GB."""
    command = [sys.executable, "-c", _MEASURE, sys.executable, *words]
    seconds, ended = timed(lambda: subprocess.run(command, capture_output=True, text=True))
    if ended.returncode:
        raise click.ClickException(ended.stderr)
    return seconds, int(ended.stdout) / (1e9 if sys.platform == "darwin" else 1e9 / 1024)


def measure(job: Job, warm_up: bool, with_peer: bool) -> str:
    name, *arguments = job.beside.split()
    calls = [job.call, lambda: getattr(peers, name)(*arguments)][: 1 + with_peer]
    for call in calls * warm_up:
        timed(call)
    command, peak = process("-m", "probing", *job.command.split())
    call = timed(job.call)[0]
    line = f"command {command:.1f} s, {peak:.2f} GB; Python {call:.2f} s"
    if not with_peer:
        return line
    theirs = process(peers.__file__, name, *arguments)[0], timed(calls[1])[0]
    name = arguments[0] if name == "score_file" else name
    return f"{line}; {name} takes {theirs[0] / command:.2f}x and {theirs[1] / call:.2f}x as long"


@click.command(help=__doc__)
@click.argument("names", nargs=-1, type=click.Choice(list(FEATURES)))
@click.option("--usual", "usual_only", is_flag=True, help="Only the usual size.")
def main(names: list[str], usual_only: bool) -> None:
    warnings.simplefilter("ignore")
    os.environ["PATH"] += f"{os.pathsep}{kenlm_folder()}"
    with tempfile.TemporaryDirectory() as cache:
        os.environ["PROBE_CACHE_DIR"] = cache
        for name in names or FEATURES:
            prepare, smallest, usual = FEATURES[name]
            sizes = [usual] if usual_only or smallest == usual else [smallest, usual, 10 * usual]
            for size in sizes:
                with tempfile.TemporaryDirectory() as folder, contextlib.chdir(folder):
                    line = measure(prepare(size), size == sizes[0], size <= usual)
                click.echo(f"{name}, {size:,}: {line}")


if __name__ == "__main__":
    main()
