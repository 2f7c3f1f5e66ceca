"""Tables of things that are named and not imported, which other packages can add to."""

import functools
import importlib.metadata


@functools.cache
def plugins(group: str) -> dict[str, str]:
    """Each entry point's `module:name`."""
    return {point.name: point.value for point in importlib.metadata.entry_points(group=group)}
