"""Add a reading to what a dataset already holds."""

import re
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace

import numpy as np

from casebench.data.clock import readable
from casebench.data.cubes import Cube
from casebench.data.errors import InputError
from casebench.data.series import Floats, Series, SeriesKey, Times, World, named
from casebench.data.sources.overlay import overlaid
from casebench.data.sources.records import Note, Reading
from casebench.data.sources.spellings import slice_in
from casebench.data.terms import option, passing
from casebench.data.windows import window_name
from casebench.data.wording import counted, listed, quoted

# Fewer equal observations than this may be chance.
_TELLING_OVERLAP = 3


def merge_world(name: str, stored: World | None, reading: Reading) -> tuple[World, list[Note]]:
    """A new value for a stored time replaces it, a blank does not, and a rule replaces those of the same scope."""
    window_rows = stored.window_rows if stored and not reading.series else reading.window_rows
    if stored is not None and stored.window_rows != window_rows:
        held = f"windows of {stored.window_rows:,} rows" if stored.window_rows else "dated series"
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
    return world, notes + _repeated_stems(before, reading) + _lookalikes(before, world) + _strays(world, reading)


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


def _repeated_stems(before: World, reading: Reading) -> list[Note]:
    """Next week's export under another file name would otherwise become a second model unnoticed."""
    twins = {
        new.key.model: old.key.model
        for new in reading.series
        if new.key.model in reading.stems and new.key.model not in before.by_model
        for old in before.by_metric.get(new.key.metric, ())
        if old.key.segment == new.key.segment and _repeats(old.observed(), new.observed())
    }
    return [
        Note(
            "warning",
            f"{quoted(new)} is a new model named after its file, but it repeats the values of {quoted(old)}; "
            f"to extend that model, {passing('monitored', quoted(old))}",
        )
        for new, old in twins.items()
    ]


def _repeats(old: Series, new: Series) -> bool:
    _, at_old, at_new = np.intersect1d(old.times, new.times, assume_unique=True, return_indices=True)
    equal = int((old.values[at_old] == new.values[at_new]).sum())
    # Most, not all: the longer file may revise a few values.
    return equal >= min(_TELLING_OVERLAP, len(old)) and equal > 0.8 * len(at_old)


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
