"""The tables that monitoring tools export. A tool is one function and one line in `EXPORTS`."""

import re
from collections import Counter
from collections.abc import Callable
from dataclasses import replace
from itertools import accumulate
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc

from casebench.data.errors import InputError
from casebench.data.sources.cells import CellGrid, filled
from casebench.data.sources.records import Note
from casebench.data.sources.typed import LEVELS

Top = dict[int, list[str]]
"""A grid's first rows that hold anything, by their position."""

_TOP_ROWS = 20
# In these exports a metric may be called "value" or "model" without being that column.
_ALL_METRICS = dict.fromkeys(("value", "model", "metric", "segment", "sample_size", "missing_rate"), "")


def grafana(file: str, grid: CellGrid, top: Top) -> CellGrid | None:
    if [cell.casefold() for cell in next(iter(top.values()))] == ["series", "time", "value"]:
        return _as(grid, "a Grafana export", roles={"metric": "Series"})
    return _as(grid, "a Grafana export") if re.match(r'\s*"Time"[,;\t]"', grid.opening) else None


def cloudwatch_console(file: str, grid: CellGrid, top: Top) -> CellGrid | None:
    rows = {next(filter(None, cells)).casefold(): row for row, cells in top.items()}
    if not {"id", "statuscode", "label"} <= rows.keys():
        return None
    candidates = [top[rows[name]] for name in ("label", "full label", "id") if name in rows]
    labels = next((row for row in candidates if len({*row, ""}) - 1 == sum(map(bool, candidates[-1]))), candidates[-1])
    lead = labels.index(next(filter(None, labels)))
    names = ["timestamp" if n == lead else label for n, label in enumerate(labels)]
    grid = _renamed(grid, names, max(rows[name] for name in ("label", "id", "statuscode")))
    if {cell.casefold() for cell in top[rows["statuscode"]]} - {"statuscode", "complete", ""}:
        grid = replace(grid, notes=(*grid.notes, Note("warning", "CloudWatch marks a series as incomplete")))
    return _as(grid, "a CloudWatch console export", roles=_ALL_METRICS)


def mlflow(file: str, grid: CellGrid, top: Top) -> CellGrid | None:
    for cells in top.values():
        names = {cell.casefold().replace(" ", "_"): cell for cell in cells}
        if {"value", "step", "timestamp"} <= names.keys() and {"key", "run_id"} & names.keys():
            runs = [names[name] for name in ("run_id", "run_uuid", "run") if name in names]
            spare = frozenset({names["step"], *runs})
            # Totals and footnotes have no time.
            timed = filled(grid.columns[cells.index(names["timestamp"])])
            metric = [names[name] for name in ("key", "metric") if name in names]
            columns = [grid.columns[cells.index(name)].filter(timed).to_pylist() for name in runs[:1] + metric]
            curves = Counter(row for row in zip(*columns, strict=True) if all(row) and row[0] not in runs)
            # Runs that each log a metric once, such as one a day, are the points of one series.
            if runs and "segment" not in names and len({row[0] for row in curves}) > 1 and max(curves.values()) > 1:
                what = "an MLflow metric history; each run is a segment"
                return _as(grid, what, spare=spare, roles={"segment": runs[0]})
            return _as(grid, "an MLflow metric history", spare=spare)
    return None


def influxdb(file: str, grid: CellGrid, top: Top) -> CellGrid | None:
    if not any({"_time", "_value", "_field"} <= set(cells) for cells in top.values()):
        return None
    spare = grid.spare | {"result", "table", "_start", "_stop", "column 1"}
    return _as(grid, "an InfluxDB query result", spare=spare, roles={"metric": "_field"})


