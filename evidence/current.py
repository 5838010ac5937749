"""Builders for the state of the series now: its snapshot, its data quality and the plain checks that it trips."""

from dataclasses import dataclass

import numpy as np

from casebench.data import clock
from casebench.data.series import Floats, Series
from casebench.data.windows import window_number
from casebench.evidence.analysis.robust import early_part, median, spread
from casebench.evidence.analysis.view import CaseView, z
from casebench.evidence.items import NO_VALUE, UNAVAILABLE, Values
from casebench.evidence.sampling import sampling

RULE_SIGMAS = 3.0
_RECENT_POINTS = 16
_RECENT_PERIODS = 10


@dataclass(frozen=True)
class RuleBaseline:
    """The rule that agents are measured against: 3 or more standard deviations from the mean of earlier points."""

    anomaly: bool
    sigmas: float | None


def rule_baseline(series: Series, as_of: int) -> RuleBaseline:
    values = series.until(as_of).observed().values
    if len(values) < 3:
        return RuleBaseline(False, None)
    earlier = values[:-1]
    if earlier.min() == earlier.max():
        return RuleBaseline(bool(values[-1] != earlier[0]), None)
    sigmas = float((values[-1] - earlier.mean()) / earlier.std(ddof=1))
    return RuleBaseline(abs(sigmas) >= RULE_SIGMAS, z(sigmas))


def metric_snapshot(view: CaseView) -> Values:
    series = view.series
    if not len(series):
        return {UNAVAILABLE: NO_VALUE, "points": 0}
    recent = series.values[-_RECENT_POINTS:]
    values: Values = {
        "value": view.amount(recent[-1]),
        "value_at": clock.to_iso(series.times[-1]),
        "cadence": clock.duration(view.step),
        "points": len(series),
    }
    if view.world.window_rows:
        values |= {"cadence": "window", "window": window_number(series.times[-1])}
    if len(recent) > 1:
        values["previous_value"] = view.amount(recent[-2])
        values["change_from_previous"] = view.amount(recent[-1] - recent[-2])
    return values | {"recent_values": [view.amount(value) for value in recent]}


def data_quality(view: CaseView) -> Values:
    series = view.series
    if not len(series):
        return {UNAVAILABLE: NO_VALUE}
    return _arrival(view) | _repeats(series.values) | _sample_sizes(view) | _missing_rates(view) | sampling(view)


def triggered_checks(view: CaseView) -> Values:
    if not len(view.series):
        return {UNAVAILABLE: NO_VALUE}
    history, rule = view.series.values, view.rule
    baseline = rule_baseline(view.world.by_key[view.case.key], view.case.as_of)
    outside = np.zeros(len(history), dtype=bool)
    triggered = ["three_sigma"] if baseline.anomaly else []
    if rule and rule.lower is not None:
        outside |= history < rule.lower
        triggered += ["lower_limit"] if history[-1] < rule.lower else []
    if rule and rule.upper is not None:
        outside |= history > rule.upper
        triggered += ["upper_limit"] if history[-1] > rule.upper else []
    values: Values = {"triggered": triggered, "threshold_z": RULE_SIGMAS, "distance_from_mean_z": baseline.sigmas}
    if rule and (rule.lower is not None or rule.upper is not None):
        running = _run_length(outside) if outside[-1] else 0
        values["periods_outside_limits"] = running
        values["earlier_points_outside_limits"] = int(outside.sum()) - running
    return values


def _arrival(view: CaseView) -> Values:
    times, step, as_of = view.series.times, view.step, view.case.as_of
    window_start = as_of - int((_RECENT_PERIODS - 0.5) * step)
    earlier = times[times < window_start]
    periods = min(_RECENT_PERIODS, round((as_of - int(view.rows.times[0])) / step) + 1)
    values: Values = {
        "periods_since_last_value": round((as_of - int(times[-1])) / step, 1),
        "recent_periods": periods,
        "recent_periods_without_value": max(0, periods - (len(times) - len(earlier))),
    }
    if len(earlier) > 1:
        span = (earlier[-1] - earlier[0]) / step + 1
        values["earlier_share_without_value"] = round(max(0.0, float(1 - len(earlier) / span)), 2)
        values["longest_earlier_gap_periods"] = round(float(np.diff(earlier).max() / step), 1)
    return values


def _repeats(history: Floats) -> Values:
    running = _run_length(history)
    earlier = history[: len(history) - running]
    changes = np.flatnonzero(np.diff(earlier) != 0)
    lengths = np.diff(np.concatenate(([-1], changes, [len(earlier) - 1])))
    return {"identical_latest_values": running, "longest_earlier_identical_run": int(lengths.max())}


def _sample_sizes(view: CaseView) -> Values:
    sizes = _up_to_date(view, view.rows.sample_sizes)
    if len(sizes) < 2:
        return {"sample_size": None}
    typical = max(median(early_part(sizes)), 1.0)
    return {
        "sample_size": round(float(sizes[-1])),
        "typical_sample_size": round(typical),
        "share_of_typical_sample": round(float(sizes[-1]) / typical, 4),
    }


def _missing_rates(view: CaseView) -> Values:
    rates = _up_to_date(view, view.rows.missing_rates)
    if len(rates) < 2:
        return {"missing_rate": None}
    earlier = early_part(rates)
    typical = median(earlier)
    return {
        "missing_rate": round(float(rates[-1]), 4),
        "typical_missing_rate": round(typical, 4),
        "missing_rate_spread": round(spread(earlier - typical), 4),
        "highest_early_missing_rate": round(float(earlier.max()), 4),
    }


def _up_to_date(view: CaseView, column: Floats | None) -> Floats:
    """A column's known entries; none if the last of them is older than the latest value, and so says nothing of it."""
    if column is None or np.isnan(column[view.rows.times >= view.series.times[-1]]).all():
        return np.empty(0)
    return column[~np.isnan(column)]


def _run_length(values: "np.ndarray[tuple[int, ...], np.dtype[np.generic]]") -> int:
    """How many values at the end equal the last."""
    different = np.flatnonzero(values != values[-1])
    return len(values) - 1 - int(different[-1]) if len(different) else len(values)
