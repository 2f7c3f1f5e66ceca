"""The Python face of `probe report`."""

import base64
import os
from pathlib import Path

import jinja2
import matplotlib
import pandas as pd

from probing.report.drawing import STYLE, family_looks, save
from probing.report.files import PAGE, replace_report
from probing.report.groups import Entry, find_entries, grouped, result_row
from probing.report.parts import Section
from probing.report.sections import sections_of
from probing.version import VERSION
from stimuli import write_table
from stimuli.drafts import scratch_in


def write_report(folder: str | os.PathLike[str] = "results") -> Path:
    """Write tables, figures/ and report.html from the runs in `folder`, and return the page."""
    folder = Path(folder).expanduser()
    entries = find_entries(folder)
    with scratch_in(folder) as draft:
        _write(entries, draft)
        return replace_report(draft, folder)


def _write(entries: list[Entry], folder: Path) -> None:
    groups = grouped(entries)
    sections = sections_of(groups, family_looks(entry.family for entry in entries))
    results = pd.DataFrame(map(result_row, entries))
    write_table(results, folder / "results.csv")
    _write_joined({part.name: part.tests for part in sections}, folder / "comparisons.csv")
    _write_joined({part.name: part.items for part in sections}, folder / "side_by_side.csv")
    pages = jinja2.Environment(loader=jinja2.PackageLoader(__package__, ""), autoescape=True)
    pages.filters["cell"] = _cell
    page = pages.get_template("page.html").render(
        sections=sections,
        images=_draw(sections, folder / "figures"),
        n_runs=len(entries),
        n_models=results["model"].nunique(),
        is_split=len(groups) > results["task"].nunique(),
        citations=dict.fromkeys(
            filter(
                None,
                (
                    text
                    for entry in entries
                    for text in (entry.task.citation, entry.summary["citation"])
                ),
            )
        ),
        has_ngram=any(entry.summary["order"] for entry in entries),
        version=VERSION,
    )
    (folder / PAGE).write_text(page, encoding="utf-8")


def _write_joined(tables: dict[str, pd.DataFrame | None], path: Path) -> None:
    if present := {name: table for name, table in tables.items() if table is not None}:
        write_table(pd.concat(present, names=["section"]).reset_index("section"), path)


def _draw(sections: list[Section], folder: Path) -> dict[str, str]:
    """Save each figure, and return its PNG in base 64 by name."""
    folder.mkdir()
    images = {}
    with matplotlib.rc_context(STYLE):
        for section in sections:
            for chart in section.charts:
                if figure := chart.draw():
                    name = f"{section.name}_{chart.name}"
                    save(figure, folder / name)
                    images[name] = base64.b64encode((folder / f"{name}.png").read_bytes()).decode()
    return images


def _cell(value: object) -> str:
    if pd.isna(value):
        return "–"
    return f"{value:z.3f}" if isinstance(value, float) else str(value)
