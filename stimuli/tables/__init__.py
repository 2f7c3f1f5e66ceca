"""Users' tables, in and out."""

from stimuli.tables.numeric import numbers
from stimuli.tables.reading import Source, read_table
from stimuli.tables.writing import check_writable, with_columns, write_table

__all__ = ["Source", "check_writable", "numbers", "read_table", "with_columns", "write_table"]
