"""What a page is made of."""

from collections.abc import Callable
from dataclasses import dataclass, field

import pandas as pd
from matplotlib.figure import Figure


@dataclass
class Chart:
    name: str
    title: str
    caption: str
    draw: Callable[[], Figure | None]


@dataclass
class Section:
    name: str
    title: str
    conditions: str = ""
    results: pd.DataFrame | None = None
    charts: list[Chart] = field(default_factory=list)
    details: dict[str, pd.DataFrame] = field(default_factory=dict)
    tests: pd.DataFrame | None = None  # for comparisons.csv
    items: pd.DataFrame | None = None  # for side_by_side.csv
