"""Aggregates of the log, as arrays with one row per segment and one column per window."""

from collections.abc import Sequence

import numpy as np

from casebench.data.errors import InputError
from casebench.data.series import Floats
from casebench.data.sources.predictions.files import Connection
from casebench.data.sources.predictions.log import Feature, Log

MOST_WINDOWS = 100_000
"""Over all segments."""
_BINS = 10
_MOST_CATEGORIES = 50
"""Rarer categories share one bin with those that the reference never had."""
# Rows with the same score form one step of the ROC curve, which is what makes ties count half.
_RANKING = """(
    SELECT *, sum(ones) OVER up_to AS ones_so_far, sum(zeros) OVER up_to AS zeros_so_far,
           sum(ones) OVER whole AS all_ones, sum(zeros) OVER whole AS all_zeros
    FROM (SELECT part, win, score, sum(target) AS ones, sum(1 - target) AS zeros FROM shown
          WHERE score IS NOT NULL AND target IS NOT NULL GROUP BY ALL)
    WINDOW whole AS (PARTITION BY part, win), up_to AS (PARTITION BY part, win ORDER BY score ROWS UNBOUNDED PRECEDING)
)"""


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

    def ranking(self) -> list[Floats]:
        """The scored positives and negatives, the AUC and the KS."""
        return self.per_window(
            "sum(ones)",
            "sum(zeros)",
            "sum(ones * (zeros_so_far - zeros / 2)) / nullif(sum(ones) * sum(zeros), 0)",
            "max(abs(ones_so_far / nullif(all_ones, 0) - zeros_so_far / nullif(all_zeros, 0)))",
            source=_RANKING,
        )

    def histograms(self, feature: Feature) -> tuple[Floats, Floats]:
        """Each window's rows by bin, and the whole reference's in the same segment. Missing values are in no bin."""
        bounds = self._edges(feature.sql) if feature.numeric else self._categories(feature.sql)
        comparison = "<=" if feature.numeric else "="
        tests = " ".join(f"WHEN {feature.sql} {comparison} ? THEN {place}" for place in range(len(bounds)))
        binned = f"CASE {tests} ELSE {len(bounds)} END, count(*)"
        known = f"{feature.sql} IS NOT NULL"
        query = f"SELECT part, win, {binned} FROM shown WHERE {known} GROUP BY 1, 2, 3"
        part, win, place, rows = self._fetch(query, bounds)
        windows = np.zeros((self._parts, len(self.numbers), len(bounds) + 1))
        windows[part.astype(np.intp), self.numbers.searchsorted(win), place.astype(np.intp)] = rows
        query = f"SELECT part, {binned} FROM log WHERE is_reference AND {known} GROUP BY 1, 2"
        part, place, rows = self._fetch(query, bounds)
        reference = np.zeros((self._parts, 1, len(bounds) + 1))
        reference[part.astype(np.intp), 0, place.astype(np.intp)] = rows
        return windows, reference

    def _edges(self, column: str) -> Sequence[object]:
        """The reference's deciles. A value that fills several gets a bin of its own, with one on either side."""
        deciles = ", ".join(f"min(x) FILTER (below * {_BINS} >= {k} * total)" for k in range(1, _BINS))
        [edges] = self._db.execute(
            f"""SELECT {deciles} FROM (
                    SELECT x, sum(n) OVER (ORDER BY x ROWS UNBOUNDED PRECEDING) AS below, sum(n) OVER () AS total
                    FROM (SELECT {column} AS x, count(*) AS n FROM records
                          WHERE is_reference AND {column} IS NOT NULL GROUP BY 1))"""
        ).fetchall()
        return sorted({*edges, *(float(np.nextafter(edge, -np.inf)) for edge in edges if edges.count(edge) > 1)})

    def _categories(self, column: str) -> Sequence[object]:
        query = f"""SELECT {column} FROM records WHERE is_reference AND {column} IS NOT NULL
                    GROUP BY 1 ORDER BY count(*) DESC, 1 LIMIT {_MOST_CATEGORIES}"""
        return [name for (name,) in self._db.execute(query).fetchall()]

    def _fetch(self, query: str, parameters: Sequence[object] = ()) -> list[Floats]:
        table = self._db.sql(query, params=list(parameters) or None).to_arrow_table()
        return [column.to_numpy().astype(np.float64) for column in table.columns]