def nannyml(file: str, grid: CellGrid, top: Top) -> CellGrid | None:
    flat = [row for row, cells in top.items() if {"chunk_start_date", "chunk_chunk_start_date"} & set(cells)]
    if flat:
        last, paths = flat[0], [_levels(name) for name in top[flat[0]]]
    elif grid.headed:
        last, paths = 0, [name.split(LEVELS) for name in top.get(0, [])]
    else:
        # Performance results have two header rows and drift results three; all but the last say "chunk".
        above = [row for row, cells in top.items() if "chunk" in map(str.casefold, cells)]
        last = next((row for row in top if above and row > above[-1]), 0)
        # In a workbook, a name is merged across its columns.
        levels = [list(accumulate(top[row], _carried)) for row in above]
        paths = [list(path) for path in zip(*levels, top[last], strict=True)] if last else []
    fields = [(path[0].casefold(), path[-1].casefold()) for path in paths]
    if ("chunk", "start_date") not in fields:
        return None
    start = fields.index(("chunk", "start_date"))
    if not filled(grid.columns[start][last + 1 :]).any():
        raise InputError(f"{file}: these NannyML chunks have no dates; calculate them with timestamp_column_name")
    if ("chunk", "period") in fields and ("chunk", "end_date") in fields:
        grid = _split_chunk(grid, start, fields.index(("chunk", "end_date")), fields.index(("chunk", "period")))
    names = {start: "start_date"} | {n: " ".join(p[:-1]) for n, p in enumerate(paths) if fields[n][1] == "value"}
    realized = {n: " ".join(path) for n, path in enumerate(paths) if fields[n][1] == "realized"}
    names |= realized
    exact = tuple(grid.exact[n] for n in names) if grid.exact else ()
    kept = replace(grid, columns=tuple(grid.columns[n] for n in names), exact=exact)
    taken = "estimate, under the metric's name, and its realized value" if realized else "value"
    what = f"NannyML results; took each metric's {taken}, dated by its chunk's start, and no other column"
    return _as(_renamed(kept, list(names.values()), last), what, roles=_ALL_METRICS | {"timestamp": "start_date"})


def _levels(name: str) -> list[str]:
    """The parts of a name that `to_df(multilevel=False)` has joined."""
    return ["chunk", re.sub("^(chunk_)+", "", name)] if name.startswith("chunk_") else name.rsplit("_", 1)


def _carried(before: str, cell: str) -> str:
    return cell or before


def _split_chunk(grid: CellGrid, start: int, end: int, period: int) -> CellGrid:
    """Where the reference ends within a week or month, NannyML gives both parts of it the same dates."""
    starts, periods = grid.columns[start].to_pylist(), grid.columns[period].to_pylist()
    reference = {day for day, name in zip(starts, periods, strict=True) if name == "reference"}
    split = [name == "analysis" and day in reference for day, name in zip(starts, periods, strict=True)]
    if not any(split):
        return grid
    dates = pc.if_else(split, grid.columns[end], grid.columns[start])
    note = Note("assumed", "an analysis chunk that starts with a reference chunk is dated by its end")
    return replace(grid, columns=(*grid.columns[:start], dates, *grid.columns[start + 1 :]), notes=(*grid.notes, note))


EXPORTS: tuple[Callable[[str, CellGrid, Top], CellGrid | None], ...] = (
    nannyml,
    cloudwatch_console,
    mlflow,
    influxdb,
    grafana,
)
"""Each returns None for a table that is not its own."""


def recognised(file: str, grid: CellGrid) -> CellGrid:
    """The grid with one header row and the roles that its tool implies, if it is a known tool's."""
    rows = zip(*(cells[:_TOP_ROWS].to_pylist() for cells in grid.columns), strict=True)
    top = {n: list(row) for n, row in enumerate(rows) if any(row)}
    return next((found for export in EXPORTS if top and (found := export(file, grid, top))), grid)


def _as(grid: CellGrid, what: str, **changes: Any) -> CellGrid:
    return replace(grid, notes=(*grid.notes, Note("read", f"recognised as {what}")), **changes)


def _renamed(grid: CellGrid, names: list[str], row: int) -> CellGrid:
    """With `names` in that row and nothing above it, so that the rows keep their numbers."""
    columns = [
        pa.concat_arrays([pa.array([""] * row + [name], pa.string()), cells[row + 1 :]])
        for name, cells in zip(names, grid.columns, strict=True)
    ]
    return replace(grid, columns=tuple(columns))
