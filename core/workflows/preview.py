"""A look at a file's cells before any column has a role, so that a refused file can still be mapped."""

from dataclasses import dataclass

from casebench.core.workflows.looking import look_at
from casebench.data.sources import ImportOptions, Source

_FIRST_ROWS = 3


@dataclass(frozen=True)
class Glimpse:
    file: str
    columns: tuple[str, ...]
    rows: tuple[tuple[str, ...], ...]


def glimpse(
    source: Source, sheet: str | None = None, *, kind: str = "metrics", encoding: str | None = None
) -> Glimpse | None:
    """None for a file that has no table at all; reading it says why. `kind` is as for `look_at`."""
    if not (look := look_at(source, ImportOptions(sheet=sheet, encoding=encoding), kind)):
        return None
    table = look.table
    rows = zip(*(cells[:_FIRST_ROWS].to_pylist() for cells in table.columns.values()), strict=True)
    return Glimpse(table.file, tuple(table.columns), tuple(rows))
