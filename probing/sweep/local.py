"""Jobs on this machine, in a process for each device."""

import multiprocessing
from collections.abc import Iterator, Sequence
from concurrent.futures import FIRST_COMPLETED, Future, ProcessPoolExecutor, wait
from concurrent.futures.process import BrokenProcessPool

from probing.process import prepare_for_large_imports
from probing.sweep.job import Job, Outcome


def run_here(jobs: Sequence[Job], device: str | None) -> Iterator[list[Outcome]]:
    """A model that takes its process down, as by filling the memory, costs only its own runs."""
    workers = [_worker()]
    try:
        devices = device.split(",") if device else workers[0].submit(_all_devices).result()
        workers += [_worker() for _ in devices[1:]]
        waiting, idle = list(reversed(jobs)), list(range(len(devices)))
        running: dict[Future[list[Outcome]], tuple[Job, int]] = {}
        while waiting or running:
            while waiting and idle:
                job, place = waiting.pop(), idle.pop()
                running[workers[place].submit(job, device=devices[place])] = job, place
            for future in wait(running, return_when=FIRST_COMPLETED).done:
                job, place = running.pop(future)
                idle.append(place)
                try:
                    yield future.result()
                except BrokenProcessPool:
                    workers[place] = _worker()
                    yield job.failed("its process was killed, most likely for lack of memory")
    finally:
        for worker in workers:
            worker.shutdown(cancel_futures=True)


def _worker() -> ProcessPoolExecutor:
    return ProcessPoolExecutor(1, multiprocessing.get_context("spawn"), prepare_for_large_imports)


def _all_devices() -> Sequence[str | None]:
    import torch

    count = torch.cuda.device_count()
    return [f"cuda:{number}" for number in range(count)] if count > 1 else [None]
