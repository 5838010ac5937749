"""All that a question can reach: one model of one world, up to the case's time."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import cached_property
from typing import Any

import numpy as np

from casebench.data import clock
from casebench.data.cases import Case
from casebench.data.cubes import Cube, Slice, slice_name
from casebench.data.series import Event, Series, SeriesKey, World
from casebench.data.wording import listed, quoted, shortened
from casebench.evidence.analysis.contrast import Contrast, contrast
from casebench.evidence.analysis.locating import locate
from casebench.evidence.analysis.view import CaseView
from casebench.evidence.items import EvidenceItem, Values, evidence_id
from casebench.evidence.kinds.kind import EvidenceKind
from casebench.evidence.tools.tool import Refusal

NAME_CHARACTERS = 80
_LISTED = 12
_PLAIN_SCORE = 6.0
_WINDOWS = (1, 2, 3, 5, 7)
_MOST_ROWS = 20_000_000
"""Of a cube's history, which bounds the cost of a question."""


class Reach:
    """Whatever it returns has been cut at `as_of`, so no tool has to remember to."""

    def __init__(self, world: World, case: Case) -> None:
        self._world, self.case = world, case
        self._cubes: dict[SeriesKey, Cube | None] = {}

    @cached_property
    def view(self) -> CaseView:
        return self.view_of(self._world.by_key[self.case.key])

    def view_of(self, series: Series) -> CaseView:
        alone = World(self._world.name, (series.until(self.case.as_of),), timezone=self._world.timezone)
        return CaseView(alone, replace(self.case, key=series.key))

    @cached_property
    def notes(self) -> list[Event]:
        model, as_of = self.case.key.model, self.case.as_of
        return [note for note in self._world.events if note.time <= as_of and note.scope.model in (None, model)]

    @cached_property
    def metrics(self) -> dict[str, SeriesKey]:
        """Of the case's model, for the same records where they are known for those."""
        key, cube = self.case.key, self._world.cube_for(self.case.key)
        segments = (key.segment,) if cube is None else (key.segment, cube.key.segment)
        known = (one for one in self._world.by_model[key.model] if one.times[0] <= self.case.as_of)
        return {one.key.metric: one.key for one in known if one.key.segment in segments}

    def cube(self, metric: str | None = None) -> Cube | None:
        key = self.case.key if metric in (None, self.case.key.metric) else self._key(str(metric))
        if key not in self._cubes:
            cube = self._world.cube_for(key)
            if cube is not None and key != self.case.key:
                cube = cube.within(self._world.slice_of(self.case.key))
            known = None if cube is None else cube.between(None, self.case.as_of)
            if known and len(known) > _MOST_ROWS:
                known = known.between(int(known.times[-_MOST_ROWS]) + 1, self.case.as_of)
            self._cubes[key] = known.known_at(self.case.as_of) if known else None
        return self._cubes[key]

    def cells(self, where: Slice, without: Sequence[Slice] = ()) -> Cube:
        if (cube := self.cube()) is None:
            raise Refusal("This series has no dimensions, so it has no slices.")
        if not len(inside := cube.within(where, without)):
            raise Refusal(f"No records lie in {slice_name(where) or 'what is left'}. Try a wider slice.")
        return inside

    def series(self, where: Slice, metric: str | None = None) -> Series | None:
        """None if that metric is not known for the slice."""
        key = self.case.key if metric is None else self._key(metric)
        if not where and key.segment == self.case.key.segment:
            return self._world.by_key[key].until(self.case.as_of)
        cube = self.cube(metric)
        return inside.total() if cube and (inside := cube.within(where)) else None

    def slice(self, where: Mapping[str, Any] | None) -> Slice:
        """As the data spells it, and in the order of its dimensions."""
        if not where:
            return {}
        labels = self.cells({}).labels
        asked = {self.dimension(name): str(value) for name, value in where.items()}
        return {name: _one_of(asked[name], labels[name], f"value of {name}") for name in labels if name in asked}

    def dimension(self, name: str) -> str:
        return _one_of(name, self.cells({}).dimensions, "dimension")

    def time(self, text: str | None, name: str) -> int | None:
        try:
            return None if text is None else min(clock.from_iso(text), self.case.as_of)
        except (ValueError, OverflowError):
            raise Refusal(f"{name} must be a time such as {clock.to_iso(self.case.as_of)}, or a date.") from None

    def start(self, since: str | None) -> int:
        """Of the periods that are set against those before."""
        times = self.view.series.times
        if (asked := self.time(since, "since")) is None:
            return self._usual_start if len(times) else self.case.as_of
        if not len(times) or asked <= times[0]:
            raise Refusal("since must leave some earlier values to compare with. Give a later time.")
        return int(times[min(int(times.searchsorted(asked)), len(times) - 1)])

    @cached_property
    def _usual_start(self) -> int:
        """That of the total's movement. If the total hardly shows one, that of the slice which stands out most."""
        times, analysis, cube = self.view.series.times, self.view.analysis, self.cube()
        own = int(times[-(analysis.moved_periods if analysis else 1)])
        if not (analysis and cube) or max(abs(analysis.move.score), abs(analysis.deviations[-1])) >= _PLAIN_SCORE:
            return own
        best = 0.0, own
        for start in sorted({own, *(int(times[-periods]) for periods in _WINDOWS if 2 * periods < len(times))}):
            if (found := self.contrast(cube, start)) and (location := locate(found)).pattern == "slices":
                best = max(best, (abs(found.surprise(found.cube.members(location.slices[0]))), start))
        return best[1]

    def contrast(self, cube: Cube, start: int) -> Contrast | None:
        periods, seasonal = int(np.count_nonzero(cube.periods >= start)), 0.0
        if (analysis := self.view.analysis) and (first := int(analysis.times.searchsorted(start))) > 0:
            seasonal = float(analysis.pattern[first:].mean() - analysis.pattern[:first][-max(28, periods) :].mean())
        return contrast(cube, periods, seasonal) if periods else None

    def item(self, kind: EvidenceKind, question: object, about: str, values: Values) -> EvidenceItem:
        """The same question has the same ID, however it was put."""
        title = f"{kind.title}: {shortened(about, 2 * NAME_CHARACTERS)}" if about else kind.title
        source, name = kind.source.format_map(self.case.key._asdict()), f"{kind.name} {question!r}"
        as_of = clock.to_iso(self.case.as_of)
        return EvidenceItem(evidence_id(self.case.case_id, name), kind.name, title, values, source, as_of)

    def _key(self, metric: str) -> SeriesKey:
        return self.metrics[_one_of(metric, list(self.metrics), "metric of this model")]


def short(name: str) -> str:
    return shortened(name, NAME_CHARACTERS)


def _one_of(asked: str, known: Sequence[str], what: str) -> str:
    """Whatever its letter case, or as far as a result showed it."""
    if asked in known:
        return asked
    if alike := [name for name in known if asked.casefold() in (name.casefold(), short(name).casefold())]:
        return alike[0]
    choices = listed([quoted(short(name)) for name in known[:_LISTED]], _LISTED, len(known))
    raise Refusal(f"{quoted(short(asked))} is no {what}. Choose from {choices}.")
