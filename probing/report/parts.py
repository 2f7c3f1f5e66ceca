"""What a page is made of."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import NamedTuple

import pandas as pd
from matplotlib.figure import Figure


class Chart(NamedTuple):
    name: str
    title: str
    caption: str
    draw: Callable[[], Figure | None]


class Table(NamedTuple):
    """With a name it is in plain view, and is written as LaTeX too. Without, it is folded away."""

    title: str
    cells: pd.DataFrame
    caption: str = ""
    name: str = ""


@dataclass
class Section:
    name: str
    title: str
    description: str = ""
    examples: list[str] = field(default_factory=list)
    small_print: list[str] = field(default_factory=list)
    cautions: list[str] = field(default_factory=list)
    tables: list[Table] = field(default_factory=list)
    charts: list[Chart] = field(default_factory=list)
    rows: dict[str, pd.DataFrame] = field(default_factory=dict)  # for the CSV files, by name
