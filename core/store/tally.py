"""Where a run's cases went: in all, by model and over time."""

from collections import Counter, defaultdict
from collections.abc import Mapping
from datetime import date, timedelta
from typing import Any

from casebench.core.domain.queue import STATUSES, CalendarUnit, Period, StatusCounts, Tally
from casebench.core.store.queue_sql import reading_queue
from casebench.core.store.workspace import Store
from casebench.core.support.names import person
from casebench.data import clock

_MOST_PERIODS = 14
"""As many bars as fit half a laptop's screen with their labels."""
_MONTHS: dict[CalendarUnit, int] = {"month": 1, "quarter": 3, "year": 12}
_EPOCH = date(1970, 1, 1)

_COUNTS = f""", counted AS MATERIALIZED (
        SELECT status, model, severity, triggers, assignee, awaiting_second, evidence_changed, left_open, blind, as_of
        FROM queue
    ), waiting AS NOT MATERIALIZED (FROM counted WHERE status = 'escalated')
    SELECT 'models', model, status, count(*) FROM counted GROUP BY ALL
    UNION ALL SELECT 'days', day::VARCHAR, status, cases FROM (
        SELECT floor(as_of / {clock.DAY})::INTEGER AS day, status, count(*) AS cases FROM counted GROUP BY ALL)
    UNION ALL SELECT 'severities', severity, 'escalated', count(*) FROM waiting GROUP BY ALL
    UNION ALL SELECT 'assignees', assignee, 'escalated', count(*) FROM waiting GROUP BY ALL
    UNION ALL SELECT 'triggers', name, 'escalated', count(*) FROM (SELECT unnest(triggers) AS name FROM waiting)
        GROUP BY ALL
    UNION ALL SELECT 'marks', 'awaiting_second', status, count(*) FROM counted WHERE awaiting_second GROUP BY ALL
    UNION ALL SELECT 'marks', 'evidence_changed', status, count(*) FROM counted WHERE evidence_changed GROUP BY ALL
    UNION ALL SELECT 'marks', 'uncertain', status, count(*) FROM counted WHERE left_open GROUP BY ALL
    UNION ALL SELECT 'marks', 'blind', status, count(*) FROM counted WHERE blind GROUP BY ALL
    ORDER BY 2
"""


def tally(store: Store, run: str) -> Tally:
    with reading_queue(store, run) as (cursor, queue):
        rows = cursor.execute(queue + _COUNTS).fetchall()
    parts: dict[str, dict[str, StatusCounts]] = defaultdict(lambda: defaultdict(_nothing))
    for part, name, status, cases in rows:
        if name is not None:
            parts[part][person(name) if part == "assignees" else name][status] += cases

    def totals(part: str) -> dict[Any, int]:
        return dict(Counter({name: sum(counts.values()) for name, counts in parts[part].items()}).most_common())

    models = dict(sorted(parts["models"].items(), key=lambda each: (-each[1]["escalated"], -sum(each[1].values()))))
    statuses = {status: sum(counts[status] for counts in models.values()) for status in STATUSES}
    days = {_EPOCH + timedelta(int(day)): counts for day, counts in parts["days"].items()}
    return Tally(
        statuses,
        totals("severities"),
        totals("triggers"),
        totals("assignees"),
        totals("marks"),
        models,
        *_periods(days),
    )


def _nothing() -> StatusCounts:
    return dict.fromkeys(STATUSES, 0)


def _periods(days: Mapping[date, StatusCounts]) -> tuple[CalendarUnit, list[Period]]:
    """In the finest unit that fits, empty periods included. If even years do not fit, the latest."""
    if not days:
        return "day", []
    first, last = min(days), max(days)
    units: tuple[CalendarUnit, ...] = ("day", "week", "month", "quarter")
    unit: CalendarUnit = next(
        (each for each in units if _number(last, each) - _number(first, each) < _MOST_PERIODS), "year"
    )
    counts: dict[int, StatusCounts] = defaultdict(_nothing)
    for day, of_day in days.items():
        for status, cases in of_day.items():
            counts[_number(day, unit)][status] += cases
    numbers = range(_number(first, unit), _number(last, unit) + 1)[-_MOST_PERIODS:]
    return unit, [Period(_start(number, unit), _start(number + 1, unit), counts[number]) for number in numbers]


def _number(day: date, unit: CalendarUnit) -> int:
    """Periods are numbered in order. Weeks start on Monday, as the calendar's first day does."""
    if unit in _MONTHS:
        return (12 * day.year + day.month - 1) // _MONTHS[unit]
    return (day.toordinal() - 1) // (7 if unit == "week" else 1)


def _start(number: int, unit: CalendarUnit) -> int:
    if unit in _MONTHS:
        year, month = divmod(number * _MONTHS[unit], 12)
        day = date(year, month + 1, 1)
    else:
        day = date.fromordinal(number * (7 if unit == "week" else 1) + 1)
    return (day - _EPOCH).days * clock.DAY
