"""Which series an import has examined, from when on, and beside which others."""

import math
from collections import defaultdict
from collections.abc import Callable, Iterator
from functools import cache

from casebench.data.changes import ALWAYS, Changes
from casebench.data.detection import Detection, Watched, breach_detections, detect, silences
from casebench.data.detection.limits import lately_outside
from casebench.data.series import PER_SECOND, Rule, Series, SeriesKey, World
from casebench.data.sources.records import Reading
from casebench.data.windows import least_change

Found = Iterator[tuple[SeriesKey, Detection]]


def detections(world: World, reading: Reading, examined: World | None) -> Found:
    """What is new since `examined`. Without that, all there is on the reading's series and under its rules."""
    if examined is None:
        ruled = [key for key in world.by_key if world.rule_for(key) in reading.rules]
        since = dict.fromkeys([*(one.key for one in reading.series), *ruled], ALWAYS)
    else:
        since = dict(Changes(examined, world).values)
        for key, counts in examined.by_key.items():
            # What was examined as a counter's counts is not examined again as its rate.
            if (rate := _rate_of(key)) in since and rate not in examined.by_key:
                since[rate] = int(counts.times[-1]) + 1
    yield from _moved(world, reading, since)
    yield from _stopped(world, reading, examined, since)
    if examined is not None and world.rules:
        for key, series in world.by_key.items():
            if rule := world.rule_for(key):
                observed, anew = series.observed(), _limits(rule) != _limits(examined.rule_for(key))
                if (anew and len(observed)) or lately_outside(observed, rule):
                    yield from ((key, found) for found in breach_detections(observed, rule, lasting=not anew))


def _limits(rule: Rule | None) -> tuple[float | None, ...] | None:
    return (rule.lower, rule.upper, rule.warn_lower, rule.warn_upper, rule.periods) if rule else None


def _rate_of(key: SeriesKey) -> SeriesKey:
    return key._replace(metric=key.metric + PER_SECOND)


def _moved(world: World, reading: Reading, since: dict[SeriesKey, int]) -> Found:
    groups: dict[tuple[str, ...], list[Series]] = defaultdict(list)
    for key, series in world.by_key.items():
        # The series of a prediction log arrive at different times, and each has its own test of what matters.
        groups[key if series.sampling_errors is not None else (key.model, key.segment)].append(series)
    for group in groups.values():
        if any(one.key in since for one in group):
            watched = [
                Watched(observed, world.rule_for(one.key), _material(world, reading, one), since.get(one.key))
                for one in group
                if len(observed := one.observed())
            ]
            for each, found in zip(watched, detect(watched, world.timezone), strict=True):
                yield from ((each.series.key, detection) for detection in found)


def _material(world: World, reading: Reading, series: Series) -> float:
    if series.key in reading.material or series.sampling_errors is None:
        return reading.material.get(series.key, 0.0)
    return least_change(series, world.window_rows)


def _stopped(world: World, reading: Reading, examined: World | None, since: dict[SeriesKey, int]) -> Found:
    if not reading.series:
        return
    now, before = _horizons(world), _horizons(examined or World(world.name, ()))
    logs = [cube for cube in world.cubes if world.by_key[cube.key].sampling_errors is not None]
    lagging = reading.may_lag | {cube.key_of(where) for cube in logs for where in cube.watched}
    for key, series in world.by_key.items():
        # In a prediction log, a period without predictions shows as a volume of 0, and targets come late.
        if key in lagging or series.sampling_errors is not None or math.isinf(reading.material.get(key, 0)):
            continue
        if _rate_of(key) in world.by_key:
            continue
        until, start = now(series), since.get(key, int(series.times[-1]))
        if key not in since and until == series.times[-1]:
            continue
        found = silences(series, until, world.timezone, start)
        if found and start != ALWAYS and examined is not None and (old := examined.by_key.get(key)):
            known = silences(old, before(old), world.timezone, start)
            found = [each for each in found if each not in known]
        yield from ((key, each) for each in found)


def _horizons(world: World) -> Callable[[Series], int]:
    """Up to when a series should have reported: as long as one that ran beside it went on.

    That is one of its model, or one of its feed that began with it or reported at its last time.
    """
    ends = {model: max(int(one.times[-1]) for one in group) for model, group in world.by_model.items()}
    feed_of = {model: number for number, feed in enumerate(world.feeds) for model in feed}
    fed = [
        sorted((one for model in feed for one in world.by_model.get(model, ())), key=lambda one: -one.times[-1])
        for feed in world.feeds
    ]

    @cache
    def beside(feed: int, first: int, last: int) -> int:
        for other in fed[feed]:
            if other.times[-1] <= last:
                break
            if other.times[0] == first or other.times[other.times.searchsorted(last)] == last:
                return int(other.times[-1])
        return last

    def horizon(series: Series) -> int:
        own, feed = ends[series.key.model], feed_of.get(series.key.model)
        return own if feed is None else max(own, beside(feed, *series.times[[0, -1]].tolist()))

    return horizon
