"""From a log's measures to series, with no value wherever a window cannot support one."""

from collections.abc import Iterator, Sequence

import numpy as np

from casebench.data.series import Series, SeriesKey, Times
from casebench.data.sources.predictions.cells import cell_means
from casebench.data.sources.predictions.counts import Counts
from casebench.data.sources.predictions.files import scratch_database
from casebench.data.sources.predictions.log import assemble
from casebench.data.sources.predictions.measures import LogWindows, Measure
from casebench.data.sources.predictions.options import PredictionLog
from casebench.data.sources.predictions.tasks import task_of
from casebench.data.sources.records import Note, Reading
from casebench.data.terms import option
from casebench.data.windows import least_change
from casebench.data.wording import counted, listed


def read_predictions(options: PredictionLog, usual_dimensions: Sequence[str] = ()) -> Reading:
    """`usual_dimensions` are those that the dataset already has."""
    task, grid, notes = task_of(options), options.grid(), list[Note]()
    with scratch_database() as (db, folder), np.errstate(divide="ignore", invalid="ignore"):
        log = assemble(db, folder, options, task.read, notes, usual_dimensions)
        windows = LogWindows(Counts(db, log), log, options, notes)
        measures = [*windows.of_inputs(), *task.of_predictions(windows)]
        if log.has_targets:
            measures += map(windows.once_labelled, task.of_targets(windows))
        else:
            notes.append(Note("read", f"Without {option('target')} there is no measure of the model's performance"))
        cells = cell_means(db, log, grid, task.means) if log.dimensions else None
    times = grid.starts(windows.counts.numbers)
    series = [one for measure in measures for one in _series(measure, options.model, log.segments, times)]
    cubes = tuple(cube for one in series if cells and (cube := cells.cube(one)))
    if cubes:
        split = listed(list(dict.fromkeys(cube.key.metric for cube in cubes)))
        notes.append(Note("read", f"{counted(max(cube.size for cube in cubes), 'cell')} for {split}"))
    return Reading(
        tuple(series),
        notes=tuple(notes),
        stems=frozenset(() if options.monitored else (options.model,)),
        material={s.key: least_change(s, options.window_rows) for s in series},
        # A period without predictions shows as a volume of 0, so no gap in any series is news by itself.
        may_lag=frozenset(one.key for one in series),
        window_rows=options.window_rows,
        every=grid.length if options.every else None,
        timezone=options.timezone if options.every else None,
        cubes=cubes,
    )


def _series(measure: Measure, model: str, segments: Sequence[str], times: Times) -> Iterator[Series]:
    for part, segment in enumerate(segments):
        if (sufficient := measure.sufficient[part]).any():
            values, errors = (np.where(sufficient, a[part], np.nan) for a in (measure.values, measure.errors))
            sizes = None if measure.sizes is None else measure.sizes[part]
            missing = None if measure.missing_rates is None else measure.missing_rates[part]
            whole = Series(SeriesKey(model, measure.metric, segment), times, values, sizes, missing, errors)
            end = None if measure.awaited is None else np.flatnonzero(~measure.awaited[part])[-1] + 1
            yield whole.take(slice(end))
