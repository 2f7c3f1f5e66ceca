"""What a task declares about its stimuli."""

import abc
from collections.abc import Mapping
from pathlib import Path
from typing import ClassVar

import pandas as pd

from stimuli.design import Design
from stimuli.errors import InputError, refuse_first
from stimuli.norms import ITEM, Norms, Unit
from stimuli.norms.reading import DEFAULT_NORMS, read_norms
from stimuli.nouns import Lexicon
from stimuli.templates import Templates
from stimuli.toml_files import read_toml


class Generator(abc.ABC):
    name: ClassVar[str]  # the task's, and that of its section in a templates file
    unit: ClassVar[Unit] = ITEM
    reads: ClassVar[str] = "norms"  # the option that names its ratings
    required: ClassVar[list[str]]  # the columns that it writes, and that a file must have
    optional: ClassVar[list[str]] = []  # those that a file may leave out
    options: ClassVar[list[str]] = []  # those that it takes of the ones for some tasks only
    template_keys: ClassVar[Mapping[str, object]] = {}  # with their types

    @property
    def columns(self) -> list[str]:
        return [*self.required, *self.optional]

    @property
    def has_sentences(self) -> bool:
        """Whether each stimulus is a sentence that people could be shown."""
        return {"context", "target"} <= set(self.required)

    @property
    def all_options(self) -> list[str]:
        return [self.reads, *self.options]

    def read_norms(self, design: Design) -> Norms:
        if design.norms is None and self.unit != ITEM:
            raise InputError(f"{self.name} needs --norms, with {', '.join(self.unit.keys)}")
        source = DEFAULT_NORMS if design.norms is None else design.norms
        return read_norms(source, self.unit, design)

    def prepared(self, norms: pd.DataFrame, lexicon: Lexicon) -> pd.DataFrame:
        """The whole norms, checked against the templates' language."""
        return lexicon.prepare(norms) if self.unit == ITEM else norms

    def english_templates(self) -> Mapping[str, object]:
        path = Path(__file__).with_name("generators") / f"{self.name}.toml"
        return read_toml(path)[self.name] if path.is_file() else {}

    @abc.abstractmethod
    def generate(self, norms: pd.DataFrame, templates: Templates, design: Design) -> pd.DataFrame:
        """The norms' rows, each repeated for its stimuli, with this generator's columns."""

    def complete(self, stimuli: pd.DataFrame, design: Design) -> pd.DataFrame:
        """Check a stimulus file, and add what it may leave out."""
        for column in self.required:
            refuse_first(stimuli, stimuli[column] == "", f"the {column} is empty")
        return stimuli

    def quick(self, stimuli: pd.DataFrame) -> pd.DataFrame:
        return stimuli.drop_duplicates(self.unit.keys)
