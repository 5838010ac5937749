"""Small series for the tests of detection."""

import numpy as np

from casebench.data import clock
from casebench.data.series import Rule, Scope, Series, SeriesKey
from casebench.data.sources import Reading, find_cases, merge_world

MONDAY = clock.from_iso("2025-01-06")


def noise(count, seed=0):
    return np.random.default_rng(seed).normal(size=count)


def made(values, step=clock.DAY, metric="auc", model="m", start=MONDAY):
    return Series(SeriesKey(model, metric), start + np.arange(len(values)) * step, np.asarray(values, dtype=float))


def rule(**limits):
    return Rule(Scope(), **limits)


def imported(stored, *series, **more):
    """The world after one more import, and the cases that it opens."""
    reading = Reading(series, **more)
    world, _ = merge_world("d", stored, reading)
    return world, find_cases("d", world, reading, "detect", stored)[0]


def opened(series, **more):
    """By the number of the point, why a case opened there."""
    return {int(series.times.searchsorted(case.as_of)): case.origin for case in imported(None, series, **more)[1]}
