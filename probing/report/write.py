"""The Python face of `probe report`."""

import base64
import os
import warnings
from collections.abc import Sequence
from pathlib import Path

import matplotlib
import pandas as pd

from probing.analysis.covariates import covariate_names
from probing.progress import tracked
from probing.report.across_tasks import across_tasks
from probing.report.cells import as_latex
from probing.report.drawing import STYLE, family_looks, save
from probing.report.entries import Entry, find_entries
from probing.report.files import PAGE, replace_report
from probing.report.group_section import group_section
from probing.report.groups import grouped
from probing.report.overview import norms_label, overview
from probing.report.pages import render
from probing.report.parts import Section
from probing.version import VERSION
from stimuli import write_table
from stimuli.drafts import scratch_in

_FIRST_COLUMNS = ("section", "norms", "task", "model", "other_task", "other")


def write_report(
    folder: str | os.PathLike[str] = "results", *, covariates: str | Sequence[str] | None = None
) -> Path:
    """Write tables, figures and report.html, and return the page.

    Args:
        folder: The one that holds the run folders.
        covariates: What to partial out, in place of what each run was given.
    """
    folder = Path(folder).expanduser()
    entries = find_entries(folder, covariate_names(covariates))
    with scratch_in(folder) as draft:
        _write(entries, draft)
        return replace_report(draft, folder)


def _write(entries: list[Entry], folder: Path) -> None:
    groups, looks = grouped(entries), family_looks(entry.family for entry in entries)
    sections = [overview(groups)]
    for group in tracked("Testing the models", groups, [len(group.entries) for group in groups]):
        sections.append(group_section(group, norms_label(group, groups), looks))
    sections += across_tasks(groups)
    for caution in (caution for section in sections for caution in section.cautions):
        warnings.warn(caution, stacklevel=3)
    write_table(pd.DataFrame(entry.row for entry in entries), folder / "results.csv")
    _write_tables(sections, folder)
    citations = (text for one in entries for text in (one.task.citation, one.summary["citation"]))
    page = render(
        "page.html",
        sections=sections,
        images=_draw(sections, folder / "figures"),
        n_runs=len(entries),
        n_models=len({entry.summary["model"] for entry in entries}),
        is_split=len(groups) > len({(group.task.name, group.source) for group in groups}),
        citations=dict.fromkeys(filter(None, citations)),
        has_ngram=any(entry.summary["order"] for entry in entries),
        version=VERSION,
    )
    (folder / PAGE).write_text(page, encoding="utf-8")


def _write_tables(sections: list[Section], folder: Path) -> None:
    (folder / "tables").mkdir()
    files: dict[str, dict[str, pd.DataFrame]] = {}
    for section in sections:
        for name, rows in section.rows.items():
            if not rows.empty:
                files.setdefault(name, {})[section.name] = rows
        for table in section.tables:
            if table.name and not table.cells.empty:
                path = folder / "tables" / f"{section.name}_{table.name}.tex"
                path.write_text(as_latex(table.cells), encoding="utf-8")
    for name, parts in files.items():
        joined = pd.concat(parts, names=["section"]).reset_index("section")
        first = [column for column in _FIRST_COLUMNS if column in joined]
        write_table(joined[[*first, *joined.columns.drop(first)]], folder / f"{name}.csv")


def _draw(sections: list[Section], folder: Path) -> dict[str, str]:
    """Save each figure, and return its PNG in base 64 by name."""
    folder.mkdir()
    charts = [(f"{one.name}_{chart.name}", chart) for one in sections for chart in one.charts]
    images = {}
    with matplotlib.rc_context(STYLE):
        for name, chart in tracked("Drawing", charts, [1] * len(charts)):
            if figure := chart.draw():
                save(figure, folder / name)
                images[name] = base64.b64encode((folder / f"{name}.png").read_bytes()).decode()
    return images
