"""A SQL query, through SQLAlchemy. After the first time, only its recent rows are fetched."""

import re
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from datetime import date, datetime
from pathlib import Path
from typing import TYPE_CHECKING, Any

import pandas as pd

from casebench.data import clock
from casebench.data.errors import InputError
from casebench.data.sources.live.secrets import Variable, secret, values_of
from casebench.data.sources.live.source import FetchContext, Fetched, LiveSource, Text, TimeLength
from casebench.data.sources.records import Reading

if TYPE_CHECKING:
    from sqlalchemy import ColumnClause, Connection, Select

_BOUNDS: dict[str, Callable[[int], Any]] = {
    "instant": clock.to_datetime,
    "local": lambda moment: clock.to_datetime(moment - clock.DAY).replace(tzinfo=None),
    "date": lambda moment: clock.to_datetime(moment).date(),
    "text": lambda moment: clock.to_iso(moment - clock.DAY)[:10],
    "seconds": lambda moment: moment // clock.SECOND,
    "milliseconds": lambda moment: moment // 1000,
}
"""A time as a value that a database can compare with a column of each kind. A day's margin covers any zone."""


class SqlSource(LiveSource):
    url_env: Variable
    sql: Text
    overlap: TimeLength = 3 * clock.DAY

    @property
    def question(self) -> tuple[str, ...]:
        return self.url_env, self.sql

    @property
    def description(self) -> str:
        return f"SQL on {self.url_env}: {self.sql}"

    def addresses(self) -> list[str]:
        return values_of(self.url_env)

    def fetch(self, context: FetchContext) -> Fetched:
        """Older rows are counted. If there are more than last time, some came very late, and all are fetched."""
        from sqlalchemy import column, func, literal_column, select, text

        # Inside a subquery, nothing but a query is valid.
        answer = text("(" + self.sql.rstrip("; \n").replace(":", r"\:") + "\n) answer")
        query: Select[Any] = select(literal_column("*")).select_from(answer)
        older, last = 0, context.memory
        with _connected(self.url_env, context.folder) as connection:
            if last and context.newest is not None and context.newest >= last["newest"]:
                time: ColumnClause[Any] = column(last["column"])
                bound = _BOUNDS[last["kind"]](last["since"])
                count = connection.execute(select(func.count()).select_from(answer).where(time < bound)).scalar_one()
                if count <= last["older"]:
                    query, older = query.where(time >= bound), count
            found = connection.execute(query)
            rows = pd.DataFrame(found.all(), columns=list(found.keys()), dtype=object)
        if rows.empty:
            return Fetched(memory=last)
        reading = self.read_answer(rows.infer_objects(), context)
        return Fetched([reading], self._memory(rows, reading, older))

    def _memory(self, rows: pd.DataFrame, reading: Reading, older: int) -> dict[str, Any]:
        """Empty if the database cannot compare the times, so that the whole answer is fetched each time."""
        name = reading.layouts[0].roles.get("timestamp")
        times = rows[name].dropna().tolist() if name in rows else []
        if len(kinds := set(map(_kind_of, times))) != 1 or not (kind := kinds.pop()):
            return {}
        # From the series that is furthest behind, since its values may be filled into rows that are already there.
        ends = [int(one.observed().times[-1]) for one in reading.series]
        since = min(ends) - self.overlap
        bound = _BOUNDS[kind](since)
        older += sum(time < bound for time in times)
        return {"column": name, "kind": kind, "since": since, "older": older, "newest": max(ends)}


def _kind_of(time: object) -> str | None:
    match time:
        case datetime():
            return "instant" if time.tzinfo else "local"
        case date():
            return "date"
        case str() if re.match(r"\d{4}-\d\d-\d\d", time):
            return "text"
        case int() | float() if 1e9 <= time < 1e10:
            return "seconds"
        case int() | float() if 1e12 <= time < 1e13:
            return "milliseconds"
    return None


@contextmanager
def _connected(variable: str, folder: Path) -> Iterator["Connection"]:
    """Nothing is ever committed."""
    from sqlalchemy import NullPool, create_engine, exc, make_url

    try:
        url = make_url(secret(variable))
        if url.get_backend_name() == "sqlite" and url.database and not url.query.get("uri"):
            # SQLite would make an empty database of a misspelt name.
            if not (folder / url.database).is_file():
                raise InputError(f"There is no SQLite file at the path in {variable}. Check it.")
            url = url.set(database=str(folder / url.database))
        engine = create_engine(url, poolclass=NullPool)
    except ImportError as error:
        remedy = 'For PostgreSQL, run pip install ".[postgres]" in the Casebench folder'
        raise InputError(f"The database's driver, {error.name}, is not installed. {remedy}.") from None
    except (exc.ArgumentError, ValueError):
        example = "postgresql://USER:PASSWORD@HOST/DATABASE or sqlite:///FILE"
        raise InputError(f"{variable} holds no URL that SQLAlchemy knows, such as {example}.") from None
    doing = f"Cannot connect to the database in {variable}"
    try:
        with engine.connect() as connection:
            doing = "The database refused the query"
            yield connection
    except exc.DBAPIError as error:
        raise InputError(f"{doing}: {str(error.orig).strip().splitlines()[0].rstrip('.')}.") from None
