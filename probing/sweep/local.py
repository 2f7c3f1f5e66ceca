"""Jobs on this machine, in a process for each device."""

import _thread
import multiprocessing
import os
import signal
import threading
import time
from collections.abc import Iterator, Sequence
from concurrent.futures import FIRST_COMPLETED, Future, ProcessPoolExecutor, wait
from concurrent.futures.process import BrokenProcessPool
from multiprocessing.connection import Connection

from probing.process import prepare_process
from probing.sweep.job import Job, Outcome

_SECONDS_TO_SAVE = 2


def run_here(jobs: Sequence[Job], device: str | None) -> Iterator[list[Outcome]]:
    """A model that takes its process down, as by filling the memory, costs only its own runs."""
    lifeline, held = multiprocessing.Pipe(duplex=False)
    workers = [_worker(lifeline)]
    try:
        devices = device.split(",") if device else workers[0].submit(_all_devices).result()
        workers += [_worker(lifeline) for _ in devices[1:]]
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
                    workers[place] = _worker(lifeline)
                    yield job.failed("its process was killed, most likely for lack of memory")
    except BaseException:
        held.close()  # or shutting down would wait for their models to finish
        raise
    finally:
        for worker in workers:
            worker.shutdown(cancel_futures=True)


def _worker(lifeline: Connection) -> ProcessPoolExecutor:
    return ProcessPoolExecutor(1, multiprocessing.get_context("spawn"), _start_worker, (lifeline,))


def _start_worker(lifeline: Connection) -> None:
    """The sweep holds the pipe's other end, which closes however the sweep ends."""

    def end_with_the_sweep() -> None:
        multiprocessing.connection.wait([lifeline])
        _thread.interrupt_main(signal.SIGTERM)
        time.sleep(_SECONDS_TO_SAVE)
        os._exit(1)

    prepare_process()
    threading.Thread(target=end_with_the_sweep, daemon=True).start()


def _all_devices() -> Sequence[str | None]:
    import torch

    count = torch.cuda.device_count()
    return [f"cuda:{number}" for number in range(count)] if count > 1 else [None]
