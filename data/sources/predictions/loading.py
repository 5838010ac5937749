"""From a file to a table. DuckDB reads Parquet and large, plain CSV; the reader of metrics files takes the rest."""

import glob
import io
from collections.abc import Collection, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

import duckdb
import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from casebench.data.errors import InputError
from casebench.data.sources.cells import filled, matches, tidied
from casebench.data.sources.limits import MAX_BYTES
from casebench.data.sources.predictions.files import (
    MOST_COLUMNS,
    Connection,
    LogColumn,
    LogFile,
    LogTable,
    cause_of,
    name_key,
    scratch_database,
)
from casebench.data.sources.records import ImportOptions, Note, Source, Upload
from casebench.data.sources.table import Table, read_table

LARGE = 16 * 10**6
"""In bytes. Beyond it, reading a file in Python takes seconds, and many times its size in memory."""
_OPENING = 2**16
_PARQUET = "read_parquet(?, hive_partitioning = false)"
_CSV = "read_csv(?, header = true, all_varchar = true, hive_partitioning = false)"


def log_columns(source: Source, encoding: str | None = None) -> tuple[str, ...]:
    """The names of a log's columns. Of delimited text, only the beginning is read."""
    name, opening = _name_of(source), _opening(source)
    if _is_parquet(opening):
        with scratch_database() as (db, folder):
            try:
                return tuple(_described(db, _PARQUET, _on_disk(source, folder / "log"))[0])
            except duckdb.Error as error:
                raise _damaged(name, error) from None
    options = ImportOptions(encoding=encoding)
    # The beginning of a workbook or a packed file is no file.
    with suppress(InputError):
        return tuple(_as_table(Upload(name, opening[: opening.rfind(b"\n") + 1]), options, ()).columns)
    return tuple(_as_table(source, options, ()).columns)


@dataclass(frozen=True)
class LogLoader:
    """`named` are the columns that the user named, which tell a header from a title."""

    db: Connection
    folder: Path
    options: ImportOptions
    named: Collection[str]
    notes: list[Note]

    def load(self, source: Source, table: str) -> LogFile:
        name, typed, size = _name_of(source), _is_parquet(_opening(source)), _size_of(source)
        if typed or (size > LARGE and not self.options.encoding):
            try:
                if file := self._directly(name, _on_disk(source, self.folder / table), table, typed):
                    return file
            except duckdb.OutOfMemoryException:
                raise
            except duckdb.Error as error:
                if typed:
                    raise _damaged(name, error) from None
                if size > MAX_BYTES:
                    raise InputError(f"{name}: {cause_of(error)}; save it as Parquet, or as plain UTF-8 CSV") from None
        return self._from_table(_as_table(source, self.options, self.named), table)

    def _directly(self, name: str, path: str, sql: str, typed: bool) -> LogFile | None:
        """None if what DuckDB takes for the header is not one."""
        reader = _PARQUET if typed else _CSV
        names, types = _described(self.db, reader, path)
        if not (typed or _count_named(names, self.named)):
            return None
        _check_width(name, len(names))
        [(separator,)] = (
            [(None,)] if typed else self.db.execute("SELECT Delimiter FROM sniff_csv(?)", [path]).fetchall()
        )
        table = LogTable(name, sql, separator, None if typed else "utf-8")
        columns = tuple(LogColumn(table, names[n], f"{sql}_{n}", kind) for n, kind in enumerate(types))
        renamed = ", ".join(f"#{place} AS {column.sql}" for place, column in enumerate(columns, 1))
        used = "true" if typed else f"coalesce({', '.join(column.sql for column in columns)}) IS NOT NULL"
        query = f"SELECT row_number() OVER () - 1 AS position, * FROM (SELECT {renamed} FROM {reader}) WHERE {used}"
        [(rows,)] = self.db.execute(f"CREATE TABLE {sql} AS {query}", [path]).fetchall()
        return LogFile(table, columns, rows)

    def _from_table(self, read: Table, sql: str) -> LogFile:
        _check_width(read.file, len(read.columns))
        self.notes.extend(read.notes)
        table, columns = LogTable(read.file, sql, read.separator, read.encoding), []
        arrays = {"position": pa.array(np.arange(len(read)))}
        for place, (name, cells) in enumerate(read.columns.items()):
            own, present, exact = f"{sql}_{place}", filled(cells), read.typed(name)
            arrays[own] = pc.if_else(present, cells, None)
            if not exact.any():
                columns.append(LogColumn(table, name, own, "VARCHAR"))
            elif exact[present].all():
                whole = matches(cells, r"-?\d{0,18}").all()
                arrays[own] = arrays[own].cast(pa.int64() if whole else pa.float64())
                columns.append(LogColumn(table, name, own, "BIGINT" if whole else "DOUBLE"))
            else:
                arrays[f"{own}_exact"] = pa.array(exact)
                columns.append(LogColumn(table, name, own, "VARCHAR", f"{own}_exact"))
        self.db.from_arrow(pa.table(arrays)).create(sql)
        return LogFile(table, tuple(columns), len(read))


def _as_table(source: Source, options: ImportOptions, named: Collection[str]) -> Table:
    return read_table(source, options, lambda cells: _count_named(cells, named), "predictions")


def _count_named(cells: Sequence[str], named: Collection[str]) -> int:
    return len(set(map(name_key, cells)) & set(map(name_key, named)))


def _described(db: Connection, reader: str, path: str) -> tuple[list[str], list[str]]:
    """The columns' names and types."""
    rows = db.execute(f"DESCRIBE SELECT * FROM {reader}", [path]).fetchall()
    names = tidied(pa.array([row[0] for row in rows], pa.string())).to_pylist()
    return [" ".join(name.split()) for name in names], [row[1] for row in rows]


def _check_width(file: str, columns: int) -> None:
    if columns > MOST_COLUMNS:
        raise InputError(f"{file}: it has more than {MOST_COLUMNS:,} columns; keep the model's features only")


def _damaged(file: str, error: duckdb.Error) -> InputError:
    return InputError(f"{file}: this Parquet file cannot be read ({cause_of(error)}); export it again")


def _name_of(source: Source) -> str:
    if not isinstance(source, str | Path | Upload):
        raise InputError(f"A prediction log must be the path of a file, not a {type(source).__name__}")
    return source.name if isinstance(source, Upload) else Path(source).name


def _size_of(source: Source) -> int:
    return len(source.content) if isinstance(source, Upload) else Path(source).stat().st_size


def _opening(source: Source) -> bytes:
    """Nothing of a pipe, which can be read only once."""
    if not isinstance(source, Upload) and Path(source).is_fifo():
        return b""
    try:
        with io.BytesIO(source.content) if isinstance(source, Upload) else Path(source).open("rb") as stream:
            return stream.read(_OPENING)
    except OSError as error:
        raise InputError(f"{source}: cannot be read ({error.strerror}); check the path") from None


def _is_parquet(opening: bytes) -> bool:
    return opening.startswith(b"PAR1") and opening[4:5] < b" "


def _on_disk(source: Source, spare: Path) -> str:
    """As DuckDB takes a path. An upload is written to `spare`, never under its own name."""
    if isinstance(source, Upload):
        spare.write_bytes(source.content)
    return glob.escape(str((spare if isinstance(source, Upload) else Path(source)).resolve()))
