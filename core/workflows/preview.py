"""A look at a file's cells before any column has a role, so that a refused file can still be mapped."""

from dataclasses import dataclass

from casebench.data.errors import InputError
from casebench.data.sources import ImportOptions, Source
from casebench.data.sources.roles import SCHEMAS, open_table

_FIRST_ROWS = 3


@dataclass(frozen=True)
class Glimpse:
    file: str
    columns: tuple[str, ...]
    rows: tuple[tuple[str, ...], ...]


def glimpse(
    source: Source, sheet: str | None = None, *, kind: str = "metrics", encoding: str | None = None
) -> Glimpse | None:
    """None for a file that has no table at all; reading it says why. `kind` may also be a key of `FURTHER_ROLES`."""
    try:
        table = open_table(source, SCHEMAS[kind], ImportOptions(sheet=sheet, encoding=encoding))
    except InputError:
        return None
    rows = zip(*(cells[:_FIRST_ROWS].to_pylist() for cells in table.columns.values()), strict=True)
    return Glimpse(table.file, tuple(table.columns), tuple(rows))
