"""Aggregates of the log, as arrays with one row per segment and one column per window."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from casebench.data.errors import InputError
from casebench.data.series import Floats
from casebench.data.sources.cells import Indices
from casebench.data.sources.predictions.features import Feature
from casebench.data.sources.predictions.files import Connection
from casebench.data.sources.predictions.log import Log

MOST_WINDOWS = 100_000
"""Over all segments."""
_BINS = 10
_ROUNDING = float(np.finfo(np.float32).eps)
"""Values that differ by a smaller share are in one bin, as 0.1 must be in a CSV and in single precision."""
MOST_CATEGORIES = 50
"""Rarer categories share one bin with those that the reference never had."""


class Bins(NamedTuple):
    """`sql` is the bin of a value of `column`, and takes `bounds` as its parameters. The last bin has no bound."""

    column: str
    sql: str
    bounds: Sequence[object]


class Counts:
    """`numbers` are the windows: the reference's that end before the log begins, then the log's, empty ones too."""

    def __init__(self, db: Connection, log: Log) -> None:
        self._db, self._parts = db, len(log.segments)
        [(first, last)] = db.execute("SELECT min(win), max(win) FROM records WHERE NOT is_reference").fetchall()
        db.execute(f"CREATE VIEW shown AS SELECT * FROM log WHERE NOT is_reference OR win < {first}")
        [(start, end)] = db.execute(f"SELECT min(win), max(win) FROM records WHERE win < {first}").fetchall()
        before, after = range(0) if start is None else range(start, end + 1), range(first, last + 1)
        if (total := (len(before) + len(after)) * self._parts) > MOST_WINDOWS:
            raise InputError(
                f"That makes {total:,} windows over all segments, and the limit is {MOST_WINDOWS:,}; "
                "choose longer windows, or check the log's earliest and latest times"
            )
        self.numbers = np.array([*before, *after], dtype=np.int64)
        self.reference_windows = len(before)

    def per_window(self, *aggregates: str, source: str = "shown") -> list[Floats]:
        """0 where a window has nothing to aggregate."""
        cells = ", ".join(f"coalesce(({aggregate})::DOUBLE, 0)" for aggregate in aggregates)
        part, win, *columns = self._fetch(f"SELECT part, win, {cells} FROM {source} GROUP BY part, win")
        tables = np.zeros((len(columns), self._parts, len(self.numbers)))
        tables[:, part.astype(np.intp), self.numbers.searchsorted(win)] = columns
        return list(tables)

    def overall(self, *aggregates: str) -> list[float]:
        """Of the reference and the log together. NaN where there is nothing to aggregate."""
        cells = ", ".join(f"({aggregate})::DOUBLE" for aggregate in aggregates)
        return [float(column[0]) for column in self._fetch(f"SELECT {cells} FROM records")]

    def grouped(self, *keys: str, where: str, parameters: Sequence[object] = ()) -> list[Indices]:
        """For each combination of whole numbers that occurs: its segment, its window, those numbers, and its rows."""
        query = f"SELECT part, win, {', '.join(keys)}, count(*) FROM shown WHERE {where} GROUP BY ALL ORDER BY ALL"
        part, win, *rest = (column.astype(np.int64) for column in self._fetch(query, parameters))
        return [part, self.numbers.searchsorted(win), *rest]

    def histograms(self, feature: Feature) -> tuple[Floats, Floats]:
        """Each window's rows by bin, and the whole reference's in the same segment. Missing values are in no bin."""
        bins = self.quantiles(feature.sql, _BINS) if feature.numeric else self._categories(feature.sql)
        return self.binned(bins), self.binned_reference(bins)[:, np.newaxis]

    def binned(self, bins: Bins) -> Floats:
        """Rows by segment, window and bin."""
        part, win, place, rows = self.grouped(bins.sql, where=f"{bins.column} IS NOT NULL", parameters=bins.bounds)
        windows = np.zeros((self._parts, len(self.numbers), len(bins.bounds) + 1))
        windows[part, win, place] = rows
        return windows

    def binned_reference(self, bins: Bins, where: str = "true") -> Floats:
        """The whole reference's rows that meet a condition, by segment and bin."""
        known = f"is_reference AND {bins.column} IS NOT NULL AND {where}"
        part, place, rows = self._fetch(
            f"SELECT part, {bins.sql}, count(*) FROM log WHERE {known} GROUP BY 1, 2", bins.bounds
        )
        reference = np.zeros((self._parts, len(bins.bounds) + 1))
        reference[part.astype(np.intp), place.astype(np.intp)] = rows
        return reference

    def quantiles(self, column: str, count: int) -> Bins:
        """Equal shares of the reference. A value that fills several gets a bin of its own, with one on either side."""
        cuts = ", ".join(f"min(x) FILTER (below * {count} >= {k} * total)" for k in range(1, count))
        [edges] = self._db.execute(
            f"""SELECT {cuts} FROM (
                    SELECT x, sum(n) OVER (ORDER BY x ROWS UNBOUNDED PRECEDING) AS below, sum(n) OVER () AS total
                    FROM (SELECT {column} AS x, count(*) AS n FROM records
                          WHERE is_reference AND {column} IS NOT NULL GROUP BY 1))"""
        ).fetchall()
        known = [edge for edge in edges if edge is not None]
        below = (float(np.nextafter(edge - _ROUNDING * abs(edge), -np.inf)) for edge in known if known.count(edge) > 1)
        bounds = sorted({*below, *(edge + _ROUNDING * abs(edge) for edge in known)})
        return Bins(column, _bisection(column, 0, len(bounds)), bounds)

    def commonest(self, most: int, *columns: str, where: str = "true") -> list[str]:
        """The values of columns of text, the commonest in the reference first."""
        query = f"""SELECT x FROM (SELECT unnest([{", ".join(columns)}]) AS x, is_reference FROM records WHERE {where})
                    WHERE x IS NOT NULL GROUP BY 1 ORDER BY count(*) FILTER (is_reference) DESC, 1 LIMIT {most}"""
        return [name for (name,) in self._db.execute(query).fetchall()]

    def _categories(self, column: str) -> Bins:
        names = self.commonest(MOST_CATEGORIES, column, where="is_reference")
        tests = " ".join(f"WHEN {column} = ${place + 1} THEN {place}" for place in range(len(names)))
        return Bins(column, f"CASE {tests} ELSE {len(names)} END" if names else "0::INTEGER", names)

    def _fetch(self, query: str, parameters: Sequence[object] = ()) -> list[Floats]:
        table = self._db.sql(query, params=list(parameters) or None).to_arrow_table()
        return [column.to_numpy().astype(np.float64) for column in table.columns]


def _bisection(column: str, low: int, high: int) -> str:
    """The first of the bins from `low` to `high` whose upper bound the value does not exceed."""
    if low == high:
        return f"{low}::INTEGER"
    middle = (low + high) // 2
    lower, upper = _bisection(column, low, middle), _bisection(column, middle + 1, high)
    return f"CASE WHEN {column} <= ${middle + 1} THEN {lower} ELSE {upper} END"
