"""The forms of Rosch's items, which are written out."""

import csv
import functools

from stimuli.norms.catalogue import DATA
from stimuli.norms.names import FORM_COLUMNS


@functools.cache
def _rows() -> dict[tuple[str, str], dict[str, str]]:
    with (DATA / "rosch1975.csv").open(encoding="utf-8") as file:
        return {(row["item"].lower(), row["category"]): row for row in csv.DictReader(file)}


def listed_forms(item: str, category: str) -> dict[str, str]:
    row = _rows().get((item.lower(), category))
    return {"name": row["item"], **{key: row[key] for key in FORM_COLUMNS}} if row else {}
