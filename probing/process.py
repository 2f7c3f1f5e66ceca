"""Settings for a process that is ours alone, and so never for a caller's."""

import atexit
import gc
import logging
import os
import signal
import sys
from pathlib import Path


def prepare_process() -> None:
    # torch and transformers make a million lasting objects, which the collector would keep
    # walking, on import and again on exit. That is a quarter of a short run.
    gc.set_threshold(200_000)
    atexit.register(gc.freeze)
    # A large model's weights take seconds to fault in by small pages.
    if Path("/sys/kernel/mm/transparent_hugepage").exists():  # or PyTorch would warn
        os.environ.setdefault("THP_MEM_ALLOC_ENABLE", "1")
    # The hub's client would first make a request of its own, and wait for it with no network.
    os.environ.setdefault("HF_HUB_DISABLE_TELEMETRY", "1")
    # As after Ctrl-C, scores are then saved, drafts removed and other processes stopped.
    signal.signal(signal.SIGTERM, lambda number, _frame: sys.exit(128 + number))


def show_log() -> None:
    logging.basicConfig(format="%(message)s")
    logging.getLogger("probing").setLevel(logging.INFO)


def is_verbose() -> bool:
    return logging.getLogger("probing").isEnabledFor(logging.INFO)
