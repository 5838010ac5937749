"""One DuckDB file that several processes use in turn.

A file open for writing shuts out every other process, so each operation takes a lock, attaches the file, does its
work and detaches it. Operations are short and must not be nested on one file.
"""

import re
import threading
import time
from collections.abc import Iterator, Mapping, Sequence
from contextlib import AbstractContextManager, ExitStack, contextmanager, suppress
from pathlib import Path
from typing import Any

import duckdb
import pyarrow as pa

from casebench.core.support.atomic import flush
from casebench.data.errors import WorkspaceError
from casebench.data.locks import locked
from casebench.data.terms import action, option

Cursor = duckdb.DuckDBPyConnection
Columns = Mapping[str, Any]

_ROW_GROUP = 2048
"""Every write rewrites a table's last row group; DuckDB's default size made that take seconds."""
_SETTLED_SECONDS = 2.1
"""Some file systems keep times to two seconds, so until then a second write could leave the same time."""
_FINER = 100
"""One that keeps fractions of a second goes by the system's tick, which is at least this many times shorter."""
_STAGING_SECONDS = 60
"""After so long without a write, an import may have been killed, and the file is trusted only by its own time."""
_HEADER_BYTES = 3 * 4096
_FILE_ERRORS = (OSError, duckdb.OperationalError, duckdb.InternalError, duckdb.FatalException)
_NO_ROOM = re.compile("No space left|File too large|quota exceeded|not enough space", re.IGNORECASE)
_DAMAGE = re.compile("corrupt|checksum|not a valid DuckDB|read enough bytes|serializ", re.IGNORECASE)
_spare_engines: list[Cursor] = []


def engine() -> Cursor:
    """An in-memory instance to attach files to. It never downloads an extension."""
    # On long JSON and packed bytes, these take three times as long as what is left, and give a larger file.
    slow = {"disabled_compression_methods": "fsst,dict_fsst,dictionary"}
    return duckdb.connect(config={"autoinstall_known_extensions": False, "temp_directory": "", **slow})


@contextmanager
def _spare_engine() -> Iterator[Cursor]:
    """Starting one takes longer than most writes, so it is kept for the next use unless this one fails."""
    try:
        spare = _spare_engines.pop()
    except IndexError:
        spare = engine()
    try:
        yield spare
    except BaseException:
        spare.close()
        raise
    _spare_engines.append(spare)


def damaged(path: Path, problem: str) -> WorkspaceError:
    return WorkspaceError(
        f"{path} {problem}. Nothing was overwritten. Put a sound copy back, restore a backup with "
        f"{action('restore')} and {option('replace', True)}, or start afresh in another folder with {option('folder')}."
    )


def foreign_entry(where: str) -> WorkspaceError:
    finding = f"Find it with {action('record verify')}"
    return WorkspaceError(f"{where} holds an entry that Casebench did not write. {finding}.")


def _quoted(path: Path) -> str:
    return "'" + str(path).replace("'", "''") + "'"


class _Busy(Exception):
    """Someone else has the file."""


