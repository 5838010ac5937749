"""A look at a file's cells before any column has a role, so that a refused file can still be mapped."""

from dataclasses import dataclass

from casebench.data.errors import InputError
from casebench.data.importers import ImportOptions, Source
from casebench.data.importers.roles import METRICS, open_table
from casebench.data.importers.table import Table, read_table

_FIRST_ROWS = 3


@dataclass(frozen=True)
class Glimpse:
    file: str
    columns: tuple[str, ...]
    rows: tuple[tuple[str, ...], ...]


def glimpse(source: Source) -> Glimpse | None:
    """None for a file that has no table at all; reading it says why."""
    try:
        table = _table(source)
    except InputError:
        return None
    rows = zip(*(cells[:_FIRST_ROWS].to_pylist() for cells in table.columns.values()), strict=True)
    return Glimpse(table.file, tuple(table.columns), tuple(rows))


def _table(source: Source) -> Table:
    try:
        return open_table(source, METRICS, ImportOptions())[0]
    except InputError:
        return read_table(source, ImportOptions(), lambda row: 0)
