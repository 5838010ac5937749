"""From the rows of all an import's files to series."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from casebench.data.cubes import Cube
from casebench.data.series import Floats, Series, SeriesKey, Times, named
from casebench.data.sources.records import Note
from casebench.data.terms import option
from casebench.data.wording import counted, listed


@dataclass(frozen=True)
class Rows:
    """One series' rows as a file has them: in any order, and perhaps repeated."""

    key: SeriesKey
    times: Times
    values: Floats
    sample_sizes: Floats
    missing_rates: Floats


def total_rows(cube: Cube) -> Rows:
    total, unknown = cube.total(), np.full(len(cube.periods), np.nan)
    sizes, missing = (unknown if each is None else each for each in (total.sample_sizes, total.missing_rates))
    return Rows(cube.key, total.times, total.values, sizes, missing)


def build_series(rows: Iterable[Rows], spelled: Callable[[int], str]) -> tuple[list[Series], list[Note]]:
    """Join, sort and deduplicate the rows of all files. `spelled` names a time."""
    by_key = defaultdict(list)
    for part in rows:
        by_key[part.key].append(part)
    series, empty, conflicts = [], [], []
    copies = gaps = 0
    for key, parts in sorted(by_key.items()):
        built, differing, identical = _collapse(key, parts)
        absent = int(np.isnan(built.values).sum())
        if absent == len(built):
            empty.append(named(key))
            continue
        series.append(built)
        copies, gaps = copies + identical, gaps + absent
        if len(differing):
            conflicts.append(f"{named(key)} at {listed([spelled(t) for t in differing[:3]], 3, len(differing))}")
    notes = []
    if gaps:
        notes.append(Note("read", f"{counted(gaps, 'observation')} without a value, kept as missing"))
    if copies:
        notes.append(Note("assumed", f"{counted(copies, 'repeated row')} with no other value counted once"))
    if conflicts:
        by_group = f"{option('columns', ('segment', 'NAME'))} or {option('dimensions')}"
        advice = f"{option('timezone')} separates a clock change, and {by_group} separates groups"
        notes.append(Note("warning", f"Averaged different values at repeated times: {listed(conflicts)}; {advice}"))
    if empty:
        notes.append(Note("warning", f"Left out {counted(len(empty), 'series')} without any value: {listed(empty)}"))
    return series, notes


def _collapse(key: SeriesKey, parts: Sequence[Rows]) -> tuple[Series, Times, int]:
    """A series, the times that had different values, and the number of other rows that were repeats."""
    times = np.concatenate([part.times for part in parts])
    fields = np.hstack([(part.values, part.sample_sizes, part.missing_rates) for part in parts])
    order = np.argsort(times, kind="stable")
    times, fields = times[order], fields[:, order]
    differing, identical = times[:0], 0
    if (np.diff(times) == 0).any():
        # Exact copies go first, and the rest is sorted, so that neither copies nor row order change an average.
        frame = pd.DataFrame(fields.T, columns=["value", "size", "missing"]).assign(time=times).drop_duplicates()
        by_time = frame.sort_values(list(frame.columns)).groupby("time")
        low, high = by_time.min(), by_time.max()
        rows_per_time = np.unique(times, return_counts=True)[1]
        conflict = (low["value"] < high["value"]).to_numpy()
        times, fields = low.index.to_numpy(np.int64), by_time.mean().where(low < high, low).to_numpy().T
        differing, identical = times[conflict], int((rows_per_time[~conflict] - 1).sum())
    values, sizes, missing = (np.array(field) for field in fields)
    return Series(key, times, values, _if_any(sizes), _if_any(missing)), differing, identical


def _if_any(numbers: Floats) -> Floats | None:
    return None if np.isnan(numbers).all() else numbers
