"""What happened to each model in a period: its values, breaches, incidents, releases and gaps."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from datetime import date, datetime, time, timedelta

import numpy as np

from casebench.core.domain.entries import RuleChange
from casebench.core.domain.incidents import Incident
from casebench.core.portfolio.health import is_open, owners_in
from casebench.core.portfolio.limits import BreachSpan, LimitState, breach_spans, limit_state
from casebench.data import clock
from casebench.data.errors import InputError
from casebench.data.rhythm import rhythm_of
from casebench.data.series import Event, Rule, Series, SeriesKey, World
from casebench.data.sources.zones import find_zone
from casebench.data.wording import quoted


@dataclass(frozen=True)
class ReportPeriod:
    """Whole days in the dataset's time zone. `end` is the first instant after them."""

    first_day: date
    last_day: date
    start: int
    end: int


@dataclass(frozen=True)
class MonitoringGap:
    """Between two values. `after` is None before the series' first, and `until` None if none had come since."""

    after: int | None
    until: int | None
    series: tuple[SeriesKey, ...]


@dataclass(frozen=True)
class SeriesPeriod:
    """`rows` are its values in the period, and `state` is that of the last."""

    rows: Series
    rule: Rule | None
    state: LimitState


@dataclass(frozen=True)
class ModelPeriod:
    """`actions` are incidents that are still open today, also those of earlier periods."""

    model: str
    owners: tuple[str, ...]
    series: list[SeriesPeriod]
    breaches: list[BreachSpan]
    incidents: list[Incident]
    actions: list[Incident]
    releases: list[Event]
    changes: list[RuleChange]
    gaps: list[MonitoringGap]


def period_of(first: date | str, last: date | str, timezone: str | None) -> ReportPeriod:
    first_day, last_day = _day(first), _day(last)
    if last_day < first_day:
        raise InputError(f"The period ends on {last_day}, before it begins on {first_day}. Swap the dates.")
    zone = find_zone(timezone or "UTC")
    start, end = (datetime.combine(day, time(), zone).isoformat() for day in (first_day, last_day + timedelta(1)))
    return ReportPeriod(first_day, last_day, clock.from_iso(start), clock.from_iso(end))


def model_period(
    world: World, period: ReportPeriod, incidents: Sequence[Incident], changes: Sequence[RuleChange], now: int
) -> ModelPeriod:
    """`world` and `incidents` are one model's. Values from after the period are not looked at, except to end a gap."""
    model, series, breaches = world.series[0].key.model, [], []
    gaps = defaultdict(list)
    for key, whole in world.by_key.items():
        observed, rule = whole.observed(), world.rule_for(key)
        known = observed.until(period.end - 1)
        if len(rows := known.take(slice(int(known.times.searchsorted(period.start)), None))):
            series.append(SeriesPeriod(rows, rule, limit_state(known, rule)))
        breaches += [each for each in breach_spans(known, rule) if each.last >= period.start]
        for span in _gaps(observed, period, now):
            gaps[span].append(key)
    begun = sorted((each for each in incidents if began(each) < period.end), key=began)
    return ModelPeriod(
        model,
        owners_in(world),
        series,
        sorted(breaches, key=lambda each: each.start),
        [each for each in begun if each.severity != "none" and (each.recovered_at or period.end) > period.start],
        [each for each in begun if is_open(each)],
        [event for event in world.events if period.start <= event.time < period.end],
        [each for each in changes if each.model == model and each.recorded_at >= period.start],
        [MonitoringGap(*span, tuple(gaps[span])) for span in sorted(gaps, key=lambda span: span[0] or -(2**62))],
    )


def began(incident: Incident) -> int:
    return min(trouble.since for trouble in incident.troubles.values())


def _gaps(series: Series, period: ReportPeriod, now: int) -> Iterator[tuple[int | None, int | None]]:
    times, rhythm = series.times, rhythm_of(series.times)
    if times[0] >= period.end:
        return
    if times[0] - period.start >= max(rhythm.pause, rhythm.overdue_after - rhythm.step):
        yield None, int(times[0])
    for place in np.flatnonzero(np.diff(times) > rhythm.overdue_after).tolist():
        if times[place] + rhythm.step < period.end and times[place + 1] - rhythm.step >= period.start:
            yield int(times[place]), int(times[place + 1])
    # A value is dated by its period's start, and can only come once that period is over.
    last = int(times[-1])
    if period.end - last > rhythm.overdue_after and now - last > rhythm.step + rhythm.overdue_after:
        yield last, None


def _day(given: date | str) -> date:
    try:
        day = date.fromisoformat(given.strip() if isinstance(given, str) else given.isoformat()[:10])
    except ValueError:
        day = None
    if day is None or not 1000 < day.year < 9000:
        raise InputError(f"{quoted(str(given))} is not a date. Write one such as 2027-03-31.")
    return day
