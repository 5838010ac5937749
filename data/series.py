"""Series, events and rules, and the world that holds them."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, Literal, NamedTuple, get_args

import numpy as np
from numpy.typing import NDArray

if TYPE_CHECKING:
    from casebench.data.cubes import Cube

Floats = NDArray[np.float64]
Times = NDArray[np.int64]
Flags = NDArray[np.bool_]
EventKind = Literal["release", "definition_change", "planned_change", "incident", "note"]
EVENT_KINDS: tuple[EventKind, ...] = get_args(EventKind)

ALL = "all"
"""The segment that is the whole population."""
PER_SECOND = " per second"
"""Ends the name of a counter's rate. A note, rule, alert or label on the counter speaks of that."""
UNASSIGNED = "Unassigned"
"""The owner of a model that no rule names an owner for."""


class SeriesKey(NamedTuple):
    model: str
    metric: str
    segment: str = ALL


@dataclass(frozen=True, eq=False)
class Series:
    """Observations at strictly increasing times. NaN is a period that was reported without a value."""

    key: SeriesKey
    times: Times
    values: Floats
    sample_sizes: Floats | None = None
    missing_rates: Floats | None = None
    sampling_errors: Floats | None = None
    """Only of a series derived from a prediction log: each value's standard error or, for a PSI, its noise floor."""

    def __len__(self) -> int:
        return len(self.times)

    def until(self, as_of: int, last: int | None = None) -> "Series":
        """What was known at `as_of`, inclusive: at most the `last` newest rows."""
        end = int(self.times.searchsorted(as_of, side="right"))
        return self.take(slice(0 if last is None else max(0, end - last), end))

    def observed(self) -> "Series":
        """Without the periods that have no value."""
        present = ~np.isnan(self.values)
        return self if present.all() else self.take(present)

    def take(self, rows: slice | NDArray[np.bool_] | NDArray[np.intp]) -> "Series":
        sizes, missing, errors = self.sample_sizes, self.missing_rates, self.sampling_errors
        return Series(
            self.key,
            self.times[rows],
            self.values[rows],
            None if sizes is None else sizes[rows],
            None if missing is None else missing[rows],
            None if errors is None else errors[rows],
        )


@dataclass(frozen=True)
class Scope:
    """The series that a note, rule or label speaks of. None means every."""

    model: str | None = None
    metric: str | None = None
    segment: str | None = None

    def covers(self, key: SeriesKey) -> bool:
        return (
            self.model in (None, key.model)
            and self.metric in (None, key.metric, key.metric.removesuffix(PER_SECOND))
            and self.segment in (None, key.segment)
        )


@dataclass(frozen=True)
class Event:
    """A release note. `expected_change` is signed, in the metric's unit."""

    time: int
    text: str
    scope: Scope = Scope()
    kind: EventKind = "note"
    expected_change: float | None = None


@dataclass(frozen=True)
class Rule:
    """An owner's limits for a metric."""

    scope: Scope
    owner: str | None = None
    lower: float | None = None
    upper: float | None = None
    better: Literal["higher", "lower"] | None = None
    warn_lower: float | None = None
    warn_upper: float | None = None
    periods: int = 1
    """How many values running must be past a limit."""


@dataclass(frozen=True, eq=False)
class World:
    """Series that may serve as evidence for each other, with their events and rules."""

    name: str
    series: tuple[Series, ...]
    events: tuple[Event, ...] = ()
    rules: tuple[Rule, ...] = ()
    window_rows: int | None = None
    """Set when the times only stand for numbered windows of this many predictions."""
    timezone: str | None = None
    """The zone whose clock the series' daily patterns follow. None is UTC."""
    feeds: tuple[tuple[str, ...], ...] = ()
    """Models that have come in one import, and so are expected together."""
    cubes: tuple["Cube", ...] = ()
    """The cells behind those series that have dimensions."""

    @cached_property
    def by_key(self) -> dict[SeriesKey, Series]:
        return {series.key: series for series in sorted(self.series, key=lambda series: series.key)}

    @cached_property
    def by_model(self) -> dict[str, list[Series]]:
        return self._grouped("model")

    @cached_property
    def by_metric(self) -> dict[str, list[Series]]:
        return self._grouped("metric")

    def cube_for(self, key: SeriesKey) -> "Cube | None":
        """The cells behind a total, or behind a slice that is a series of its own."""
        cube, where = self._cubes_by_key.get(key, (None, {}))
        return None if cube is None else cube.within(where)

    def is_split(self, key: SeriesKey) -> bool:
        return key in self._cubes_by_key

    def slice_of(self, key: SeriesKey) -> Mapping[str, str]:
        """Empty unless the series is a slice of another."""
        return self._cubes_by_key.get(key, (None, {}))[1]

    @cached_property
    def _cubes_by_key(self) -> dict[SeriesKey, tuple["Cube", Mapping[str, str]]]:
        return {cube.key_of(where): (cube, where) for cube in self.cubes for where in ({}, *cube.watched)}

    def rule_for(self, key: SeriesKey) -> Rule | None:
        """The most specific rule that covers a series; of equals, the last given."""
        return _most_specific(self.rules, key)

    def owner_of(self, key: SeriesKey) -> str:
        """From the series' most specific rule that names one, else one named for another metric of its model."""
        rule = _most_specific([rule for rule in self.rules if rule.owner], key)
        if rule and rule.owner:
            return rule.owner
        return next((r.owner for r in self.rules if r.owner and r.scope.model == key.model), UNASSIGNED)

    def _grouped(self, field: str) -> dict[str, list[Series]]:
        groups = defaultdict(list)
        for key, series in self.by_key.items():
            groups[getattr(key, field)].append(series)
        return dict(groups)


def _most_specific(rules: Sequence[Rule], key: SeriesKey) -> Rule | None:
    return max((rule for rule in reversed(rules) if rule.scope.covers(key)), key=_specificity, default=None)


def _specificity(rule: Rule) -> tuple[bool, bool, bool]:
    return rule.scope.metric is not None, rule.scope.model is not None, rule.scope.segment is not None


def named(subject: SeriesKey | Scope) -> str:
    segment = None if subject.segment == ALL else subject.segment
    return " / ".join(part for part in (subject.model, subject.metric, segment) if part) or "every series"
