"""One DuckDB file that several processes use in turn.

A file open for writing shuts out every other process, so each operation takes a lock, attaches the file, does its
work and detaches it. Operations are short and must not be nested on one file.
"""

import threading
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import duckdb
import pyarrow as pa

from casebench.core.store.locks import locked
from casebench.data.errors import WorkspaceError

Cursor = duckdb.DuckDBPyConnection
Columns = Mapping[str, Any]

_ROW_GROUP = 2048
"""Every write rewrites a table's last row group; DuckDB's default size made that take seconds."""
_FILE_ERRORS = (OSError, duckdb.OperationalError, duckdb.InternalError, duckdb.FatalException)


def engine() -> Cursor:
    """An in-memory instance to attach files to. It never downloads an extension."""
    return duckdb.connect(config={"autoinstall_known_extensions": False, "temp_directory": ""})


class Database:
    def __init__(self, instance: Cursor, path: Path, alias: str) -> None:
        self.path = path
        self.alias = alias
        self._instance = instance
        self._turn = threading.Lock()

    @contextmanager
    def read(self) -> Iterator[Cursor]:
        with self._attached(writable=False) as cursor:
            yield cursor

    @contextmanager
    def write(self) -> Iterator[Cursor]:
        """One transaction: all of it is stored, or none."""
        with self._attached(writable=True) as cursor:
            cursor.begin()
            yield cursor
            cursor.commit()

    def rows(self, query: str, *parameters: object) -> list[tuple[Any, ...]]:
        with self.read() as cursor:
            return cursor.execute(query, parameters).fetchall()

    @contextmanager
    def _attached(self, writable: bool) -> Iterator[Cursor]:
        options = f"ROW_GROUP_SIZE {_ROW_GROUP}" if writable else "READ_ONLY"
        quoted = str(self.path).replace("'", "''")
        try:
            with self._turn, locked(self.path.with_suffix(".lock"), shared=not writable):
                cursor = self._instance.cursor()
                try:
                    cursor.execute(f"ATTACH '{quoted}' AS {self.alias} (TYPE duckdb, {options}); USE {self.alias}")
                    yield cursor
                finally:
                    cursor.close()
                    with self._instance.cursor() as closer:
                        closer.execute(f"DETACH DATABASE IF EXISTS {self.alias}")
        except _FILE_ERRORS as error:
            doing = "write" if writable else "read"
            raise WorkspaceError(f"Cannot {doing} {self.path}: {str(error).splitlines()[0]}") from error


def insert(cursor: Cursor, table: str, columns: Columns) -> None:
    """Append columns of equal length, by name, through Arrow."""
    incoming = pa.table(dict(columns))
    if incoming.num_rows:
        cursor.register("incoming", incoming)
        cursor.execute(f"INSERT INTO {table} BY NAME SELECT * FROM incoming")
        cursor.unregister("incoming")


def as_columns(rows: Sequence[Mapping[str, Any]]) -> Columns:
    return {name: [row[name] for row in rows] for name in rows[0]} if rows else {}


def named_rows(cursor: Cursor) -> list[dict[str, Any]]:
    names = [column[0] for column in cursor.description]
    return [dict(zip(names, row, strict=True)) for row in cursor.fetchall()]
