"""A column's values as SQL. DuckDB reads what is plainly written, and any other spelling means what it does in a
metrics file."""

from collections import defaultdict
from dataclasses import replace

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from casebench.data.sources.cells import Cells, first, tidied
from casebench.data.sources.dates import FIRST_YEAR, LAST_YEAR
from casebench.data.sources.numbers import read_numbers, without_value
from casebench.data.sources.predictions.files import Connection, LogColumn, LogTable
from casebench.data.sources.predictions.spelled import SpellingTable, not_numbers
from casebench.data.sources.records import ImportOptions, Note
from casebench.data.sources.times import read_times
from casebench.data.wording import quoted

LARGEST = 1e30
"""Of a prediction or a target. Means are rounded to single precision, which ends soon after."""
_PLAIN_EPOCHS = (1e9, 2e9)
"""2001 to 2033, in seconds. No other way to write a time as a number comes into this range."""
_SAMPLE, _FLAG_SPELLINGS = 5000, 20


class LogValues:
    """What it returns can be selected from `source(table)`."""

    def __init__(self, db: Connection, options: ImportOptions, notes: list[Note]) -> None:
        self.db, self.notes, self._options = db, notes, options
        self._beside: dict[LogTable, list[str]] = defaultdict(list)
        self.witnesses: dict[LogTable, LogColumn] = {}
        """In each file, a column of numbers that may show the decimal mark where another's 1.234 leaves doubt."""

    def source(self, table: LogTable) -> str:
        return " POSITIONAL JOIN ".join([table.sql, *self._beside[table]])

    def numbers(self, column: LogColumn, problem: str | None = None) -> str:
        """A cell with other text is refused with `problem`. Without one it is missing, with a warning."""
        if column.numeric or column.type == "BOOLEAN":
            return column.number
        odd = self.spellings(column, f"{column.text} IS NOT NULL AND {column.number} IS NULL")
        stray = not_numbers(odd.cells)
        if stray.any():
            if problem:
                raise odd.error(column.name, first(stray), problem)
            example = f"{quoted(odd.cells[first(stray)].as_py())} in record {odd.rows[first(stray)] + 1:,}"
            odd.note(
                "warning", f"text among the numbers of {quoted(column.name)} is read as missing, such as {example}"
            )
        pointed = self._options.decimal == "." or (not self._options.decimal and column.table.separator != ";")
        if pointed and (stray | without_value(odd.cells)).all():
            # For what it has to say of infinities.
            read_numbers(_blanked(odd, odd.cells.filter(stray)), column.name)
            return column.number
        every = _blanked(self.spellings(column), odd.cells.filter(stray))
        return self.respelled(every, pa.array(read_numbers(every, column.name), from_pandas=True))

    def amounts(self, column: LogColumn, problem: str) -> str:
        """As `numbers`, for a column that is summed."""
        number = self.numbers(column, problem)
        self.refuse(column, f"abs({number}) > {LARGEST}", "is too large; leave it blank if unknown")
        return number

    def flags(self, column: LogColumn) -> tuple[str, str]:
        """True and false as 1 and 0, and the condition that a cell holds anything else."""
        if column.numeric or column.type == "BOOLEAN":
            return column.number, f"{column.number} NOT IN (0, 1)"
        plain = "coalesce(try_cast({0} AS DOUBLE), try_cast({0} AS BOOLEAN)::DOUBLE)"
        value = plain.format(column.text)
        odd = self.spellings(column, f"{column.text} IS NOT NULL AND coalesce({value}, -1) NOT IN (0, 1)")
        if len(odd):
            # No flag has digit groups, so a comma can only be a decimal mark.
            cells = pc.if_else(without_value(odd.cells), None, pc.replace_substring(odd.cells, ",", "."))
            text = self.respelled(odd, cells, column.text)
            value = f"CASE WHEN {text} IS NOT NULL THEN coalesce({plain.format(text)}, -1) END"
        return value, f"{value} NOT IN (0, 1)"

    def are_flags(self, column: LogColumn) -> bool:
        # The first rows settle it for nearly every other column, before its spellings are gathered.
        query = (
            f"SELECT approx_count_distinct(x) FROM (SELECT {column.text} AS x FROM {column.table.sql} LIMIT {_SAMPLE})"
        )
        [(different,)] = self.db.execute(query).fetchall()
        return different <= _FLAG_SPELLINGS and not self.holds(column, self.flags(column)[1])

    def times(self, column: LogColumn) -> str:
        """In microseconds."""
        typed, (low, high) = column.type.startswith(("TIMESTAMP", "DATE")), _PLAIN_EPOCHS
        for per_second in () if typed else (1.0, 1e3, 1e6, 1e9):
            if not self.holds(column, f"({column.number} / {per_second} BETWEEN {low} AND {high}) IS NOT TRUE"):
                return f"({column.number} * {1e6 / per_second})::BIGINT"
        stamp = f"try_cast({column.sql if typed else column.text} AS TIMESTAMPTZ)"
        # A year of two digits would otherwise be read as the first century's.
        plain = f"year({stamp}) BETWEEN {FIRST_YEAR} AND {LAST_YEAR}"
        plain += "" if typed else rf" AND regexp_matches({column.text}, '^\d{{4}}\D')"
        shifted = self._options.timezone and column.type != "TIMESTAMP WITH TIME ZONE"
        if not (column.numeric or shifted or self.holds(column, f"({plain}) IS NOT TRUE")):
            return f"epoch_us({stamp})"
        every = self.spellings(column)
        return self.respelled(every, pa.array(read_times(every, column.name)))

    def holds(self, column: LogColumn, condition: str) -> bool:
        """Whether any row meets it."""
        return bool(self.db.execute(f"SELECT 1 FROM {self.source(column.table)} WHERE {condition} LIMIT 1").fetchall())

    def refuse(self, column: LogColumn, wrong: str, problem: str) -> None:
        """Name the first row for which the condition `wrong` holds, if there is one."""
        query = f"SELECT position, {column.text} FROM {self.source(column.table)} WHERE {wrong} ORDER BY 1 LIMIT 1"
        for position, cell in self.db.execute(query).fetchall():
            raise column.error(position, cell, problem)

    def sample(self, column: LogColumn) -> Cells:
        """The first cells that hold a value."""
        cells, offset = pa.array([], pa.string()), 0
        query = f"SELECT {column.text} FROM {column.table.sql} WHERE {column.text} IS NOT NULL"
        while not len(cells):
            found = self.db.sql(f"{query} LIMIT {_SAMPLE + offset} OFFSET {offset}").to_arrow_table()
            if not len(found):
                break
            cells, offset = tidied(_cells(found[0])), offset + len(found)
            cells = cells.filter(~without_value(cells))
        return cells

    def spellings(self, column: LogColumn, where: str = "true") -> SpellingTable:
        """Those of the rows that meet a condition. A blank is one too."""
        witness = self.witnesses.get(column.table, column)
        found = self.db.sql(
            f"""SELECT coalesce({column.text}, ''), min(position) AS earliest, bool_or({column.exact}),
                       coalesce(arg_min({witness.text}, position), '')
                FROM {column.table.sql} WHERE {where} GROUP BY 1 ORDER BY earliest"""
        ).to_arrow_table()
        written = _cells(found[0])
        return SpellingTable(
            column.table.file,
            {witness.name: _cells(found[3]), column.name: tidied(written)},
            found[1].to_numpy(),
            self._options,
            column.table.separator,
            notes=self.notes,
            exact={
                witness.name: np.full(len(found), witness.numeric or witness.exact != "false"),
                column.name: found[2].to_numpy(),
            },
            column=column,
            written=written,
        )

    def respelled(self, spellings: SpellingTable, values: Cells, otherwise: str = "NULL") -> str:
        """Each row's value by its spelling. It is kept in a table of its own, in the order of the file's rows."""
        column = spellings.column
        name = f"{column.sql}_read_{len(self._beside[column.table])}"
        value = f"CASE WHEN written IS NULL THEN {otherwise} ELSE meaning END"
        self.db.register("meant", pa.table({"written": spellings.written, "meaning": values}))
        self.db.execute(
            f"""CREATE TABLE {name} AS SELECT {value} AS {name}_value
                FROM {column.table.sql} LEFT JOIN meant ON written = coalesce({column.text}, '') ORDER BY position"""
        )
        self.db.unregister("meant")
        self._beside[column.table].append(name)
        return f"{name}_value"


def _cells(column: pa.ChunkedArray) -> Cells:
    return column.cast(pa.string()).combine_chunks()


def _blanked(spellings: SpellingTable, strays: Cells) -> SpellingTable:
    cells = pc.if_else(pc.is_in(spellings.cells, strays), "", spellings.cells)
    return replace(spellings, columns=spellings.columns | {spellings.column.name: cells})
