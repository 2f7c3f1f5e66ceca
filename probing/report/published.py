"""Other people's figures, to show beside ours."""

import functools
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from stimuli.toml_files import read_toml


def published_rho(model: str, run: Mapping[str, Any]) -> float | None:
    """Over all items, on the run's task and norms."""
    models = _published().get(run["norms"], {})
    homes = {f"{row['home']}/{name}": row for name, row in models.items() if "home" in row}
    return (models | homes).get(model, {}).get(run["task"])


@functools.cache
def _published() -> dict[str, dict[str, Any]]:
    return read_toml(Path(__file__).parents[1] / "data" / "published.toml")
