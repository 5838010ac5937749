"""Add a reading to what a dataset already holds."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from typing import TypeVar

import numpy as np

from casebench.data.clock import readable
from casebench.data.cubes import Cube
from casebench.data.errors import InputError
from casebench.data.series import Event, Floats, Rule, Series, SeriesKey, Times, World, named
from casebench.data.sources.overlay import overlaid
from casebench.data.sources.records import Alert, KnownIncident, Note, Reading
from casebench.data.sources.spellings import slice_in
from casebench.data.terms import option, passing
from casebench.data.windows import window_name
from casebench.data.wording import counted, listed, quoted

_Scoped = TypeVar("_Scoped", Event, Rule, Alert, KnownIncident)


def merge_world(name: str, stored: World | None, reading: Reading) -> tuple[World, list[Note]]:
    """A new value for a stored time replaces it, a blank does not, and a rule replaces those of the same scope."""
    window_rows = stored.window_rows if stored and not reading.series else reading.window_rows
    if stored is not None and stored.window_rows != window_rows:
        kinds = {None: "dated series", 1: "numbered steps"}
        held = kinds.get(stored.window_rows) or f"windows of {stored.window_rows:,} rows"
        raise InputError(
            f"The dataset {quoted(name)} holds {held}, and this import does not; choose another {option('dataset')}"
        )
    before = stored or World(name, ())
    series = dict(before.by_key)
    added, replaced, revisions = 0, 0, []
    cubes, cube_notes = _merge_cubes(before, reading)
    for new in _from_cells(before, reading, cubes):
        old = series.get(new.key)
        series[new.key], changed = (new, new.times[:0]) if old is None else _merge_series(old, new)
        added += len(series[new.key]) - (0 if old is None else len(old))
        if len(changed):
            replaced += len(changed)
            revisions.append(f"{named(new.key)} from {(window_name if window_rows else readable)(changed[0])}")

    # An event that comes again with another kind or size is a correction.
    corrected = {(event.time, event.text, event.scope) for event in reading.events}
    given = set(reading.events)
    kept = [e for e in before.events if e in given or (e.time, e.text, e.scope) not in corrected]
    events = sorted(dict.fromkeys([*kept, *reading.events]), key=lambda event: event.time)
    rules = {rule.scope: rule for rule in (*before.rules, *reading.rules)}
    merged, zone = tuple(series[key] for key in sorted(series)), reading.timezone or before.timezone
    world = World(name, merged, tuple(events), tuple(rules.values()), window_rows, zone, _feeds(before, reading), cubes)

    notes = cube_notes
    if stored is not None and reading.series:
        notes.append(Note("read", f"{counted(added, 'new observation')} for {quoted(name)}"))
    if revisions:
        notes.append(Note("warning", f"Replaced {counted(replaced, 'stored observation')}: {listed(revisions)}"))
    if outdated := len(before.events) - len(kept):
        notes.append(Note("warning", f"Replaced the kind or expected change of {counted(outdated, 'stored event')}"))
    if overridden := [named(r.scope) for r in dict.fromkeys((*before.rules, *reading.rules)) if rules[r.scope] != r]:
        notes.append(Note("warning", f"A later rule replaced an earlier one for {listed(overridden)}"))
    return world, notes + _lookalikes(before, world) + _strays(world, reading)


def together(readings: Sequence[Reading]) -> Reading:
    """As one import, in which a later value replaces an earlier one. Each further file is in only one of them."""
    if len(readings) == 1:
        return readings[0]
    if len({each.window_rows for each in readings if each.series}) > 1:
        raise InputError("Numbered steps cannot stand beside dated series; use two datasets")
    parts = [one for each in readings for one in each.series], [cube for each in readings for cube in each.cubes]
    series, cubes, notes = _joined(*parts)
    return replace(
        readings[0],
        series=series,
        cubes=cubes,
        events=tuple(event for each in readings for event in each.events),
        rules=tuple(rule for each in readings for rule in each.rules),
        alerts=next((each.alerts for each in readings if each.alerts is not None), None),
        incidents=next((each.incidents for each in readings if each.incidents is not None), None),
        notes=(*(note for each in readings for note in each.notes), *notes),
        layouts=tuple(layout for each in readings for layout in each.layouts),
        further_layouts={kind: layout for each in readings for kind, layout in each.further_layouts.items()},
        stems=frozenset().union(*(each.stems for each in readings)),
    )


def renamed(reading: Reading, names: Mapping[str, str]) -> Reading:
    """Models that get one name become one, and of their values for one time, that of the later in `names` counts."""
    places = {model: place for place, model in enumerate(names)}

    def key(old: SeriesKey) -> SeriesKey:
        return old._replace(model=names.get(old.model, old.model))

    def scoped(records: Iterable[_Scoped]) -> tuple[_Scoped, ...]:
        moved = (
            replace(each, scope=replace(each.scope, model=names[each.scope.model]))
            if each.scope.model is not None and each.scope.model in names
            else each
            for each in records
        )
        return tuple(dict.fromkeys(moved))

    series, cubes, notes = _joined(
        [replace(one, key=key(one.key)) for one in sorted(reading.series, key=lambda s: places.get(s.key.model, -1))],
        [replace(one, key=key(one.key)) for one in sorted(reading.cubes, key=lambda c: places.get(c.key.model, -1))],
    )
    return replace(
        reading,
        series=series,
        cubes=cubes,
        events=scoped(reading.events),
        rules=scoped(reading.rules),
        alerts=None if reading.alerts is None else scoped(reading.alerts),
        incidents=None if reading.incidents is None else scoped(reading.incidents),
        notes=(*reading.notes, *notes),
        stems=frozenset(names.get(stem, stem) for stem in reading.stems),
        material={key(old): least for old, least in reading.material.items()},
        may_lag=frozenset(map(key, reading.may_lag)),
    )


def _joined(parts: Sequence[Series], cubes: Sequence[Cube]) -> tuple[tuple[Series, ...], tuple[Cube, ...], list[Note]]:
    series: dict[SeriesKey, Series] = {}
    differing = []
    for new in parts:
        old = series.get(new.key)
        series[new.key], changed = (new, new.times[:0]) if old is None else _merge_series(old, new)
        differing += [f"{named(new.key)} from {readable(changed[0])}"] if len(changed) else []
    laid, _ = overlaid(cubes)
    notes = [Note("warning", f"The files give different values for {listed(differing)}; the later file's count")]
    return (
        tuple(series[key] for key in sorted(series)),
        tuple(laid[key] for key in sorted(laid)),
        notes * bool(differing),
    )


def _merge_cubes(before: World, reading: Reading) -> tuple[tuple[Cube, ...], list[Note]]:
    """A slice that an alert names is watched from then on."""
    # A log gives whole periods, so a stored cell that it now lacks has no predictions in them.
    renewed = {cube.key: cube.periods for cube in reading.cubes if reading.every or reading.window_rows}
    stored = [
        old.take(~np.isin(old.times, renewed[old.key])).pruned() if old.key in renewed else old for old in before.cubes
    ]
    cubes, _ = overlaid([*stored, *reading.cubes])
    for scope, named_slice in dict.fromkeys((each.scope, each.where) for each in reading.alerts or () if each.where):
        for key, cube in cubes.items():
            where = slice_in(cube, dict(named_slice)) if scope.covers(key) else {}
            if where and where not in cube.watched and cube.within(where).weights.any():
                cubes[key] = replace(cube, watched=(*cube.watched, where))
    split = {cube.key for cube in reading.cubes}
    whole = [named(one.key) for one in reading.series if one.key in cubes and one.key not in split]
    doubt = f"The new values of {listed(whole)} come without cells, so a movement in them cannot be located"
    doubt += f"; name the columns that split them with {option('dimensions')}"
    return tuple(cubes[key] for key in sorted(cubes)), [Note("warning", doubt)] if whole else []


def _from_cells(before: World, reading: Reading, cubes: Sequence[Cube]) -> Iterator[Series]:
    """The reading's series. A total takes in stored cells that the reading lacks, and watched slices follow it."""
    read, split = {one.key: one for one in reading.series}, {cube.key for cube in reading.cubes}
    for cube in cubes:
        # A log's totals come from its records, with sampling errors that cells cannot give.
        if cube.key in split and read[cube.key].sampling_errors is None:
            own = read.pop(cube.key)
            total = cube.between(own.times[0], own.times[-1]).total()
            yield _merge_series(own, total.take(np.isin(total.times, own.times)))[0]
        for where in cube.watched:
            if (cube.key in split or cube.key_of(where) not in before.by_key) and (inside := cube.within(where)):
                yield inside.total(cube.key_of(where))
    yield from read.values()


