"""What the user says about a prediction log, and the windows that follow from it."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

import numpy as np
import pandas as pd

from casebench.data import clock
from casebench.data.errors import InputError
from casebench.data.series import Times
from casebench.data.sources.records import ImportOptions, Source, Upload
from casebench.data.sources.zones import find_zone
from casebench.data.terms import option
from casebench.data.windows import FIRST_WINDOW
from casebench.data.wording import counted, quoted

FEWEST_ROWS = 30
"""With fewer, a window's statistics are mostly chance, and the formulas for their errors fail."""
_SPANS = {"minute": clock.MINUTE, "hour": clock.HOUR, "day": clock.DAY, "week": clock.WEEK}
_MONTHS = {"month": 1, "quarter": 3, "year": 12}
_SPELLINGS = {"min": "minute", "mo": "month", "daily": "day"} | {
    spelling: unit for unit in (*_SPANS, *_MONTHS) for spelling in (unit, f"{unit}s", f"{unit}ly")
}
# "m" is left out: it means minutes to some tools and months to others.
_SPELLINGS |= {unit[0]: unit for unit in ("hour", "day", "week", "quarter", "year")}
_A_MONDAY = clock.from_iso("2000-01-03")


@dataclass(frozen=True)
class WindowGrid:
    """Numbered windows, each `span` microseconds or `months` calendar months long on the clock of `zone`."""

    span: int = 0
    months: int = 0
    origin: int = _A_MONDAY
    zone: str | None = None

    @property
    def length(self) -> str:
        """As `--every` takes it, in the largest unit that fits: `7d` and `weekly` are both "1 week"."""
        total, units = (self.months, _MONTHS) if self.months else (self.span, _SPANS)
        unit = next(unit for unit in reversed(units) if total % units[unit] == 0)
        return counted(total // units[unit], unit).replace(",", "")

    def number_sql(self, moment: str) -> str:
        if self.zone:
            moment = f"epoch_us(timezone('{self.zone}', make_timestamptz({moment})))"
        if self.months:
            stamp = f"make_timestamp({moment})"
            return f"floor(((year({stamp}) - 1970) * 12 + month({stamp}) - 1) / {self.months})::BIGINT"
        return f"floor(({moment} - {self.origin}) / {self.span})::BIGINT"

    def starts(self, numbers: Times) -> Times:
        if not self.zone:
            return self.local_starts(numbers)
        wall = pd.DatetimeIndex(self.local_starts(numbers).astype("datetime64[us]"))
        placed = wall.tz_localize(self.zone, ambiguous=np.full(len(wall), True), nonexistent="shift_forward")
        return placed.tz_convert(None).to_numpy("datetime64[us]").astype(np.int64)

    def local_starts(self, numbers: Times) -> Times:
        if self.months:
            return (numbers * self.months).astype("datetime64[M]").astype("datetime64[us]").astype(np.int64)
        return self.origin + numbers * self.span


@dataclass(frozen=True)
class PredictionLog:
    """The files and options of `casebench import-predictions`. `score` and `prediction` are one option."""

    file: Source
    reference: Source
    score: str | None = None
    target: str | None = None
    targets: Source | None = None
    id: str | None = None
    window_rows: int | None = None
    time: str | None = None
    every: str | None = None
    segment: str | None = None
    monitored: str | None = None
    dimensions: Sequence[str] = ()
    task: str | None = None
    prediction: str | None = None
    score_direction: Literal["higher", "lower"] | None = None
    """Which scores of a binary model mean the positive class."""
    encoding: str | None = None
    decimal: Literal[".", ","] | None = None
    timezone: str | None = None
    day_first: bool | None = None

    def __post_init__(self) -> None:
        given = self.dimensions or ()
        object.__setattr__(self, "dimensions", (given,) if isinstance(given, str) else tuple(given))
        if not self.predicted:
            raise InputError(f"Name the column of the model's predictions with {option('prediction', 'COLUMN')}.")
        if self.score and self.prediction and self.score != self.prediction:
            raise InputError(f"{option('score')} is another name for {option('prediction')}. Give one of them.")
        if (self.window_rows is None) == (self.time is None and self.every is None):
            raise InputError(
                f"Give either {option('window_rows', 'N')}, or {option('time', 'COLUMN')} with "
                f"{option('every', 'PERIOD')}, but not both."
            )
        if (self.time is None) != (self.every is None):
            example = f"{option('time', 'scored_at')} {option('every', 'day')}"
            raise InputError(f"{option('time')} and {option('every')} go together, as in {example}.")
        if self.window_rows is not None and self.window_rows < FEWEST_ROWS:
            raise InputError(f"{option('window_rows')} must be at least {FEWEST_ROWS}, not {self.window_rows}.")
        if self.targets is not None and self.id is None:
            raise InputError(f"{option('targets')} needs {option('id')}, the column that links targets to predictions.")
        if self.monitored is not None and not self.monitored.strip():
            raise InputError(f"{option('monitored')} is empty. Give the model's name, or leave the option out.")
        if self.score_direction not in (None, "higher", "lower"):
            raise InputError(f"{option('score_direction')} is higher or lower, not {self.score_direction!r}.")
        if self.decimal not in (None, ".", ","):
            raise InputError(f"{option('decimal')}: the decimal mark is '.' or ','")
        if self.timezone:
            find_zone(self.timezone)

    @property
    def predicted(self) -> str:
        """The column of the predictions."""
        return self.prediction or self.score or ""

    @property
    def predicted_option(self) -> str:
        return "prediction" if self.prediction else "score"

    @property
    def model(self) -> str:
        return (self.monitored or Path(self.file.name if isinstance(self.file, Upload) else self.file).stem).strip()

    def reading(self) -> ImportOptions:
        return ImportOptions(
            timezone=self.timezone, day_first=self.day_first, decimal=self.decimal, encoding=self.encoding
        )

    def grid(self) -> WindowGrid:
        if self.every is None:
            return WindowGrid(clock.DAY, origin=FIRST_WINDOW)
        found = re.fullmatch(r"([1-9]\d{0,3})? ?([a-z]+)", self.every.strip().lower())
        if not found or found[2] not in _SPELLINGS:
            raise InputError(f"{option('every')}: {quoted(self.every)} is not a period such as hour, day, 2w or month.")
        count, unit = int(found[1] or 1), _SPELLINGS[found[2]]
        span = count * _SPANS.get(unit, 0)
        # Hours are counted in UTC, since the local clock skips one and repeats another.
        zone = find_zone(self.timezone).key if self.timezone and span % clock.DAY == 0 else None
        return WindowGrid(span, count * _MONTHS.get(unit, 0), zone=zone)
