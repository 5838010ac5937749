"""A source that has stopped giving news gets a case, as a series that stops does."""

from collections.abc import Sequence
from dataclasses import replace

from casebench.core.domain.watching import SourceState
from casebench.core.store.cases import list_cases
from casebench.core.store.watching import save_sources
from casebench.core.store.workspace import Store
from casebench.core.workflows.datasets import import_reading
from casebench.data import clock
from casebench.data.cases import Case, open_case
from casebench.data.detection import silences
from casebench.data.rhythm import rhythm_of
from casebench.data.series import ALL, SeriesKey, World
from casebench.data.sources import Reading

_ROUNDS, _GAPS = 3, 2
"""A source may be quiet for this many rounds, and this many times as long as makes a value overdue."""


def quiet_time(world: World, keys: Sequence[SeriesKey], every: int | None) -> int:
    """By the series that reports most often. A source that has given none yet has a day."""
    waits = (rhythm_of(world.by_key[key].observed().times).overdue_after for key in keys if key in world.by_key)
    return max(_ROUNDS * (every or 0), min((_GAPS * wait for wait in waits), default=clock.DAY))


def open_silences(store: Store, world: World, states: Sequence[SourceState]) -> list[SourceState]:
    """One series stands for each source, so that a dead database is one incident and not one for each model."""
    found = {state.source: _cases(world, state) for state in states}
    after = [replace(state, case_ids=tuple(case.case_id for case in found[state.source])) for state in states]
    if after != list(states):
        stored = {each.case.case_id for each in list_cases(store, world.name)}
        if new := [case for cases in found.values() for case in cases if case.case_id not in stored]:
            import_reading(store, world.name, Reading(()), also=new)
        save_sources(store, world.name, after)
    return after


def _cases(world: World, state: SourceState) -> list[Case]:
    """The silence is counted on the watch's clock, so a source that always lags its data's times is not silent."""
    quiet = state.tried_at - state.news_at
    if quiet <= state.quiet_for:
        return []
    own = (world.by_key[key].observed() for key in state.series if key in world.by_key)
    if (series := max(own, key=lambda one: (one.times[-1], one.key.segment == ALL), default=None)) is None:
        return []
    last, origin = int(series.times[-1]), f'The source "{state.label}" has stopped giving new data'
    gaps = silences(series, last + quiet, world.timezone, last)
    return [open_case(world.name, world.name, series.key, gap.as_of, origin) for gap in gaps if gap.as_of > last]
