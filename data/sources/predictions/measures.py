"""What a log's windows can support, and the measures that every task makes in the same way."""

from collections.abc import Iterator
from functools import cached_property
from typing import NamedTuple

import numpy as np

from casebench.data.clock import readable
from casebench.data.errors import InputError
from casebench.data.series import Floats
from casebench.data.sources.cells import Mask
from casebench.data.sources.predictions import statistics
from casebench.data.sources.predictions.counts import Counts
from casebench.data.sources.predictions.features import Feature
from casebench.data.sources.predictions.log import Log
from casebench.data.sources.predictions.options import FEWEST_ROWS, PredictionLog
from casebench.data.sources.records import Note
from casebench.data.windows import DRIFT, MISSING, window_name
from casebench.data.wording import counted, listed, quoted

FEWEST_OF_A_CLASS = 5
_NEARLY_ALL = 0.9
"""Of the usual share of targets, or of a period's length. The first targets to arrive are rarely typical."""
_SLIVER = 0.1
"""A file's first or last window with less than this share of the usual rows is a remnant."""


class Measure(NamedTuple):
    """Arrays of segments by windows. A series ends before any last windows that are `awaited`."""

    metric: str
    values: Floats
    sizes: Floats | None
    errors: Floats
    sufficient: Mask
    awaited: Mask | None = None
    missing_rates: Floats | None = None


class LogWindows:
    """`rows` and `enough` are by segment and window."""

    def __init__(self, counts: Counts, log: Log, options: PredictionLog, notes: list[Note]) -> None:
        self.counts, self.log, self.options, self.notes = counts, log, options, notes
        starts = options.grid().local_starts(counts.numbers).tolist()
        self._names = [(window_name if options.window_rows else readable)(time) for time in starts]
        self.rows, spans = counts.per_window("count(*)", "max(moment) - min(moment)")
        split, count = counts.reference_windows, len(starts)
        self._in_log = np.arange(count) >= split
        edge = np.isin(np.arange(count), (0, split - 1, split, count - 1))
        remnant = edge & (self.rows[0] < _SLIVER * np.median(self.rows[0]))
        short = spans[0] < _NEARLY_ALL * np.median(spans[0])
        self._cut_short = (options.time is not None) & edge & (short | remnant)
        self.enough: Mask = (self.rows >= FEWEST_ROWS) & ~remnant
        if not self.enough[0].any():
            raise InputError(f"No window has {FEWEST_ROWS} predictions; choose longer windows, or give a longer log")
        notes.append(Note("read", f"{counted(count - split, 'window')}, after {split:,} of the reference"))
        if not split:
            notes.append(Note("warning", "The reference has no times before the log's, so it serves for drift only"))
        self.name("Insufficient, with too few rows", ~self.enough[0])
        if small := [quoted(name) for name, ok in zip(log.segments, self.enough, strict=True) if not ok.any()]:
            notes.append(Note("warning", f"Insufficient in every window, with too few rows: {listed(small)}"))

    def of_inputs(self) -> Iterator[Measure]:
        """The volume, and what is missing or has drifted among the features."""
        rows, [filled] = self.rows, self.counts.per_window(self.log.filled_cells)
        self.name("No volume is given for periods that the files cover only in part", self._cut_short, warn=False)
        # A stray row or two make no segment.
        yield Measure("volume", rows, None, np.sqrt(rows), ~self._cut_short & self.enough.any(axis=1, keepdims=True))
        yield self._missing("missing_rate", 1 - filled / (rows * (len(self.log.features) + 1)))
        for feature in self.log.features:
            drift = self._drift(DRIFT + feature.name, feature, quoted(feature.name))
            assert drift.sizes is not None
            missing = self._missing(MISSING + feature.name, 1 - drift.sizes / rows)
            yield drift._replace(missing_rates=np.where(self.enough, missing.values, np.nan))
            yield missing

    def prediction_drift(self, subject: str, *, numeric: bool) -> Measure:
        return self._drift("psi", Feature(subject, "prediction", numeric), subject)

    def mean(self, metric: str, term: str) -> Measure:
        """Of an SQL term, over the rows in which it has a value."""
        # Summed in parallel, a mean varies in its last digits; rounded, the same file gives the same series.
        rows, mean, spread = self.counts.per_window(
            f"count({term})", f"favg({term})::FLOAT", f"stddev_samp({term})::FLOAT"
        )
        return Measure(metric, mean, rows, spread / np.sqrt(rows), self.enough & (rows >= FEWEST_ROWS))

    def share(self, metric: str, hits: Floats, rows: Floats, fewest: int = FEWEST_ROWS) -> Measure:
        share = hits / rows
        return Measure(metric, share, rows, statistics.share_error(share, rows), self.enough & (rows >= fewest))

    def once_labelled(self, measure: Measure) -> Measure:
        """With no value in the windows that wait for their targets."""
        return measure._replace(sufficient=measure.sufficient & self.labelled, awaited=self.awaited)

    @cached_property
    def labelled(self) -> Mask:
        """The windows whose targets have arrived, and are enough."""
        return self.enough & ~self.awaited & (self._targets >= FEWEST_ROWS)

    @cached_property
    def awaited(self) -> Mask:
        """Windows with clearly fewer targets than this log's better-labelled ones have. Some logs never get all."""
        awaited: Mask = self._targets == 0
        for part, (rows, known) in enumerate(zip(self.rows, self._targets, strict=True)):
            if (begun := self._in_log & (known > 0)).any():
                usual = float(np.quantile(known[begun] / rows[begun], 0.75))
                chance = 3 * np.sqrt(rows * usual * (1 - usual))
                awaited[part] |= self._in_log & (known < _NEARLY_ALL * usual * rows - chance)
        self.name("Waiting for targets, which a later import fills in", awaited[0] & (self.rows[0] > 0), warn=False)
        return awaited

    def name(self, what: str, windows: Mask, warn: bool = True) -> None:
        """Say in a note which windows something holds for, if any."""
        if names := [self._names[place] for place in np.flatnonzero(windows)]:
            self.notes.append(Note("warning" if warn else "read", f"{what}: {listed(names)}"))

    @cached_property
    def _targets(self) -> Floats:
        return self.counts.per_window("count(target)")[0]

    def _missing(self, metric: str, rates: Floats) -> Measure:
        return Measure(metric, rates, self.rows, statistics.share_error(rates, self.rows), self.enough)

    def _drift(self, metric: str, feature: Feature, subject: str) -> Measure:
        windows, reference = self.counts.histograms(feature)
        values, floors = statistics.psi(windows, reference)
        known = windows.sum(-1)
        self.name(f"Left out where {subject} is all or nearly all missing", self.enough[0] & (known[0] < FEWEST_ROWS))
        sufficient = self.enough & (known >= FEWEST_ROWS) & (reference.sum(-1) >= FEWEST_ROWS)
        return Measure(metric, values, known, floors, sufficient)
