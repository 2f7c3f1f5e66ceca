"""What a task finds, and how it is to be shown."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import pandas as pd

OWN = "model"


@dataclass
class Findings:
    """`tables` has `scores` and `items`, and whatever else the run folder should keep."""

    tables: dict[str, pd.DataFrame]
    figures: dict[str, Any]
    notes: list[str] = field(default_factory=list)


class Figure(NamedTuple):
    """A number among the findings. It goes to the terminal and to results.csv."""

    key: str
    meaning: str  # may name other findings, as in {language}
    heading: str | None = None  # with one, the report's table shows it too
    interval: str | None = None  # the key of its 95% interval


class Panel(NamedTuple):
    axis: str
    labels: Mapping[str, str]  # by figure
    line_at: float = 0
    limits: tuple[float, float] | None = None


class DotChart(NamedTuple):
    """Some figures as dots, in a row for each model."""

    name: str
    title: str
    caption: str
    panels: list[Panel]


class Breakdown(NamedTuple):
    """A figure for each of several rows, beside other people's.

    Under `key`, the findings have a dictionary of rows for `OWN` and for each of the others.
    """

    key: str
    title: str
    caption: str
    row: str  # what a row is
    axis: str
    line_at: float
