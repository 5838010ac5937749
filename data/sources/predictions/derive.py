"""From the counts to series, with no value wherever a window cannot support one."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from casebench.data.clock import readable
from casebench.data.errors import InputError
from casebench.data.series import Floats, Series, SeriesKey
from casebench.data.sources.cells import Mask
from casebench.data.sources.predictions import statistics
from casebench.data.sources.predictions.cells import cell_means
from casebench.data.sources.predictions.counts import Counts
from casebench.data.sources.predictions.files import scratch_database
from casebench.data.sources.predictions.log import Feature, Log, assemble
from casebench.data.sources.predictions.options import FEWEST_ROWS, PredictionLog
from casebench.data.sources.records import Note, Reading
from casebench.data.terms import option
from casebench.data.windows import DRIFT, least_change, window_name
from casebench.data.wording import counted, listed, quoted

FEWEST_OF_A_CLASS = 5
_NEARLY_ALL = 0.9
"""Of the usual share of targets, or of a period's length. The first targets to arrive are rarely typical."""
_SLIVER = 0.1
"""A file's first or last window with less than this share of the usual rows is a remnant."""


class _Measure(NamedTuple):
    """Arrays of segments by windows. A series ends before any last windows that are `awaited`."""

    metric: str
    values: Floats
    sizes: Floats | None
    errors: Floats
    sufficient: Mask
    awaited: Mask | None = None
    missing_rates: Floats | None = None


def read_predictions(options: PredictionLog, usual_dimensions: Sequence[str] = ()) -> Reading:
    """`usual_dimensions` are those that the dataset already has."""
    grid, notes = options.grid(), list[Note]()
    with scratch_database() as db, np.errstate(divide="ignore", invalid="ignore"):
        log = assemble(db, options, notes, usual_dimensions)
        counts = Counts(db, log)
        times = grid.starts(counts.numbers)
        names = [(window_name if options.window_rows else readable)(time) for time in times.tolist()]
        measures = list(_Windows(counts, log, names, notes, dated=options.time is not None).measures())
        cells = cell_means(db, log, grid) if log.dimensions else None
    series = []
    for measure in measures:
        for part, segment in enumerate(log.segments):
            if (sufficient := measure.sufficient[part]).any():
                values, errors = (np.where(sufficient, a[part], np.nan) for a in (measure.values, measure.errors))
                sizes = None if measure.sizes is None else measure.sizes[part]
                missing = None if measure.missing_rates is None else measure.missing_rates[part]
                whole = Series(SeriesKey(options.model, measure.metric, segment), times, values, sizes, missing, errors)
                end = None if measure.awaited is None else np.flatnonzero(~measure.awaited[part])[-1] + 1
                series.append(whole.take(slice(end)))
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
        cubes=cubes,
    )


