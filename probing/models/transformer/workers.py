"""Batches on several threads at once, since cores that share one batch wait for each other."""

import collections
import contextlib
import ctypes
import functools
import math
import os
import platform
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from typing import Any

import torch

Map = Callable[[Callable[[Any], Any], Iterable[Any]], Iterator[Any]]

_MOST_WORKERS = 8  # each holds a batch in memory
# mallopt's M_TRIM_THRESHOLD, M_TOP_PAD and M_MMAP_THRESHOLD, in MB.
_MALLOC_LIMITS = {-1: 256, -2: 64, -3: 32}


def batches_to_fill(device: torch.device) -> int:
    """Fewer than this are done sooner with every core on each."""
    return 2 * _n_workers(device)


def _n_workers(device: torch.device) -> int:
    """A GPU has one, which keeps it busy while the caller makes rows and files results."""
    threads = torch.get_num_threads()
    return threads // math.ceil(threads / _MOST_WORKERS) if device.type == "cpu" else 1


@contextlib.contextmanager
def batch_map(device: torch.device, in_threads: bool) -> Iterator[Map]:
    """A lazy `map`, in order, whose workers divide PyTorch's threads among them."""
    if device.type == "cpu":
        _keep_freed_memory()
    if not in_threads:
        yield map
        return
    threads, workers = torch.get_num_threads(), _n_workers(device)
    pool = ThreadPoolExecutor(workers, "probe", _take_threads, (threads // workers,))
    try:
        yield functools.partial(_mapped, pool, workers)
    finally:
        pool.shutdown(cancel_futures=True)
        torch.set_num_threads(threads)  # the last setting is what any new thread starts with


@functools.cache
def _keep_freed_memory() -> None:
    """glibc gives each layer's states back to the system, and faulting them in again is slow."""
    if platform.libc_ver()[0] == "glibc" and "MALLOC_TRIM_THRESHOLD_" not in os.environ:
        for limit, megabytes in _MALLOC_LIMITS.items():
            ctypes.CDLL(None).mallopt(limit, megabytes << 20)


def _take_threads(count: int) -> None:
    torch.get_num_threads()  # a thread's first call applies the default, which must come first
    torch.set_num_threads(count)


def _mapped(
    pool: ThreadPoolExecutor, workers: int, step: Callable[[Any], Any], parts: Iterable[Any]
) -> Iterator[Any]:
    running: collections.deque[Future[Any]] = collections.deque()
    for part in parts:
        running.append(pool.submit(step, part))
        while running and (len(running) > 2 * workers or running[0].done()):
            yield running.popleft().result()
    while running:
        yield running.popleft().result()
