"""Worlds in the store: their series, events and rules."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import groupby
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
from pydantic import TypeAdapter

from casebench.core.store.cubes import read_cubes, write_cubes
from casebench.core.store.database import Columns, insert
from casebench.core.store.workspace import Store
from casebench.data.errors import InputError
from casebench.data.series import Event, Rule, Series, SeriesKey, World

_PART_POINTS = 512
"""A series is stored in parts, so that no row group grows large enough to make a write slow."""
_BATCH_POINTS = 250_000
_BATCH_ROWS = 2048
_LISTS = ("times", "observed", "sample_sizes", "missing_rates", "sampling_errors")
_EVENTS = TypeAdapter(tuple[Event, ...])
_RULES = TypeAdapter(tuple[Rule, ...])
_FEEDS = TypeAdapter(tuple[tuple[str, ...], ...])
_REVISION = "(SELECT revision FROM datasets WHERE name = ?)"


class _Part(NamedTuple):
    world: str
    place: int
    number: int
    series: Series


def write_worlds(store: Store, revision: int, worlds: Sequence[World], first_place: int) -> None:
    for parts in _batches(worlds, first_place):
        columns = _series_columns(revision, parts)
        with store.work.write(staging=True) as cursor:
            insert(cursor, "series", columns)
    write_cubes(store, revision, worlds, first_place)
    records = {
        "revision": [revision] * len(worlds),
        "world": [world.name for world in worlds],
        "events": [_EVENTS.dump_json(world.events).decode() for world in worlds],
        "rules": [_RULES.dump_json(world.rules).decode() for world in worlds],
        "window_rows": pa.array([world.window_rows for world in worlds], pa.int64()),
        "timezone": pa.array([world.timezone for world in worlds], pa.string()),
        "feeds": [_FEEDS.dump_json(world.feeds).decode() for world in worlds],
        "place": list(range(first_place, first_place + len(worlds))),
    }
    with store.work.write(staging=True) as cursor:
        insert(cursor, "worlds", records)


def load_world(
    store: Store, dataset: str, world: str, *, model: str | None = None, metric: str | None = None, cubes: bool = False
) -> World:
    """The world as it is now, or just its series of one `model` or `metric`. Its `cubes` can be large."""
    query = f"""SELECT revision, place, events, rules, coalesce(feeds, '[]'), window_rows, timezone FROM worlds
                WHERE revision = {_REVISION} AND world = ?"""
    with store.work.read() as cursor:
        if not (found := cursor.execute(query, [dataset, world]).fetchall()):
            return World(world, ())
        [(revision, place, events, rules, feeds, window_rows, timezone)] = found
        table = cursor.sql(
            """SELECT * FROM series WHERE revision = ? AND place = ?
               AND model = coalesce(?, model) AND metric = coalesce(?, metric) ORDER BY model, metric, segment, part""",
            params=[revision, place, model, metric],
        ).to_arrow_table()
        cells = read_cubes(cursor, revision, place, model, metric) if cubes else ()
    held = tuple(_series_from(table)), _EVENTS.validate_json(events), _RULES.validate_json(rules)
    return World(world, *held, window_rows, timezone, _FEEDS.validate_json(feeds), cells)


def load_recent(store: Store, dataset: str, points: int) -> World:
    """An imported dataset with at least the last `points` of each series, and no more columns than their values."""
    query = f"""SELECT model, metric, segment, times, observed FROM series WHERE revision = {_REVISION}
                QUALIFY part >= max(part) OVER (PARTITION BY model, metric, segment) - ?
                ORDER BY model, metric, segment, part"""
    frame = load_world(store, dataset, dataset, model="")
    with store.work.read() as cursor:
        table = cursor.sql(query, params=[dataset, -(-points // _PART_POINTS)]).to_arrow_table()
    return replace(frame, series=tuple(_series_from(table)))


def first_time(store: Store, dataset: str, model: str | None) -> int:
    """Of a dataset that has series, or of one of its models."""
    query = f"SELECT min(times[1]) FROM series WHERE revision = {_REVISION} AND model = coalesce(?, model)"
    return int(store.work.rows(query, dataset, model)[0][0])


def observations(store: Store, dataset: str) -> Iterator[pa.Table]:
    """Every observation, a page at a time. A period without a value has a null `value`."""
    extent = f"SELECT any_value(revision), min(rowid), max(rowid) FROM series WHERE revision = {_REVISION}"
    [(revision, first, last)] = at_the_start = store.work.rows(extent, dataset)
    for start in range(first or 0, (last or 0) + 1, _BATCH_ROWS):
        with store.work.read() as cursor:
            if cursor.execute(extent, [dataset]).fetchall() != at_the_start:
                raise InputError(f'The dataset "{dataset}" changed while it was being read. Try again.')
            page = cursor.sql(
                """SELECT time, world, model, metric, segment, nullif(value, 'NaN') AS value,
                          nullif(size, 'NaN') AS sample_size, nullif(missing, 'NaN') AS missing_rate
                   FROM (SELECT world, model, metric, segment, unnest(times) AS time, unnest(observed) AS value,
                                unnest(sample_sizes) AS size, unnest(missing_rates) AS missing
                         FROM series WHERE revision = ? AND rowid >= ? AND rowid < ?)""",
                params=[revision, start, start + _BATCH_ROWS],
            ).to_arrow_table()
        yield page


def _batches(worlds: Sequence[World], first_place: int) -> Iterator[list[_Part]]:
    batch: list[_Part] = []
    points = 0
    for place, world in enumerate(worlds, first_place):
        for series in world.series:
            for number, start in enumerate(range(0, len(series), _PART_POINTS)):
                part = series.take(slice(start, start + _PART_POINTS))
                batch.append(_Part(world.name, place, number, part))
                points += len(part)
                if points >= _BATCH_POINTS:
                    yield batch
                    batch, points = [], 0
    if batch:
        yield batch


def _series_columns(revision: int, parts: list[_Part]) -> Columns:
    series = [part.series for part in parts]
    return {
        "revision": [revision] * len(parts),
        "world": [part.world for part in parts],
        "place": [part.place for part in parts],
        "part": [part.number for part in parts],
        **{name: [getattr(s.key, name) for s in series] for name in SeriesKey._fields},
        "times": pa.array([s.times for s in series], pa.list_(pa.int64())),
        "observed": pa.array([s.values for s in series], pa.list_(pa.float64())),
        "sample_sizes": pa.array([s.sample_sizes for s in series], pa.list_(pa.float64())),
        "missing_rates": pa.array([s.missing_rates for s in series], pa.list_(pa.float64())),
        "sampling_errors": pa.array([s.sampling_errors for s in series], pa.list_(pa.float64())),
    }


def _series_from(table: pa.Table) -> Iterator[Series]:
    keys = zip(*(table[name].to_pylist() for name in SeriesKey._fields), strict=True)
    columns = [_lists(table[name]) for name in _LISTS if name in table.column_names]
    start = 0
    for key, parts in groupby(keys):
        end = start + len(list(parts))
        joined: list[Any] = [
            None if any(part is None for part in column[start:end]) else np.concatenate(column[start:end])
            for column in columns
        ]
        yield Series(SeriesKey(*key), *joined)
        start = end


def _lists(column: pa.ChunkedArray) -> list[Any]:
    """Each row as an array that shares the column's memory, or None."""
    return [row for chunk in column.chunks for row in chunk.to_numpy(zero_copy_only=False)]