class _Windows:
    def __init__(self, counts: Counts, log: Log, names: list[str], notes: list[Note], dated: bool) -> None:
        self._counts, self._log, self._names, self._notes = counts, log, names, notes
        self._rows, self._spans = counts.per_window("count(*)", "max(moment) - min(moment)")
        split = counts.reference_windows
        self._in_log = np.arange(len(names)) >= split
        edge = np.isin(np.arange(len(names)), (0, split - 1, split, len(names) - 1))
        remnant = edge & (self._rows[0] < _SLIVER * np.median(self._rows[0]))
        short = self._spans[0] < _NEARLY_ALL * np.median(self._spans[0])
        self._cut_short = dated & edge & (short | remnant)
        self._enough = (self._rows >= FEWEST_ROWS) & ~remnant
        if not self._enough[0].any():
            raise InputError(f"No window has {FEWEST_ROWS} predictions; choose longer windows, or give a longer log")
        notes.append(Note("read", f"{counted(len(names) - split, 'window')}, after {split:,} of the reference"))
        if not split:
            notes.append(Note("warning", "The reference has no times before the log's, so it serves for drift only"))
        self._name("Insufficient, with too few rows", ~self._enough[0])
        if small := [quoted(name) for name, ok in zip(log.segments, self._enough, strict=True) if not ok.any()]:
            notes.append(Note("warning", f"Insufficient in every window, with too few rows: {listed(small)}"))

    def measures(self) -> Iterator[_Measure]:
        rows, columns = self._rows, ["score", *(feature.sql for feature in self._log.features)]
        # Summed in parallel, a mean varies in its last digits; rounded, the same file gives the same series.
        scored, mean, spread, cells = self._counts.per_window(
            "count(score)",
            "favg(score)::FLOAT",
            "stddev_samp(score)::FLOAT",
            f"list_sum([{', '.join(f'count({column})' for column in columns)}])",
        )
        self._name("No volume is given for periods that the files cover only in part", self._cut_short, warn=False)
        yield _Measure("volume", rows, None, np.sqrt(rows), np.broadcast_to(~self._cut_short, rows.shape))
        missing = 1 - cells / (rows * len(columns))
        yield _Measure("missing_rate", missing, rows, statistics.share_error(missing, rows), self._enough)
        yield _Measure("mean_score", mean, scored, spread / np.sqrt(scored), self._enough & (scored >= FEWEST_ROWS))
        yield self._drift("psi", Feature("the score", "score", True))
        for feature in self._log.features:
            yield self._drift(DRIFT + feature.name, feature)
        if self._log.has_targets:
            yield from self._performance()
        else:
            self._notes.append(Note("read", f"Without {option('target')} there is no AUC, KS or outcome rate"))

    def _drift(self, metric: str, feature: Feature) -> _Measure:
        windows, reference = self._counts.histograms(feature)
        values, floors = statistics.psi(windows, reference)
        known = windows.sum(-1)
        subject = feature.name if metric == "psi" else quoted(feature.name)
        self._name(f"Left out where {subject} is all or nearly all missing", self._enough[0] & (known[0] < FEWEST_ROWS))
        sufficient = self._enough & (known >= FEWEST_ROWS) & (reference.sum(-1) >= FEWEST_ROWS)
        missing = None if metric == "psi" else np.where(self._enough, 1 - known / self._rows, np.nan)
        return _Measure(metric, values, known, floors, sufficient, missing_rates=missing)

    def _performance(self) -> Iterator[_Measure]:
        labelled, rate = self._counts.per_window("count(target)", "avg(target)")
        awaited = self._awaited(labelled)
        self._name("Waiting for targets, which a later import fills in", awaited[0] & (self._rows[0] > 0), warn=False)
        known = self._enough & ~awaited & (labelled >= FEWEST_ROWS)
        ones, zeros, auc, ks = self._counts.ranking()
        both = known & (np.minimum(ones, zeros) >= FEWEST_OF_A_CLASS)
        lacking = self._enough[0] & ~awaited[0] & ~both[0]
        self._name(f"Insufficient for AUC and KS, with under {FEWEST_OF_A_CLASS} scored rows of a class", lacking)
        yield _Measure("auc", auc, ones + zeros, statistics.auc_error(auc, ones, zeros), both, awaited)
        yield _Measure("ks", ks, ones + zeros, statistics.ks_error(ks, ones, zeros), both, awaited)
        # One class alone more often means that the other is reported later than that it has ceased to occur.
        mixed = known & (rate > 0) & (rate < 1)
        yield _Measure("outcome_rate", rate, labelled, statistics.share_error(rate, labelled), mixed, awaited)

    def _awaited(self, labelled: Floats) -> Mask:
        """Windows with clearly fewer targets than this log's better-labelled ones have. Some logs never get all."""
        awaited: Mask = labelled == 0
        for part, (rows, known) in enumerate(zip(self._rows, labelled, strict=True)):
            if (begun := self._in_log & (known > 0)).any():
                usual = float(np.quantile(known[begun] / rows[begun], 0.75))
                chance = 3 * np.sqrt(rows * usual * (1 - usual))
                awaited[part] |= self._in_log & (known < _NEARLY_ALL * usual * rows - chance)
        return awaited

    def _name(self, what: str, windows: Mask, warn: bool = True) -> None:
        if names := [self._names[place] for place in np.flatnonzero(windows)]:
            self._notes.append(Note("warning" if warn else "read", f"{what}: {listed(names)}"))
