"""Labelled cases to learn from: alerts on real series, on coarser cuts of them and on simulated ones, and exams."""

from collections import defaultdict
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd
from scipy.sparse.csgraph import connected_components

from casebench.data import clock
from casebench.data.cases import Case, open_case
from casebench.data.detection import movements
from casebench.data.series import ALL, Series, SeriesKey, World
from casebench.data.sources import read_files
from casebench.data.synthetic import Exam, plant
from training.simulated import UNCLEAR, simulate

REAL = ("nab", "aiops", "services")
_MERGED_ROWS, _FEWEST_ROWS = 12, 8
_COPY = 0.7
"""Series whose hourly changes are this correlated are near copies."""
_MOVED = {"level_shift", "gradual_drift", "population_shock", "definition_change", "planned_change"}
_STILL = {"normal_variation", "noisy_metric", "small_sample", "seasonality", "recovery"}
"""An announced change is a real movement: the note, not the model, makes it harmless."""


@dataclass(frozen=True)
class Example:
    """`family` keeps a series, its near copies and its cuts in one fold. `incident` is None for a false alert."""

    corpus: str
    cut: str
    family: str
    world: World
    case: Case
    incident: str | None


def read_corpus(folder, corpus):
    folder = folder / corpus
    files = sorted(folder.glob("series/*.csv")) or [folder / "series.parquet"]
    alerts = folder / "alerts.csv" if (folder / "alerts.csv").exists() else None
    return read_files(files, labels=folder / "labels.csv", alerts=alerts)


def real_examples(folder, corpus):
    """The cut "alerts" is the corpus' own list of alerts, on which it is scored."""
    reading = read_corpus(folder, corpus)
    families, rng = _families(reading.series), np.random.default_rng(0)
    whole = World(corpus, reading.series)
    for series in reading.series:
        series = series.observed()
        incidents = np.zeros(len(series), dtype=int)
        known = sorted((each for each in reading.incidents if each.scope.covers(series.key)), key=lambda e: e.start)
        for number, each in reversed(list(enumerate(known, 1))):
            incidents[(series.times >= each.start) & (series.times <= each.end)] = number
        source = corpus, families[series.key.model]
        if reading.alerts:
            times = sorted({each.time for each in reading.alerts if each.scope.covers(series.key)})
            rows = series.times.searchsorted(times, "right") - 1
            yield from (replace(each, world=whole) for each in _examples(*source, "alerts", series, incidents, rows))
            found = series.times.searchsorted([each.as_of for each in movements(series)])
            yield from _examples(*source, "detected", series, incidents, _some(rng, found, 40))
            for coarser, marks in _cuts(rng, series, incidents):
                yield from _examples(*source, "coarser", coarser, marks, _some(rng, rule_alerts(coarser.values), 12))
        else:
            # The services' first week has no labels, and an incident is labelled on a service, not on a metric.
            rows = rule_alerts(series.values)
            rows = rows[series.times[rows] >= series.times[0] + clock.WEEK]
            yield from _examples(*source, "alerts", series, incidents, _some(rng, rows, 7))


def simulated_examples(seeds):
    for seed in seeds:
        times, values, incidents = simulate(seed)
        series, rng = Series(SeriesKey(f"simulated {seed}", "value"), times, values), np.random.default_rng(seed)
        found = times.searchsorted([each.as_of for each in movements(series)])
        # Other tools raise alerts at other moments, so some are drawn from within incidents and from anywhere.
        anywhere = np.arange(_FEWEST_ROWS, len(values))
        drawn = (rule_alerts(values), 7), (found, 2), (np.flatnonzero(incidents > 0), 2), (anywhere, 1)
        rows = np.unique(np.concatenate([_some(rng, each, most) for each, most in drawn]))
        rows = rows[incidents[rows] != UNCLEAR]
        yield from _examples("simulated", str(seed), "alerts", series, incidents, rows)


def exam_examples(cases, seed):
    """Those whose label rests on the series' own values."""
    for wide, challenge, count in ((False, False, cases), (True, False, cases // 2), (False, True, cases // 4)):
        for each in plant(Exam("training", count, seed, challenge, wide)):
            [mechanism, *_], truth = each.truth.mechanisms, each.truth
            if truth.scenario == "outside_cause" or (_own(each, mechanism) and not challenge):
                incident = None if mechanism in _STILL else each.case.case_id
                yield Example("exam", "alerts", truth.cluster, each.world, each.case, incident)


def _own(planted, mechanism):
    if mechanism == "masked_shift":
        return all(event.expected_change is None for event in planted.world.events)
    return mechanism in _MOVED | _STILL or (mechanism == "segment_failure" and planted.case.key.segment != ALL)


def rule_alerts(values):
    """The rows that a plain 3σ rule flags. Of flags that lie close together, the most extreme is kept."""
    earlier = pd.Series(values).shift().expanding(_FEWEST_ROWS)
    distance = np.abs(values - earlier.mean().to_numpy()) / np.maximum(earlier.std().to_numpy(), 1e-9)
    flagged = np.flatnonzero(distance >= 3)
    groups = np.split(flagged, np.flatnonzero(np.diff(flagged) > _MERGED_ROWS) + 1)
    return np.array([group[distance[group].argmax()] for group in groups if len(group)], dtype=int)


def _examples(corpus, family, cut, series, incidents, rows):
    name = f"{series.key.model}/{series.key.metric}/{cut}/{series.times[0]}/{len(series)}"
    world = World(name, (series,))
    for row in map(int, rows):
        case = open_case(corpus, name, series.key, series.times[row], "Alert")
        yield Example(corpus, cut, family, world, case, f"{name}/{incidents[row]}" if incidents[row] else None)


def _some(rng, rows, most):
    return np.sort(rng.permutation(rows)[:most])


def _cuts(rng, series, incidents):
    """Stretches of a few weeks at up to an hour's step, as a team with a shorter and coarser history has them."""
    step = int(np.median(np.diff(series.times)))
    for _ in range(min(14, 2 + len(series) // 8000)):
        every = max(1, int(rng.choice([5, 15, 30, 60, 60])) * clock.MINUTE // step)
        rows = min(len(series) // every, int(rng.integers(300, 2000)))
        start = int(rng.integers(len(series) - rows * every + 1))
        part = slice(start, start + rows * every)
        values, marks = series.values[part].reshape(rows, every), incidents[part].reshape(rows, every)
        times = series.times[part][::every]
        if rng.random() < 0.5:
            yield replace(series, times=times, values=values.mean(axis=1)), marks.max(axis=1)
        else:
            yield replace(series, times=times, values=values[:, 0].copy()), marks[:, 0]


def _families(all_series):
    """By model."""
    by_model = defaultdict(list)
    for series in all_series:
        by_model[series.key.model].append(series)
    if any(len(group) > 1 for group in by_model.values()):
        return {model: model for model in by_model}
    hourly = {m: pd.Series(s.values).groupby(s.times // clock.HOUR).mean().diff() for m, [s] in by_model.items()}
    alike = pd.DataFrame(hourly).corr(min_periods=200).abs() >= _COPY
    return dict(zip(by_model, map(str, connected_components(alike.to_numpy())[1]), strict=True))
