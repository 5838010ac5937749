"""A world in a file of saved runs: cut to what its cases need, and as plain lists."""

import math
from collections.abc import Sequence
from dataclasses import replace
from typing import Annotated, Any, Self

import numpy as np
from pydantic import AfterValidator, BaseModel, Field, FiniteFloat, model_validator

from casebench.data import clock
from casebench.data.cases import Case
from casebench.data.cubes import Cube
from casebench.data.errors import InputError
from casebench.data.series import Event, Floats, Rule, Series, SeriesKey, World
from casebench.data.sources.zones import find_zone
from casebench.evidence.analysis.view import HISTORY_POINTS

_FIRST, _LAST = clock.from_iso("1000-01-01"), clock.from_iso("9000-01-01")
_LONGEST_LABEL, _MOST_DIMENSIONS = 10_000, 100


def require(holds: object, problem: str) -> None:
    if not holds:
        raise ValueError(problem)


def _zone(name: str) -> str:
    try:
        return str(find_zone(name).key)
    except InputError:
        raise ValueError("it is not a time zone") from None


Label = Annotated[str, Field(max_length=_LONGEST_LABEL)]
Moment = Annotated[int, Field(ge=_FIRST, le=_LAST)]
SavedKey = tuple[Label, Label, Label]
_Column = list[FiniteFloat | None]
"""None is a period without a value."""
_Places = list[Annotated[int, Field(ge=0, lt=2**31)]]


class SavedSeries(BaseModel):
    key: SavedKey
    times: Annotated[list[Moment], Field(min_length=1)]
    values: _Column
    sample_sizes: _Column | None
    missing_rates: _Column | None
    sampling_errors: _Column | None

    @model_validator(mode="after")
    def _lines_up(self) -> Self:
        require(
            all(each is None or len(each) == len(self.times) for each in self._columns()),
            "its columns differ in length",
        )
        require((np.diff(self.times) > 0).all(), "its times are out of order")
        return self

    def _columns(self) -> list[_Column | None]:
        return [self.values, self.sample_sizes, self.missing_rates, self.sampling_errors]

    def series(self) -> Series:
        values, optional = np.array(self.values, np.float64), map(_floats, self._columns()[1:])
        return Series(SeriesKey(*self.key), np.array(self.times, np.int64), values, *optional)


class SavedCube(BaseModel):
    """`rows` says how many of the rows lie in each of `periods`."""

    key: SavedKey
    labels: Annotated[dict[Label, list[Label]], Field(min_length=1, max_length=_MOST_DIMENSIONS)]
    codes: list[_Places]
    periods: list[Moment]
    rows: _Places
    cells: Annotated[_Places, Field(min_length=1)]
    values: _Column
    sample_sizes: _Column | None
    watched: list[dict[Label, Label]]

    @model_validator(mode="after")
    def _lines_up(self) -> Self:
        lengths = {
            sum(self.rows),
            *(len(each) for each in (self.cells, self.values, self.sample_sizes) if each is not None),
        }
        require(len(lengths) == 1 and len(self.rows) == len(self.periods), "its columns differ in length")
        require((np.diff(self.periods) > 0).all(), "its times are out of order")
        require(len(self.codes) == len(self.labels) and len(set(map(len, self.codes))) == 1, "its cells do not line up")
        require(max(self.cells) < len(self.codes[0]), "a row lies in no cell")
        named = (max(codes) < len(labels) for codes, labels in zip(self.codes, self.labels.values(), strict=True))
        require(all(named), "a cell has no name")
        return self

    def cube(self) -> Cube:
        return Cube(
            SeriesKey(*self.key),
            {name: tuple(values) for name, values in self.labels.items()},
            np.array(self.codes, np.int32),
            np.repeat(np.array(self.periods, np.int64), self.rows),
            np.array(self.cells, np.int32),
            np.array(self.values, np.float64),
            _floats(self.sample_sizes),
            tuple(self.watched),
        )


