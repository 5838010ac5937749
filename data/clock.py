"""Time as whole microseconds since 1970-01-01 UTC, the one representation used inside the package."""

import time
from datetime import UTC, datetime, timedelta

SECOND = 1_000_000
MINUTE = 60 * SECOND
HOUR = 60 * MINUTE
DAY = 24 * HOUR
WEEK = 7 * DAY
YEAR = 365 * DAY + 6 * HOUR
QUARTER = YEAR // 4
MONTH = YEAR // 12

_EPOCH = datetime(1970, 1, 1, tzinfo=UTC)
_UNITS = (
    ("year", YEAR),
    ("quarter", QUARTER),
    ("month", MONTH),
    ("week", WEEK),
    ("day", DAY),
    ("hour", HOUR),
    ("minute", MINUTE),
    ("second", SECOND),
)
_SPANS = {"second": SECOND, "minute": MINUTE, "hour": HOUR, "day": DAY, "week": WEEK}
_SPANS |= {"month": MONTH, "quarter": QUARTER, "year": YEAR}


def now() -> int:
    return time.time_ns() // 1000


def to_datetime(moment: int) -> datetime:
    return _EPOCH + timedelta(microseconds=int(moment))


def to_iso(moment: int) -> str:
    return to_datetime(moment).isoformat().replace("+00:00", "Z")


def from_iso(text: str) -> int:
    """Read ISO 8601; a time without a zone is UTC."""
    parsed = datetime.fromisoformat(text)
    return (parsed.replace(tzinfo=parsed.tzinfo or UTC) - _EPOCH) // timedelta(microseconds=1)


def readable(moment: int) -> str:
    """`2026-03-02`, with the time of day only when it is not midnight."""
    return to_datetime(moment).strftime("%Y-%m-%d %H:%M" if moment % DAY else "%Y-%m-%d")


def minute(moment: int) -> str:
    return to_datetime(moment).strftime("%Y-%m-%d %H:%M UTC")


def duration(span: int) -> str:
    """A length of time in its largest fitting unit: `week`, `5 minutes`."""
    for name, unit in _UNITS:
        count = span / unit
        if count >= 0.9 and abs(count - round(count)) <= 0.1:
            return name if round(count) == 1 else f"{round(count)} {name}s"
    return f"{span / SECOND:g} seconds"


def span_of(words: str) -> int | None:
    """Of a unit of time, or a cadence such as "15 minutes"."""
    count, _, unit = words.removesuffix("s").rpartition(" ")
    length = _SPANS.get(unit)
    return length and int(count or 1) * length if not count or count.isdecimal() else None


def lasting(span: int) -> str:
    """A length of time, rounded as people say it: `40 minutes`, `1 day`, `5 months`."""
    ends = (("second", 2 * MINUTE), ("minute", HOUR), ("hour", DAY), ("day", 100 * DAY), ("month", 2 * YEAR))
    unit = next((name for name, end in ends if span < end), "year")
    count = round(span / _SPANS[unit])
    return f"{count} {unit}{'' if count == 1 else 's'}"