def merge_periods(name: str, stored: Mapping[str, str], reading: Reading) -> dict[str, str]:
    """Each model's `--every`. Windows of two lengths would overwrite each other wherever they start together."""
    periods = dict(stored)
    if reading.every is None:
        return periods
    for model in dict.fromkeys(series.key.model for series in reading.series):
        if (held := periods.setdefault(model, reading.every)) != reading.every:
            raise InputError(
                f"The dataset {quoted(name)} holds windows of {held} for {quoted(model)}, and this import has "
                f"windows of {reading.every}; {passing('every', quoted(held))}, or choose another {option('dataset')}"
            )
    return periods


def _feeds(before: World, reading: Reading) -> tuple[tuple[str, ...], ...]:
    """A model that is named after its file has a feed of its own."""
    models = {one.key.model for one in reading.series} - reading.stems
    joined = models.union(*(feed for feed in before.feeds if models.intersection(feed)))
    apart = [feed for feed in before.feeds if not models.intersection(feed)]
    return tuple(sorted([*apart, tuple(sorted(joined))] if len(joined) > 1 else apart))


def _merge_series(old: Series, new: Series) -> tuple[Series, Times]:
    """The joined series, and the stored times at which something was replaced."""
    before = old.times.searchsorted(new.times[0])
    times = np.concatenate([old.times[:before], np.union1d(old.times[before:], new.times)])
    at_old, at_new = times.searchsorted(old.times), times.searchsorted(new.times)
    changed = np.zeros(len(times), dtype=np.bool_)

    def overlay(below: Floats | None, above: Floats | None) -> Floats:
        lower, upper = np.full(len(times), np.nan), np.full(len(times), np.nan)
        lower[at_old] = np.nan if below is None else below
        upper[at_new] = np.nan if above is None else above
        changed[(lower < upper) | (lower > upper)] = True
        np.copyto(upper, lower, where=np.isnan(upper))
        return upper

    def optional(below: Floats | None, above: Floats | None) -> Floats | None:
        return None if below is None and above is None else overlay(below, above)

    sizes, missing = optional(old.sample_sizes, new.sample_sizes), optional(old.missing_rates, new.missing_rates)
    errors = optional(old.sampling_errors, new.sampling_errors)
    return Series(old.key, times, overlay(old.values, new.values), sizes, missing, errors), times[changed]


