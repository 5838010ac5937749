"""One DuckDB file that several processes use in turn.

A file open for writing shuts out every other process, so each operation takes a lock, attaches the file, does its
work and detaches it. Operations are short and must not be nested on one file.
"""

import threading
import time
from collections.abc import Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager, suppress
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


class _Busy(Exception):
    """Someone else has the file."""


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

    def rows_within(self, seconds: float, query: str, *parameters: object) -> list[tuple[Any, ...]] | None:
        """None if the file stays busy for that long."""
        deadline = time.monotonic() + seconds
        while time.monotonic() < deadline:
            with suppress(_Busy), self._attached(writable=False, wait=False) as cursor:
                return cursor.execute(query, parameters).fetchall()
            time.sleep(0.005)
        return None

    @contextmanager
    def _held(self, shared: bool, wait: bool) -> Iterator[None]:
        if not self._turn.acquire(blocking=wait):
            raise _Busy
        with ExitStack() as held:
            held.callback(self._turn.release)
            try:
                held.enter_context(locked(self.path.with_suffix(".lock"), shared=shared, wait=wait))
            except BlockingIOError:
                raise _Busy from None
            yield

    @contextmanager
    def _attached(self, writable: bool, wait: bool = True) -> Iterator[Cursor]:
        options = f"ROW_GROUP_SIZE {_ROW_GROUP}" if writable else "READ_ONLY"
        quoted = str(self.path).replace("'", "''")
        try:
            with self._held(not writable, wait):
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
