"""Cubes in the store. Each is kept in parts, as a series is."""

import json
from collections.abc import Iterator, Sequence
from itertools import groupby
from typing import Any

import numpy as np
import pyarrow as pa

from casebench.core.store.database import Cursor, as_columns, insert
from casebench.core.store.workspace import Store
from casebench.data.cubes import Cube
from casebench.data.series import SeriesKey, World

_PART_ROWS = 250_000
_BATCH_BYTES = 20_000_000
_COLUMNS = ("times", "cells", "values", "sample_sizes", "missing_rates")
_ONE_THREAD = pa.ipc.IpcReadOptions(use_threads=False)


def write_cubes(store: Store, revision: int, worlds: Sequence[World], first_place: int) -> None:
    batch: list[dict[str, Any]] = []
    rows = (
        {"revision": revision, "place": place, **cube.key._asdict(), "part": number, "packed": packed}
        for place, world in enumerate(worlds, first_place)
        for cube in world.cubes
        for number, packed in enumerate(_parts(cube))
    )
    held = 0
    for row in rows:
        batch.append(row)
        if (held := held + len(row["packed"])) >= _BATCH_BYTES:
            _insert(store, batch)
            batch, held = [], 0
    if batch:
        _insert(store, batch)


def read_cubes(cursor: Cursor, revision: int, place: int, model: str | None, metric: str | None) -> tuple[Cube, ...]:
    query = """SELECT model, metric, segment, packed FROM cubes WHERE revision = ? AND place = ?
               AND model = coalesce(?, model) AND metric = coalesce(?, metric) ORDER BY model, metric, segment, part"""
    rows = cursor.execute(query, [revision, place, model, metric]).fetchall()
    return tuple(_cube(SeriesKey(*key), [row[3] for row in parts]) for key, parts in groupby(rows, lambda row: row[:3]))


def _insert(store: Store, rows: list[dict[str, Any]]) -> None:
    with store.work.write(staging=True) as cursor:
        insert(cursor, "cubes", as_columns(rows))


def _parts(cube: Cube) -> Iterator[bytes]:
    """The first says what the cells are, and the others hold the rows."""
    about = {"labels": json.dumps(cube.labels), "watched": json.dumps(cube.watched)}
    yield _packed(pa.table(list(cube.codes), names=list(map(str, range(len(cube.codes)))), metadata=about))
    for start in range(0, len(cube), _PART_ROWS):
        part = cube.take(slice(start, start + _PART_ROWS))
        yield _packed(pa.table({name: getattr(part, name) for name in _COLUMNS if getattr(part, name) is not None}))


def _packed(table: pa.Table) -> bytes:
    sink = pa.BufferOutputStream()
    with pa.ipc.new_stream(
        sink, table.schema, options=pa.ipc.IpcWriteOptions(compression="zstd", use_threads=False)
    ) as writer:
        writer.write_table(table)
    return bytes(sink.getvalue())


def _cube(key: SeriesKey, parts: Sequence[bytes]) -> Cube:
    cells, *rest = (pa.ipc.open_stream(part, options=_ONE_THREAD).read_all() for part in parts)
    rows, about = pa.concat_tables(rest), cells.schema.metadata
    labels = {name: tuple(values) for name, values in json.loads(about[b"labels"]).items()}
    columns = {name: rows[name].to_numpy() for name in rows.column_names}
    codes = np.array([column.to_numpy() for column in cells.columns], np.int32)
    return Cube(key, labels, codes, **columns, watched=tuple(json.loads(about[b"watched"])))
