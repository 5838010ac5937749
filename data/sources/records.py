"""What goes into an import and what comes out."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal

import pandas as pd

from casebench.data.cubes import Cube
from casebench.data.errors import InputError
from casebench.data.series import Event, Rule, Scope, Series, SeriesKey


class LooksLikeLog(InputError):
    """A log of single predictions was given as a file of metrics."""


@dataclass(frozen=True)
class Upload:
    """A file that is already in memory."""

    name: str
    content: bytes = field(repr=False)


Source = str | Path | Upload
Data = Source | pd.DataFrame


@dataclass(frozen=True)
class ImportOptions:
    """Answers to what a file cannot say.

    `columns` maps a role to a column, or to "" for none. A role such as `events.text` is one of a further file.
    """

    monitored: str | None = None
    timezone: str | None = None
    day_first: bool | None = None
    decimal: Literal[".", ","] | None = None
    columns: Mapping[str, str] = field(default_factory=dict)
    sheet: str | None = None
    dimensions: Sequence[str] = ()
    encoding: str | None = None
    fiscal_year_start: int | None = None
    """The month, from 1 to 12."""


@dataclass(frozen=True)
class Note:
    """One thing that an import read, assumed or wants checked."""

    level: Literal["read", "assumed", "warning"]
    text: str


@dataclass(frozen=True)
class Alert:
    """A request for a case on every series in `scope`, or on one slice of each."""

    time: int
    scope: Scope
    where: tuple[tuple[str, str], ...] = ()
    others: tuple[tuple[str, str], ...] = ()
    """Its cells in columns without a role. They narrow the scope if they turn out to name series."""


@dataclass(frozen=True)
class KnownIncident:
    """A labelled window. Both bounds are inclusive."""

    start: int
    end: int
    scope: Scope


@dataclass(frozen=True)
class Layout:
    """How a file was understood: `shape` is `long` or `wide`, and `roles` maps a role to its column."""

    file: str
    shape: str
    columns: tuple[str, ...]
    roles: Mapping[str, str]
    apart: tuple[str, ...] = ()
    """The columns that joined the segment unasked, because they tell series apart."""


@dataclass(frozen=True)
class Reading:
    """Everything in an import's files. `alerts` and `incidents` are None when no such file was given."""

    series: tuple[Series, ...]
    events: tuple[Event, ...] = ()
    rules: tuple[Rule, ...] = ()
    alerts: tuple[Alert, ...] | None = None
    incidents: tuple[KnownIncident, ...] | None = None
    notes: tuple[Note, ...] = ()
    layouts: tuple[Layout, ...] = ()
    stems: frozenset[str] = frozenset()
    """The models that took their name from a file's name."""
    material: Mapping[SeriesKey, float] = field(default_factory=dict)
    """The smallest change in a series that deserves a case."""
    may_lag: frozenset[SeriesKey] = frozenset()
    """Series whose values arrive late, so that a silence is no news."""
    window_rows: int | None = None
    """Set when the times only stand for numbered windows of this many predictions. Numbered steps have 1."""
    every: str | None = None
    """The length of a dated prediction log's windows, in one spelling for each length."""
    timezone: str | None = None
    """The zone in which times that name none were read."""
    cubes: tuple[Cube, ...] = ()
    """The cells behind those of `series` that have dimensions."""
    further_layouts: Mapping[str, Layout] = field(default_factory=dict)
    """Of the events, alerts, rules and labels, by those words. `layouts` are the metrics files'."""