class SavedWorld(BaseModel):
    name: Label
    series: list[SavedSeries]
    events: tuple[Event, ...]
    rules: tuple[Rule, ...]
    window_rows: Annotated[int, Field(ge=1, lt=2**62)] | None
    timezone: Annotated[str, Field(max_length=100), AfterValidator(_zone)] | None
    cubes: list[SavedCube]

    @model_validator(mode="after")
    def _holds_together(self) -> Self:
        for listed in (self.series, self.cubes):
            require(len({each.key for each in listed}) == len(listed), "it has a series twice")
        require(all(_FIRST <= note.time <= _LAST for note in self.events), "a note's time is out of range")
        numbers = [note.expected_change for note in self.events]
        numbers += [each for rule in self.rules for each in (rule.lower, rule.upper, rule.warn_lower, rule.warn_upper)]
        require(all(each is None or math.isfinite(each) for each in numbers), "a note or a rule has no finite number")
        require(all(1 <= rule.periods < 2**31 for rule in self.rules), "a rule's periods are out of range")
        return self

    def world(self, name: str) -> World:
        series, cubes = tuple(each.series() for each in self.series), tuple(each.cube() for each in self.cubes)
        return World(name, series, self.events, self.rules, self.window_rows, self.timezone, cubes=cubes)


def with_own_cubes(world: World, cases: Sequence[Case]) -> World:
    """Only those behind the cases' own series, up to the last case on each."""
    cubes = []
    for cube in world.cubes:
        keys = {cube.key_of(where) for where in ({}, *cube.watched)}
        if (times := [case.as_of for case in cases if case.key in keys]) and len(cube.between(None, max(times))):
            watched = tuple(where for where in cube.watched if cube.key_of(where) in world.by_key)
            cubes.append(replace(cube.known_at(max(times)), watched=watched))
    return replace(world, cubes=tuple(cubes))


def cut_to(world: World, cases: Sequence[Case]) -> World:
    """The cases' models, each from as far back as its first case looks, up to its last case."""
    spans: dict[str, tuple[int, int]] = {}
    for case in cases:
        first, last = spans.get(case.key.model, (case.as_of, case.as_of))
        spans[case.key.model] = min(first, case.as_of), max(last, case.as_of)
    own, series = {case.key for case in cases}, []
    for one in (one for one in world.series if one.key.model in spans):
        start, end = one.times.searchsorted(spans[one.key.model], side="right").tolist()
        if end or one.key in own:
            series.append(one.take(slice(max(0, start - HISTORY_POINTS), max(end, 1))))
    starts = {one.key: int(one.times[0]) for one in series}
    until: dict[str | None, int] = {model: last for model, (_, last) in spans.items()}
    until[None] = max(until.values())
    return replace(
        world,
        series=tuple(series),
        events=tuple(
            note for note in world.events if note.scope.model in until and note.time <= until[note.scope.model]
        ),
        rules=tuple(rule for rule in world.rules if rule.scope.model in until),
        cubes=tuple(cube.between(starts[cube.key], _LAST) for cube in world.cubes if cube.key in starts),
    )


def saved_world(world: World) -> SavedWorld:
    series = [
        SavedSeries(
            key=one.key,
            times=one.times.tolist(),
            values=_listed(one.values),
            sample_sizes=_listed(one.sample_sizes),
            missing_rates=_listed(one.missing_rates),
            sampling_errors=_listed(one.sampling_errors),
        )
        for one in world.series
    ]
    cubes = [
        SavedCube(
            key=cube.key,
            labels={name: list(values) for name, values in cube.labels.items()},
            codes=cube.codes.tolist(),
            periods=cube.periods.tolist(),
            rows=np.bincount(cube.periods.searchsorted(cube.times)).tolist(),
            cells=cube.cells.tolist(),
            values=_listed(cube.values),
            sample_sizes=_listed(cube.sample_sizes),
            watched=[dict(where) for where in cube.watched],
        )
        for cube in world.cubes
    ]
    held = {name: getattr(world, name) for name in ("name", "events", "rules", "window_rows", "timezone")}
    return SavedWorld(series=series, cubes=cubes, **held)


def _listed(values: Floats | None) -> Any:
    return None if values is None else [each if math.isfinite(each) else None for each in values.tolist()]


def _floats(column: _Column | None) -> Floats | None:
    return None if column is None else np.array(column, np.float64)
