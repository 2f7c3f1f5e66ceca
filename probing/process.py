"""Settings for a process that is ours alone, and so never for a caller's."""

import atexit
import gc


def prepare_for_large_imports() -> None:
    # torch and transformers make a million lasting objects, which the collector would keep
    # walking, on import and again on exit. That is a quarter of a short run.
    gc.set_threshold(200_000)
    atexit.register(gc.freeze)
