"""Named lists of models."""

import tomllib
from pathlib import Path

from stimuli import InputError
from stimuli.tables.text_file import TextFile


def suite_models(name: str) -> list[str]:
    """A built-in suite, or a text file with a model on each line and comments after #."""
    suites = tomllib.loads(TextFile(Path(__file__).parents[1] / "data" / "suites.toml").read())
    if name in suites:
        return list(suites[name])
    path = Path(name).expanduser()
    if not path.is_file():
        raise InputError(f"the suite {name!r} is no file, and none of {', '.join(suites)}")
    lines = (line.partition("#")[0].strip() for line in TextFile(path))
    return [line for line in lines if line]