class Database:
    def __init__(self, instance: Cursor, path: Path, alias: str) -> None:
        self.path = path
        self.log = path.with_name(f"{path.name}.wal")
        """Writes that are committed but not yet in the file, after a crash or on a full disk."""
        self._staged = path.with_suffix(".staged")
        """While rows are only being staged, it holds the stamp from before them. Any other write removes it first."""
        self.alias = alias
        self._instance = instance
        self._turn = threading.Lock()
        self._written_size = 0
        """As this process last left the file. Only a first write, or a file that has shrunk since, needs checking."""

    def read(self) -> AbstractContextManager[Cursor]:
        return self._attached(writable=False)

    @contextmanager
    def write(self, *, staging: bool = False) -> Iterator[Cursor]:
        """One transaction: all of it is stored, or none.

        `staging` says that nothing reads its rows until a later write publishes them, so what pages keep stays true.
        """
        with self._attached(writable=True, staging=staging) as cursor:
            cursor.begin()
            yield cursor
            cursor.commit()

    def create(self, tables: str) -> None:
        """Built under another name, so that a file of this name is whole unless it was damaged later."""
        partial = self.path.with_suffix(".partial")
        with self._explained("create"), self.held():
            for leftover in (partial, partial.with_suffix(".partial.wal")):
                leftover.unlink(missing_ok=True)
            with self._cursor(partial, writable=True) as cursor:
                cursor.execute(f"BEGIN; {tables}; COMMIT; CHECKPOINT {self.alias}")
            self._written_size = partial.replace(self.path).stat().st_size
            flush(self.path.parent)

    def stamp(self) -> str | None:
        """Equal stamps mean equal content, but for staged rows. None while the file is written, or was just now."""
        if before := self._stamp_before_staging():
            return before
        with suppress(OSError):
            state = self.path.stat()
            unsettled = _SETTLED_SECONDS / (_FINER if state.st_mtime_ns % 10**9 else 1)
            if time.time() - state.st_mtime > unsettled and not self.log.exists():
                return f"{state.st_ino} {state.st_size} {state.st_mtime_ns} {state.st_ctime_ns}"
        return None

    def is_at_rest(self) -> bool:
        """Nothing has been written for a while, but for staged rows, so what is read now is likely to stay true."""
        if self._stamp_before_staging():
            return True
        with suppress(OSError):
            return time.time() - self.path.stat().st_mtime > _SETTLED_SECONDS and not self.log.exists()
        return False

    def _stamp_before_staging(self) -> str | None:
        with suppress(OSError):
            if time.time() - self._staged.stat().st_mtime < _STAGING_SECONDS:
                return self._staged.read_text(errors="replace")
        return None

    def _keep_stamp(self) -> None:
        if not self._stamp_before_staging():
            self._staged.write_text(self.stamp() or str(time.time_ns()))
        self._staged.touch()

    @contextmanager
    def held(self, *, shared: bool = False, wait: bool = True, staging: bool = False) -> Iterator[None]:
        """Keep others from the file without opening it, to copy or move it."""
        if not self._turn.acquire(blocking=wait):
            raise _Busy
        with ExitStack() as held:
            held.callback(self._turn.release)
            try:
                held.enter_context(locked(self.path.with_suffix(".lock"), shared=shared, wait=wait))
            except BlockingIOError:
                raise _Busy from None
            if staging:
                self._keep_stamp()
            elif not shared:
                self._staged.unlink(missing_ok=True)
            yield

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
    def _attached(self, writable: bool, wait: bool = True, staging: bool = False) -> Iterator[Cursor]:
        with (
            self._explained("write" if writable else "read"),
            self.held(shared=not writable, wait=wait, staging=staging),
        ):
            # DuckDB would put a new database in the place of either.
            if not self.path.exists():
                raise damaged(self.path, "is missing")
            if not (size := self.path.stat().st_size):
                raise damaged(self.path, "is empty")
            if writable and not 0 < self._written_size <= size and not self.log.exists():
                self._refuse_if_short(size)
            with self._cursor(self.path, writable) as cursor:
                yield cursor
            if writable:
                self._written_size = self.path.stat().st_size

    def _refuse_if_short(self, size: int) -> None:
        """DuckDB notices a lost end only when it reads there, and until then would go on writing."""
        # An instance of its own, because the pragma visits every attached file, and another thread may have one.
        with _spare_engine() as alone:
            alone.execute(f"ATTACH {_quoted(self.path)} AS checked (TYPE duckdb, READ_ONLY)")
            [(needed,)] = alone.execute("SELECT max(used_blocks * block_size) FROM pragma_database_size()").fetchall()
            alone.execute("DETACH checked")
        if size < _HEADER_BYTES + needed:
            raise damaged(self.path, "is cut short")

    @contextmanager
    def _cursor(self, path: Path, writable: bool) -> Iterator[Cursor]:
        options = f"ROW_GROUP_SIZE {_ROW_GROUP}" if writable else "READ_ONLY"
        cursor = self._instance.cursor()
        try:
            cursor.execute(f"ATTACH {_quoted(path)} AS {self.alias} (TYPE duckdb, {options}); USE {self.alias}")
            yield cursor
        finally:
            cursor.close()
            # Detaching folds the log into the file. If that fails, what was committed is still safe in the log.
            with self._instance.cursor() as closer, suppress(*_FILE_ERRORS):
                closer.execute(f"DETACH DATABASE IF EXISTS {self.alias}")

    @contextmanager
    def _explained(self, doing: str) -> Iterator[None]:
        try:
            yield
        except (OSError, duckdb.Error) as error:
            if "Malformed JSON" in str(error):
                raise foreign_entry(f"The workspace {self.path.parent}") from error
            # DuckDB reports a failed checksum under the base class of its errors.
            if not isinstance(error, _FILE_ERRORS) and type(error) is not duckdb.Error:
                raise
            cause = str(error).partition("\n")[0].rstrip(".")
            plain = cause.replace(str(self.path.parent), "")
            if _NO_ROOM.search(plain):
                raise WorkspaceError(
                    f"Cannot {doing} {self.path}: the disk is full, or a quota is used up. What was stored before is "
                    "safe. Free some space, and try again."
                ) from error
            if _DAMAGE.search(plain):
                raise damaged(self.path, f"is damaged or cut short ({cause})") from error
            raise WorkspaceError(f"Cannot {doing} {self.path}: {cause}.") from error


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
