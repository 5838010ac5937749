"""The log's means for each cell of its dimensions."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from casebench.data.cubes import BLANK, Codes, Cube, make_cube
from casebench.data.errors import InputError
from casebench.data.series import Floats, Series, Times
from casebench.data.sources.cells import Indices
from casebench.data.sources.predictions.files import Connection
from casebench.data.sources.predictions.log import Log
from casebench.data.sources.predictions.options import WindowGrid
from casebench.data.terms import option

MOST_CELLS = 200_000
MOST_CELL_WINDOWS = 5_000_000
"""Over all segments."""


@dataclass(frozen=True, eq=False)
class CellMeans:
    """One row for each segment, window and cell that has predictions."""

    named: Mapping[str, NDArray[np.object_]]
    rows: Mapping[str, slice]
    """Of each segment."""
    times: Times
    cells: Codes
    means: Mapping[str, tuple[Floats, Floats]]
    """Each metric's means, and the number of records behind each."""

    def cube(self, series: Series) -> Cube | None:
        """The cells of the windows in which a series has a value, if that is a mean."""
        if series.key.metric not in self.means:
            return None
        (values, sizes), own = self.means[series.key.metric], self.rows[series.key.segment]
        rows = own.start + np.flatnonzero(np.isin(self.times[own], series.observed().times) & (sizes[own] > 0))
        if not len(rows):
            return None
        used, cells = np.unique(self.cells[rows], return_inverse=True)
        named = {name: labels[used] for name, labels in self.named.items()}
        return make_cube(
            series.key, named, self.times[rows], cells.astype(np.int32), values[rows], sizes[rows]
        ).pooled()


def cell_means(db: Connection, log: Log, grid: WindowGrid, averaged: Mapping[str, str]) -> CellMeans:
    """From the view `shown`, which `Counts` makes. `averaged` is what each metric is the mean of."""
    # As for the totals, a mean is rounded, so that the same file gives the same cells.
    means = {metric: (f"favg({term})::FLOAT", f"count({term})") for metric, term in averaged.items()}
    means["missing_rate"] = (f"1 - {log.filled_cells} / (count(*) * {len(log.features) + 1})", "count(*)")
    numbers = ", ".join(f"({mean})::DOUBLE AS {name}, {n}::DOUBLE AS {name}_n" for name, (mean, n) in means.items())
    dimensions = ", ".join(log.dimensions.values())
    [(rows,)] = db.execute(
        f"""CREATE TABLE means AS SELECT part, win, {dimensions}, {numbers} FROM shown
            WHERE {next(iter(log.dimensions.values()))} IS NOT NULL GROUP BY part, win, {dimensions}"""
    ).fetchall()
    [(cells,)] = db.execute(
        f"""CREATE TABLE cells AS SELECT row_number() OVER (ORDER BY {dimensions}) - 1 AS cell, *
            FROM (SELECT DISTINCT {dimensions} FROM means)"""
    ).fetchall()
    for count, most, what in ((cells, MOST_CELLS, "cells"), (rows, MOST_CELL_WINDOWS, "values of a metric's cells")):
        if count > most:
            raise InputError(
                f"{option('dimensions')} makes {count:,} {what}, and the limit is {most:,}; choose fewer or coarser "
                "columns"
            )
    labels = db.sql("SELECT * FROM cells ORDER BY cell").to_arrow_table()
    table = db.sql(
        f"""SELECT * EXCLUDE ({dimensions}) FROM means JOIN cells USING ({dimensions}) ORDER BY part, win, cell"""
    ).to_arrow_table()
    ends: Indices = table["part"].to_numpy().searchsorted(np.arange(len(log.segments) + 1))
    return CellMeans(
        {
            name: np.array([label or BLANK for label in labels[column].to_pylist()], object)
            for name, column in log.dimensions.items()
        },
        {segment: slice(int(ends[part]), int(ends[part + 1])) for part, segment in enumerate(log.segments)},
        grid.starts(table["win"].to_numpy()),
        table["cell"].to_numpy().astype(np.int32),
        {name: (table[name].to_numpy(), table[f"{name}_n"].to_numpy()) for name in means},
    )