def _lookalikes(before: World, world: World) -> list[Note]:
    """`AUC` beside `auc` is probably one series typed two ways, but only the user can know."""
    notes = []
    for field in SeriesKey._fields:
        stored = {getattr(key, field) for key in before.by_key}
        spellings = defaultdict(list)
        for name in dict.fromkeys(getattr(key, field) for key in world.by_key):
            spellings[re.sub(r"[\s_]|\.$", "", name.casefold())].append(name)
        alike = [names for names in spellings.values() if len(names) > 1 and not stored.issuperset(names)]
        if alike:
            pairs = listed([" and ".join(map(quoted, names)) for names in alike])
            notes.append(Note("warning", f"{pairs} are kept as different {field}s; spell them alike to join them"))
    return notes


def _strays(world: World, reading: Reading) -> list[Note]:
    """A misspelt name would otherwise make an event, rule or label do nothing, unnoticed."""
    notes = []
    for noun, records in (("events", reading.events), ("rules", reading.rules), ("labels", reading.incidents or ())):
        scopes = dict.fromkeys(record.scope for record in records)
        if stray := [named(scope) for scope in scopes if not any(map(scope.covers, world.by_key))]:
            notes.append(Note("warning", f"The {noun} for {listed(stray)} match no series; check the names"))
    return notes
