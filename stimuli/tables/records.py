"""JSON, and JSON Lines."""

import io
import itertools
import json
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from stimuli.errors import InputError
from stimuli.tables.grid import Grid, check_cells


def json_lines_grids(path: Path, text: str) -> list[Grid]:
    lines = enumerate(io.StringIO(text, newline=None), 1)
    return [_grid(path, {row: _parsed(path, line, row) for row, line in lines if line.strip()})]


def json_grids(path: Path, text: str) -> list[Grid]:
    """A list of objects, alone or under a key, or an object of columns, as pandas writes."""
    content = _parsed(path, text, 1)
    if isinstance(content, list):
        return [_grid(path, dict(enumerate(content, 1)))]
    parts = content if isinstance(content, dict) else {}
    lists = {key: part for key, part in parts.items() if _is_records(part)}
    if lists:
        return [_grid(path, dict(enumerate(part, 1)), key) for key, part in lists.items()]
    return [_grid(path, dict(enumerate(_from_columns(path, parts), 1)))]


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


def _grid(path: Path, records: Mapping[int, Any], name: str | None = None) -> Grid:
    for row, record in records.items():
        if not isinstance(record, dict):
            raise InputError(f"{path}, row {row}: each row must be one JSON object")
    header = list(dict.fromkeys(key for record in records.values() for key in record))
    check_cells(path, len(header) * len(records))
    body = ((row, [record.get(key) for key in header]) for row, record in records.items())
    return Grid(itertools.chain([(0, header)], body), sheet=name)
