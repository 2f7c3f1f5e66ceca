"""Putting a report into a folder that may hold the user's files too."""

import contextlib
import os
import re
import warnings
from collections.abc import Iterator
from pathlib import Path

from probing.folders import checksum, numbered, unchanged_files, write_record
from stimuli.drafts import drafted

PAGE, _RECORD = "report.html", ".report.json"
# Release 0.1.0 kept no record. Its page names its figures, and its tables begin like this.
_OLD_PAGE = re.compile(r"typicality-probing 0\.1\.0, with each number's signature")
_OLD_FIGURE = re.compile(r"<code>([\w-]+)\.pdf</code></figcaption>")
_OLD_HEADERS = {
    "results.csv": "task,model,family,parameters,source,quick,n_items,rho,ci_low,ci_high,",
    "comparisons.csv": "section,model,other,difference,ci_low,ci_high,p,p_holm",
    "side_by_side.csv": "section,model,item,category,rating,typicality,",
}
_CLOCK_SLACK_SECONDS = 2


def replace_report(draft: Path, folder: Path) -> Path:
    """Move the draft's files in, and return the page. Only our last report's files make way."""
    _set_old_report_aside(folder)
    record = folder / _RECORD
    for name, unchanged in unchanged_files(record).items():
        if unchanged and name != _RECORD and _is_in_report(name):
            (folder / name).unlink(missing_ok=True)
    places = {
        file: _free_name(folder / file.relative_to(draft))
        for file in sorted(draft.rglob("*"))
        if file.is_file()
    }
    sums = {place.relative_to(folder).as_posix(): checksum(file) for file, place in places.items()}
    with drafted(record) as new:  # first, so that a report cut short is still known as ours
        write_record(new, {}, sums)
    for file, place in places.items():
        place.parent.mkdir(exist_ok=True)
        file.replace(place)
    return places[draft / PAGE]


def _is_in_report(name: str) -> bool:
    return not Path(name).is_absolute() and ".." not in Path(name).parts


def _free_name(path: Path) -> Path:
    free = next(name for name in numbered(path, path.suffix) if not os.path.lexists(name))
    if free != path:
        warnings.warn(f"{path} is not as the report left it, so {free} is written.", stacklevel=2)
    return free


def _set_old_report_aside(folder: Path) -> None:
    """Moved and not deleted, since nothing shows that its files are unedited."""
    if files := list(_old_report(folder)):
        aside = next(name for name in numbered(folder / "earlier-report") if not name.exists())
        for file in files:
            (aside / file.relative_to(folder)).parent.mkdir(parents=True, exist_ok=True)
            file.rename(aside / file.relative_to(folder))
        warnings.warn(f"The report from release 0.1.0 is now in {aside}.", stacklevel=2)


def _old_report(folder: Path) -> Iterator[Path]:
    page = folder / PAGE
    text = page.read_text(encoding="utf-8", errors="replace") if page.is_file() else ""
    if not _OLD_PAGE.search(text):
        return
    figures = [
        f"figures/{name}.{end}" for name in _OLD_FIGURE.findall(text) for end in ("png", "pdf")
    ]
    written_by = page.stat().st_mtime + _CLOCK_SLACK_SECONDS
    for name, opening in (_OLD_HEADERS | dict.fromkeys([*figures, PAGE], "")).items():
        with contextlib.suppress(FileNotFoundError):
            content = (folder / name).read_bytes().removeprefix("\ufeff".encode())
            if (
                content.startswith(opening.encode())
                and (folder / name).stat().st_mtime <= written_by
            ):
                yield folder / name
