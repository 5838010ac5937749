"""The spellings of a calendar day, and of the weeks, months, quarters and years that start on one."""

import re
from contextlib import suppress
from datetime import date
from typing import NamedTuple

from casebench.data.sources.cells import Cells

_MONTH_NAMES = (
    "january januar jänner janvier enero",
    "february februar février febrero",
    "march märz mrz mars marzo",
    "april avril abril",
    "may mai mayo",
    "june juni juin junio",
    "july juli juillet julio",
    "august août agosto",
    "september septembre septiembre",
    "october oktober octobre octubre",
    "november novembre noviembre",
    "december dezember décembre diciembre",
)
_FILLER = re.compile(r"^(mon|tue|wed|thu|fri|sat|sun)[a-z]*|(?<=\d)(st|nd|rd|th)\b|\b(of|at|de)\b|[年月日]")
_CLOCK = r"[T\s]+\d{1,2}:\d\d.*"
_FISCAL_YEAR = re.compile(r"fy ?'?(?:\d{2,4}[-/](?=\d\d))?(\d{4}|\d\d)(?!\d)|\d{4}[-/](\d{4}|\d\d)(?= ?[qh]\d)")
_FISCAL_PART = re.compile(r"[\s/_-]*(?:([qh]) ?(\d))?[\s/_-]*")
_PERIOD_MONTHS = {"q": 3, "h": 6, "m": 1}
# Two-digit years from here on are in the 1900s, as POSIX has it.
_CENTURY_PIVOT = 69
# A year outside these is a typing error or a placeholder such as 9999-12-31.
FIRST_YEAR, LAST_YEAR = 1800, 2200


class Day(NamedTuple):
    """A text's reading with the day before the month, and with the month first. Most spellings have one reading."""

    day_first: date | None
    month_first: date | None
    period: int = 0
    """The length in days of the week, month, quarter or year that starts on it; 0 for a day itself."""
    year_first: date | None = None
    """A third reading, of numbers that all have two digits. It is never chosen, but it can leave doubt."""
    fiscal: bool = False
    """Whether it is part of a fiscal year."""


NO_DAY = Day(None, None)


def parse_day(text: str, fiscal_start: int | None = None) -> Day:
    """With `fiscal_start`, the month in which the year starts, all quarters and halves are fiscal ones."""
    text = _FILLER.sub(" ", text.casefold())
    if year := _FISCAL_YEAR.search(text):
        part = _FISCAL_PART.fullmatch(text[: year.start()] + text[year.end() :])
        if not part:
            return NO_DAY
        day = _part_of_year(year[1] or year[2], _PERIOD_MONTHS.get(part[1], 12), int(part[2] or 1), fiscal_start)
        return day._replace(fiscal=day != NO_DAY)
    if re.search(r"[^\w\s.,/'’-]", text):
        return NO_DAY
    tokens = re.findall(r"[0-9]+|[^\W0-9_]+", text)
    numbers = [token for token in tokens if token.isascii() and token.isdigit()]
    words = [token for token in tokens if token not in numbers]
    if len(words) > 1 or not numbers or max(map(len, numbers)) > 8:
        return NO_DAY
    return _with_word(words[0], numbers, tokens, fiscal_start) if words else _from_numbers(numbers)


def looks_like_dates(cells: Cells) -> bool:
    """Whether the first cells are dates, and could not as well be measurements."""
    texts = [re.sub(_CLOCK, "", text) for text in cells[:20].to_pylist() if text]
    return bool(texts) and all(not re.fullmatch(r"-?\d*[.,]?\d*", t) and parse_day(t) != NO_DAY for t in texts)


def names_period(text: str) -> bool:
    """Whether a column's name is a date or a period."""
    return not re.fullmatch(r"\d*[.,]\d*", text) and parse_day(re.sub(_CLOCK, "", text[:60])) != NO_DAY


def month_of(word: str) -> int | None:
    months = [n for n, names in enumerate(_MONTH_NAMES, 1) if any(name.startswith(word) for name in names.split())]
    return months[0] if len(word) >= 3 and len(months) == 1 else None


def _from_numbers(numbers: list[str]) -> Day:
    match numbers:
        case [packed] if len(packed) == 8:
            return _one(_date(packed[:4], packed[4:6], packed[6:]))
        case [packed] if len(packed) in (4, 6):
            return _months(_date(packed[:4], packed[4:] or 1, 1), 1 if packed[4:] else 12)
        case [one, other] if 4 in (len(one), len(other)):
            year, month = (one, other) if len(one) == 4 else (other, one)
            return _months(_date(year, month, 1), 1)
        case [year, month, day] if len(year) == 4:
            return _one(_date(year, month, day))
        case [one, other, year]:
            year_first = _date(one, other, year) if len(one) == len(year) == 2 else None
            return Day(_date(year, other, one), _date(year, one, other), year_first=year_first)
    return NO_DAY


def _with_word(word: str, numbers: list[str], tokens: list[str], fiscal_start: int | None) -> Day:
    if word in (*_PERIOD_MONTHS, "w", "kw", "week") and len(numbers) == 2:
        year, count = sorted(numbers, key=len, reverse=True)
        if len(year) == len(count):
            return NO_DAY
        if word in _PERIOD_MONTHS:
            return _part_of_year(year, _PERIOD_MONTHS[word], int(count), None if word == "m" else fiscal_start)
        with suppress(ValueError):
            return _one(date.fromisocalendar(_year(year), int(count), 1), period=7)
        return NO_DAY
    if not (month := month_of(word)):
        return NO_DAY
    match numbers:
        # "Mar-26" is how spreadsheets show a month; "26 Mar" has no year.
        case [year] if len(year) == 4 or tokens[0] == word:
            return _months(_date(year, month, 1), 1)
        case [year, day] if len(year) == 4:
            return _one(_date(year, month, day))
        case [day, year]:
            return _one(_date(year, month, day))
    return NO_DAY


def _one(day: date | None, period: int = 0) -> Day:
    return Day(day, day, period) if day else NO_DAY


def _part_of_year(year: str, months: int, number: int, fiscal_start: int | None) -> Day:
    """A fiscal year is named after the year in which it ends."""
    start = _date(year, (number - 1) * months + 1, 1)
    early = (13 - (fiscal_start or 1)) % 12
    return _months(_later(start, -early), months)._replace(fiscal=bool(fiscal_start)) if start else NO_DAY


def _months(start: date | None, count: int) -> Day:
    return _one(start, (_later(start, count) - start).days) if start else NO_DAY


def _later(start: date, months: int) -> date:
    year, month = divmod(start.year * 12 + start.month - 1 + months, 12)
    return date(year, month + 1, 1)


def _year(text: str) -> int:
    year = int(text)
    if len(text) == 2:
        year += 1900 if year >= _CENTURY_PIVOT else 2000
    if not FIRST_YEAR <= year <= LAST_YEAR:
        raise ValueError(text)
    return year


def _date(year: str, month: str | int, day: str | int) -> date | None:
    with suppress(ValueError):
        return date(_year(year), int(month), int(day))
    return None
