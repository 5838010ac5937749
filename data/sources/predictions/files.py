"""CSV and Parquet files as tables of a private DuckDB, which spills to disk what does not fit its memory."""

import glob
import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import duckdb

from casebench.data.errors import InputError
from casebench.data.terms import option
from casebench.data.wording import listed, quoted

Connection = duckdb.DuckDBPyConnection
MEMORY_LIMIT = "1GB"
MOST_COLUMNS = 2000
_NUMERIC = re.compile(r"U?(TINY|SMALL|BIG|HUGE)?INT(EGER)?|FLOAT|DOUBLE|DECIMAL\([\d, ]+\)")
# Types are taken from the whole file, and dates stay text, so that nothing is guessed from a sample.
_CSV = "read_csv(?, header = true, sample_size = -1, hive_partitioning = false, {})"
_BLANKS = "'', 'N/A', 'NaN', 'nan', 'NULL', 'null'"
# Among numbers NA is a blank. Among text it may be North America or Namibia, so types and cells are read apart.
_CSV_TYPES = _CSV.format(f"auto_type_candidates = ['BIGINT', 'DOUBLE', 'VARCHAR'], nullstr = [{_BLANKS}, 'NA']")
_CSV_CELLS = _CSV.format(f"all_varchar = true, nullstr = [{_BLANKS}]")
_PARQUET = "read_parquet(?, hive_partitioning = false)"


@dataclass(frozen=True)
class LogColumn:
    """`sql` is a name of our own, so that the user's never has to be part of a later query."""

    name: str
    sql: str
    type: str
    written: str | None = None
    """A further column with the cells of a CSV file as they are written, where 2.10 is not 2.1."""

    @property
    def numeric(self) -> bool:
        return bool(_NUMERIC.fullmatch(self.type))

    @property
    def text(self) -> str:
        return f"nullif(trim({self.sql}::VARCHAR), '')"

    @property
    def label(self) -> str:
        """As a dimension's value. A blank is the empty text."""
        if self.written or not self.numeric:
            return f"coalesce(trim({self.written or self.sql}::VARCHAR), '')"
        return rf"coalesce(regexp_replace(nullif({self.text}, 'nan'), '\.0+$', ''), '')"

    @property
    def number(self) -> str:
        """Null for anything but a finite number."""
        return f"CASE WHEN isfinite(try_cast({self.sql} AS DOUBLE)) THEN try_cast({self.sql} AS DOUBLE) END"


@dataclass(frozen=True)
class LogFile:
    """Its table also has `position`, each row's place in the file from 0."""

    name: str
    table: str
    columns: tuple[LogColumn, ...]
    rows: int

    def find(self, name: str | None) -> LogColumn | None:
        return next((c for c in self.columns if name and c.name.casefold() == name.strip().casefold()), None)

    def need(self, name: str, role: str) -> LogColumn:
        if column := self.find(name):
            return column
        names = listed([quoted(column.name) for column in self.columns], 30)
        raise InputError(f"{self.name}: there is no column {quoted(name)} for {option(role)}; its columns are {names}")


@contextmanager
def scratch_database() -> Iterator[Connection]:
    with TemporaryDirectory(prefix="casebench-") as folder:
        config: dict[str, Any] = {
            "memory_limit": MEMORY_LIMIT,
            "temp_directory": folder,
            "autoinstall_known_extensions": False,
            "autoload_known_extensions": False,
            "preserve_insertion_order": True,
        }
        with duckdb.connect(config=config) as db:
            db.execute("SET TimeZone = 'UTC'; SET enable_progress_bar = false")
            try:
                yield db
            except (duckdb.OutOfMemoryException, duckdb.IOException) as error:
                raise InputError(
                    f"There is no room to aggregate the log ({_cause(error)}); set TMPDIR to a disk with more space"
                ) from None


def load(db: Connection, source: str | Path, table: str, dimensions: Sequence[str] = ()) -> LogFile:
    path = Path(source)
    try:
        with path.open("rb") as file:
            start = file.read(4)
    except OSError as error:
        raise InputError(f"{path}: cannot be read ({error.strerror}); check the path") from None
    typed, where = start == b"PAR1", [glob.escape(str(path.resolve()))]
    types, reader = (_PARQUET, _PARQUET) if typed else (_CSV_TYPES, _CSV_CELLS)
    try:
        described = db.execute(f"DESCRIBE SELECT * FROM {types}", where).fetchall()
        if len(described) > MOST_COLUMNS:
            raise InputError(f"{path.name}: it has more than {MOST_COLUMNS:,} columns; keep the model's features only")
        verbatim = set() if typed else {name.strip().casefold() for name in dimensions}
        columns = tuple(
            LogColumn(name, f"{table}_{i}", kind, f"{table}_{i}_written" if name.casefold() in verbatim else None)
            for i, (name, kind) in enumerate((row[0].strip(), row[1]) for row in described)
        )
        renamed = ", ".join(
            f"#{place} AS {c.sql}" if typed or not c.numeric else f"nullif(#{place}, 'NA')::{c.type} AS {c.sql}"
            for place, c in enumerate(columns, 1)
        )
        renamed += "".join(f", #{place} AS {c.written}" for place, c in enumerate(columns, 1) if c.written)
        query = f"SELECT row_number() OVER () - 1 AS position, * FROM (SELECT {renamed} FROM {reader})"
        [(rows,)] = db.execute(f"CREATE TABLE {table} AS {query}", where).fetchall()
    except duckdb.OutOfMemoryException:
        raise
    except duckdb.Error as error:
        raise InputError(f"{path.name}: {_cause(error)}; save it as Parquet, or as UTF-8 CSV with a header") from None
    return LogFile(path.name, table, columns, rows)


def refuse(db: Connection, file: LogFile, column: LogColumn, wrong: str, remedy: str) -> None:
    """Name the first row for which the condition `wrong` holds, if there is one."""
    query = f"SELECT position, {column.text} FROM {file.table} WHERE {wrong} ORDER BY position LIMIT 1"
    for position, cell in db.execute(query).fetchall():
        place = f"{file.name}, record {position + 1:,}, column {quoted(column.name)}"
        raise InputError(f"{place}: {quoted(cell) if cell else 'an empty cell'} {remedy}")


def _cause(error: duckdb.Error) -> str:
    return str(error).partition("\n")[0].rpartition("Error: ")[2].rstrip(".")[:200]
