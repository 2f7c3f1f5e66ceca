"""Parquet, in which a few bytes can stand for gigabytes."""

import contextlib
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

from stimuli.errors import InputError
from stimuli.tables.grid import Grid, check_cells, check_size

_BATCH_ROWS = 4096


def parquet_grids(path: Path) -> list[Grid]:
    with _reading(path):
        _check_unpacked_size(path)
    return [Grid(enumerate(_rows(path)))]


def _rows(path: Path) -> Iterator[Sequence[object]]:
    import pyarrow.parquet as pq

    with _reading(path), pq.ParquetFile(path) as file:
        yield file.schema_arrow.names
        for batch in file.iter_batches(_BATCH_ROWS):
            yield from zip(*(column.to_pylist() for column in batch.columns), strict=True)


@contextlib.contextmanager
def _reading(path: Path) -> Iterator[None]:
    import pyarrow as pa

    try:
        yield
    except InputError:
        raise
    except (pa.ArrowException, OSError, ValueError, OverflowError) as error:
        raise InputError(f"{path}: this is not a Parquet file, or is damaged ({error})") from None


def _check_unpacked_size(path: Path) -> None:
    """The stated size counts a repeated text once, so such texts are measured unexpanded."""
    import pyarrow.parquet as pq

    layout = pq.read_metadata(path)
    groups = map(layout.row_group, range(layout.num_row_groups))
    chunks = [group.column(place) for group in groups for place in range(group.num_columns)]
    check_size(path, sum(chunk.total_uncompressed_size for chunk in chunks))
    check_cells(path, sum(chunk.num_values for chunk in chunks))
    repeated = {chunk.path_in_schema for chunk in chunks if chunk.has_dictionary_page}
    size = 0
    for batch in pq.ParquetFile(path, read_dictionary=list(repeated)).iter_batches(_BATCH_ROWS):
        size += sum(map(_expanded_size, batch.columns))
        check_size(path, size)


def _expanded_size(array: Any) -> int:
    import pyarrow as pa
    import pyarrow.compute as pc

    if isinstance(array, pa.StructArray):
        return sum(map(_expanded_size, array.flatten()))
    if pa.types.is_nested(array.type) and hasattr(array, "values"):
        return _expanded_size(array.values)
    if isinstance(array, pa.DictionaryArray) and not pa.types.is_primitive(array.type.value_type):
        return pc.sum(pc.binary_length(array.dictionary).take(array.indices)).as_py() or 0
    return int(array.nbytes)
