"""A module for each built-in task, under the task's name, with its English templates beside it."""

import importlib
import pkgutil

from stimuli.generator import Generator


def built_in_generators() -> dict[str, Generator]:
    names = (module.name for module in pkgutil.iter_modules(__path__))
    generators = (importlib.import_module(f"{__name__}.{name}").GENERATOR for name in names)
    return {generator.name: generator for generator in generators}
