"""A comparison of classifier measures, as a folder with its scatter plot."""

import json
from pathlib import Path
from typing import TYPE_CHECKING, Any

import matplotlib
from matplotlib.figure import Figure

from probing.folders import keep, table_checksum
from probing.report.drawing import GREY, PALETTE, STYLE, add_legend, save
from stimuli import write_table
from stimuli.drafts import scratch_in

if TYPE_CHECKING:
    from probing.classifier.compare import Comparison


def save_comparison(comparison: "Comparison", out: Path) -> Path:
    folder = out / comparison.settings.folder_name(
        "compare", comparison.concept, table_checksum(comparison.scores)
    )
    with scratch_in(out) as draft, matplotlib.rc_context(STYLE):
        write_table(comparison.measures, draft / "measures.csv")
        write_table(comparison.scores, draft / "scores.csv")
        save(_scatter(comparison), draft / "scatter")
        summary = {name: getattr(comparison, name) for name in ("concept", "chosen", "signature")}
        measures = json.loads(comparison.measures.to_json(orient="records"))
        kept = keep(
            draft, folder, "comparison.json", {"format": 1, **summary, "measures": measures}
        )
    return Path(kept["folder"])


def _scatter(comparison: "Comparison") -> Figure:
    scores, name = comparison.scores, comparison.chosen
    figure = Figure((4.8, 4), layout="constrained")
    panel = figure.subplots()
    keys = {}
    for is_member, some in scores.groupby(scores.get("label alone", [0] * len(scores))):
        look: dict[str, Any] = {
            "color": PALETTE[1] if is_member else PALETTE[0],
            "marker": "^" if is_member else "o",
        }
        keys[comparison.concept if is_member else "other"] = look
        panel.plot(some[name], some["typicality"], linestyle="", ms=3.5, mew=0, alpha=0.55, **look)
    panel.axvline(0, color=GREY, linewidth=0.8)
    r = comparison.measures.set_index("measure")["r"][name]
    panel.set(xlabel=name.replace("tau", "τ"), ylabel="Human typicality")
    panel.set_title(f"r = {r:.2f}", loc="left")
    add_legend(figure, keys)
    return figure
