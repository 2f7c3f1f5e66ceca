"""What the figures share: style, colours, the frame with a row for each model, and saving."""

import itertools
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.font_manager import get_font_names
from matplotlib.lines import Line2D

from probing.report.entries import BASELINE

WIDTH = 6.5  # inches: a journal's text block
WITHIN = "ρ with people, within categories"
GREY, INK = "#777777", "#222222"
# Okabe and Ito's colours, which colour-blind readers can tell apart.
PALETTE = ("#0072B2", "#D55E00", "#009E73", "#CC79A7", "#E69F00", "#56B4E9", "#000000")
_LEGEND_CHARACTERS, _HANDLE_CHARACTERS = 96, 6
MARKERS = "osD^vPX<"
# For scripts that matplotlib's own font lacks. All are TrueType, which a PDF can embed.
_OTHER_FONTS = (
    "Arial Unicode MS", "Microsoft YaHei", "Malgun Gothic", "Nirmala UI", "Droid Sans Fallback",
    "WenQuanYi Zen Hei", "Noto Sans Devanagari", "Noto Sans Thai",
)  # fmt: skip
STYLE: Any = {
    "axes.edgecolor": GREY,
    "axes.spines.right": False,
    "axes.spines.top": False,
    "axes.titlesize": 9,
    "font.family": ["DejaVu Sans", *filter(get_font_names().__contains__, _OTHER_FONTS)],
    "font.size": 8,
    "grid.color": "#e8e8e8",
    "legend.frameon": False,
    "pdf.fonttype": 42,  # journals refuse the default, Type 3
    "text.parse_math": False,  # a $ in a user's item is a dollar
    "text.usetex": False,
    "xtick.color": INK,
    "ytick.color": INK,
}
Looks = dict[str, dict[str, Any]]


def family_looks(families: Iterable[str]) -> Looks:
    named = sorted(set(families) - {BASELINE})
    looks = zip(named, itertools.cycle(PALETTE), itertools.cycle(MARKERS))
    return {BASELINE: {"color": GREY, "marker": "d"}} | {
        family: {"color": colour, "marker": marker} for family, colour, marker in looks
    }


def shortened(text: str, width: int = 34) -> str:
    return text if len(text) <= width else f"{text[: width // 2 - 1]}…{text[-(width // 2) :]}"


def model_rows(labels: Sequence[str], *x_labels: str) -> tuple[Figure, list[Axes]]:
    """A panel for each of `x_labels`, with the first model at the top, at y = 0."""
    figure = Figure((WIDTH, 1.05 + 0.21 * len(labels)), layout="constrained")
    panels = list(figure.subplots(1, len(x_labels), sharey=True, squeeze=False)[0])
    for panel, x_label in zip(panels, x_labels, strict=True):
        panel.set(xlabel=x_label, ylim=(len(labels) - 0.4, -0.6), axisbelow=True)
        panel.grid(True)
        panel.tick_params(axis="y", length=0)
        panel.spines["left"].set_visible(False)
    panels[0].set_yticks(range(len(labels)), [shortened(label) for label in labels])
    return figure, panels


def add_legend(figure: Figure, keys: Looks, always: bool = False) -> None:
    if len(keys) < 2 and not always:
        return
    handles = [
        Line2D([], [], **{"linestyle": "", "markersize": 5, **look}) for look in keys.values()
    ]
    labels = [shortened(label) for label in keys]
    lengths = np.array([len(label) + _HANDLE_CHARACTERS for label in labels])
    columns = len(labels)
    while columns > 1 and sum(map(max, np.array_split(lengths, columns))) > _LEGEND_CHARACTERS:
        columns -= 1
    figure.legend(
        handles,
        labels,
        loc="outside upper center",
        ncols=columns,
        handletextpad=0.3,
        columnspacing=1.2,
    )


def save(figure: Figure, stem: Path) -> None:
    figure.savefig(f"{stem}.png", dpi=200, pil_kwargs={"compress_level": 3})
    figure.set_layout_engine("none")  # laid out once, for both files
    figure.savefig(f"{stem}.pdf", metadata={"CreationDate": None})
