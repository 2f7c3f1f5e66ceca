"""JSON, and JSON Lines."""

import itertools
import json
from collections.abc import Callable, Iterable, Mapping
from pathlib import Path
from typing import Any

from stimuli.errors import InputError
from stimuli.tables.grid import Grid, check_cells
from stimuli.tables.text_file import TextFile

_Records = Iterable[tuple[int, Any]]  # each with its row


def json_lines_grids(file: TextFile) -> list[Grid]:
    def records() -> _Records:
        lines = enumerate(file, 1)
        return ((row, _parsed(file.path, line, row)) for row, line in lines if line.strip())

    return [_grid(file.path, records)]


def json_grids(file: TextFile) -> list[Grid]:
    """A list of objects, alone or under a key, or an object of columns, as pandas writes."""

    def grid(records: list[Any], name: str | None = None) -> Grid:
        return _grid(file.path, lambda: enumerate(records, 1), name)

    content = _parsed(file.path, file.read(), 1)
    if isinstance(content, list):
        return [grid(content)]
    parts = content if isinstance(content, dict) else {}
    lists = [grid(part, key) for key, part in parts.items() if _is_records(part)]
    return lists or [grid(_from_columns(file.path, parts))]


def _is_records(part: object) -> bool:
    return isinstance(part, list) and bool(part) and isinstance(part[0], dict)


def _from_columns(path: Path, columns: Mapping[str, Any]) -> list[dict[str, object]]:
    shapes = {
        (type(cells), len(cells)) if isinstance(cells, (list, dict)) else None
        for cells in columns.values()
    }
    if len(shapes) != 1 or None in shapes:
        raise InputError(f'{path}: write it as a list of rows: [{{"item": "robin", …}}, …]')
    records: dict[object, dict[str, object]] = {}
    for heading, cells in columns.items():
        for label, cell in cells.items() if isinstance(cells, dict) else enumerate(cells):
            records.setdefault(label, {})[heading] = cell
    return list(records.values())


def _parsed(path: Path, text: str, row: int) -> Any:
    try:
        content = json.loads(text)
        if "\\ud" in text or "\\uD" in text:  # half a surrogate pair could never be written
            json.dumps(content, ensure_ascii=False).encode()
    except json.JSONDecodeError as error:
        row += text.rstrip().count("\n", 0, error.pos)
        raise InputError(f"{path}, row {row}: this is not JSON ({error.msg})") from None
    except RecursionError:
        raise InputError(f"{path}, row {row}: it is nested too deeply to be a table") from None
    except ValueError as error:
        raise InputError(f"{path}, row {row}: a value cannot be read ({error})") from None
    return content


def _grid(path: Path, records: Callable[[], _Records], name: str | None = None) -> Grid:
    """The records are gone through twice, since any of them may bring a heading."""
    headings: dict[str, None] = {}
    n_records = 0
    for row, record in records():
        if not isinstance(record, dict):
            raise InputError(f"{path}, row {row}: each row must be one JSON object")
        headings |= dict.fromkeys(record)
        n_records += 1
    check_cells(path, len(headings) * n_records)
    body = ((row, list(map(record.get, headings))) for row, record in records())
    return Grid(itertools.chain([(0, list(headings))], body), sheet=name)
