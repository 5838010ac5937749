"""A log's files as tables of a private DuckDB, which spills to disk what does not fit its memory."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

import duckdb

from casebench.data.errors import InputError
from casebench.data.scratch import scratch_folder
from casebench.data.terms import option
from casebench.data.wording import listed, quoted

Connection = duckdb.DuckDBPyConnection
MEMORY_LIMIT = "1GB"
MOST_COLUMNS = 2000
_NUMERIC = re.compile(r"U?(TINY|SMALL|BIG|HUGE)?INT(EGER)?|FLOAT|DOUBLE|DECIMAL\([\d, ]+\)")


@dataclass(frozen=True)
class LogTable:
    """Where a file's rows are. `sql` is a table that also has `position`, each row's place in the file from 0."""

    file: str
    sql: str
    separator: str | None = None
    encoding: str | None = None


@dataclass(frozen=True)
class LogColumn:
    """`sql` is a name of our own, so that the user's never has to be part of a later query."""

    table: LogTable
    name: str
    sql: str
    type: str
    exact: str = "false"
    """The condition that a cell was a number, in a column of text from a format that has types."""

    @property
    def numeric(self) -> bool:
        """Whether the file holds it as numbers. Text may spell numbers too."""
        return bool(_NUMERIC.fullmatch(self.type))

    @property
    def text(self) -> str:
        return f"nullif(trim({self.sql}::VARCHAR), '')"

    @property
    def number(self) -> str:
        """Null for anything but a finite number that is plainly written."""
        return f"CASE WHEN isfinite(try_cast({self.sql} AS DOUBLE)) THEN try_cast({self.sql} AS DOUBLE) END"

    def error(self, position: int, cell: str | None, problem: str) -> InputError:
        """`problem` continues a sentence that begins with the cell."""
        place = f"{self.table.file}, record {position + 1:,}, column {quoted(self.name)}"
        return InputError(f"{place}: {quoted(cell) if cell else 'an empty cell'} {problem}")


@dataclass(frozen=True)
class LogFile:
    table: LogTable
    columns: tuple[LogColumn, ...]
    rows: int

    @property
    def name(self) -> str:
        return self.table.file

    def find(self, name: str | None) -> LogColumn | None:
        """`scored_at` finds `Scored At`, unless another column is called just that."""
        return self._by_name.get(name.strip().casefold()) or self._by_name.get(name_key(name)) if name else None

    @cached_property
    def _by_name(self) -> dict[str, LogColumn]:
        return {key(column.name): column for key in (name_key, str.casefold) for column in reversed(self.columns)}

    def need(self, name: str, role: str) -> LogColumn:
        if column := self.find(name):
            return column
        names = listed([quoted(column.name) for column in self.columns], 30)
        raise InputError(f"{self.name}: there is no column {quoted(name)} for {option(role)}; its columns are {names}")


def name_key(name: str) -> str:
    return re.sub(r"[\s_]", "", name.casefold())


@contextmanager
def scratch_database() -> Iterator[tuple[Connection, Path]]:
    """With a folder that lasts as long."""
    with scratch_folder() as folder:
        config: dict[str, Any] = {
            "memory_limit": MEMORY_LIMIT,
            "temp_directory": str(folder),
            "autoinstall_known_extensions": False,
            "autoload_known_extensions": False,
            "preserve_insertion_order": True,
        }
        with duckdb.connect(config=config) as db:
            db.execute("SET TimeZone = 'UTC'; SET enable_progress_bar = false")
            try:
                yield db, folder
            except (duckdb.OutOfMemoryException, duckdb.IOException) as error:
                raise InputError(
                    f"There is no room to aggregate the log ({cause_of(error)}); set TMPDIR to a disk with more space"
                ) from None


def cause_of(error: duckdb.Error) -> str:
    return str(error).partition("\n")[0].rpartition("Error: ")[2].rstrip(".")[:200]
