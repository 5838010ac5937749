"""The numbers that evidence holds or implies, each with what its field declares."""

import re
from collections.abc import Collection, Iterable, Iterator, Sequence
from functools import cache, cached_property, lru_cache
from itertools import groupby, pairwise
from typing import Any, NamedTuple

from casebench.core.checks.numbers.numerals import Numeral, numerals
from casebench.data import clock
from casebench.evidence.items import UNAVAILABLE, EvidenceItem, as_rows
from casebench.evidence.kinds import KINDS
from casebench.evidence.kinds.kind import UNITS, FieldUnit, Role
from casebench.evidence.kinds.topics import Topic, words

_NOTABLE_Z = (2.0, 3.0)
"""The lines by which writers count the series that moved."""
_TO_REACH = words(r"reach|would|headroom|room|margin|away|short")
_APART = words(
    r"within|differ|short|\boff\b|than|gap|beyond|exceed|unexplained|unaccounted|remain|leav|extra|excess|not "
)
_IMPLIED = words(r"new level|impl|would")
_THE_LATEST = words(r"(?:last|latest|previous|recent|preceding|prior|past|those|these|all) \d|\d+ (?:most )?recent")
_LANDMARKS = ("move_started_at", "value_at")


class Declared(NamedTuple):
    """What a number means. `relative` is a share of another number, and `elapsed` a span of time."""

    kind: str
    name: str
    unit: str
    role: Role
    topic: Topic
    ranked: bool = False
    called: re.Pattern[str] | None = None


class Held(NamedTuple):
    of: Declared
    numbers: Sequence[float | None]
    quoted: bool = False
    derived: bool = False
    in_rows: bool = False
    """Each number belongs to the compared series in that place."""


class CitedNumbers:
    def __init__(self, items: Sequence[EvidenceItem], quoted: Collection[tuple[str, str]], as_of: int) -> None:
        self._items, self._as_of = items, as_of
        self.given: list[Held] = []
        for item in items:
            compares, held_in = KINDS[item.kind].compares, item.values.get
            for name, (declared, of_a_row) in _numeric(item.kind).items():
                if (held := held_in(name)) is not None:
                    listed, is_quoted = type(held) is list, (item.evidence_id, name) in quoted
                    if listed and compares:
                        self.given.append(Held(of_a_row, held, is_quoted, in_rows=True))
                    else:
                        self.given.append(Held(declared, held if listed else (held,), is_quoted))
        self.quoted = [each for each in self.given if each.quoted]
        self.own = {
            each.of.name: each for each in reversed(self.given) if not (each.in_rows or KINDS[each.of.kind].asked)
        }
        self._answers = [item for item in items if KINDS[item.kind].asked]

    def called(self, words: str) -> list[Declared]:
        """The fields that these words name, in which # stands for a number. Any name may be a slice's too."""
        if self._answers:
            return []
        return [self.own[of.name].of for of in _called(words) if of.name in self.own]

    @cached_property
    def runs_above_one(self) -> bool:
        levels = (each.numbers for each in self.own.values() if (each.of.unit, each.of.role) == ("amount", "level"))
        return any(abs(level or 0) > 1 for numbers in levels for level in numbers)

    @cached_property
    def derived(self) -> list[Held]:
        return [*self._comparisons(), *self._within_answers(), *self._lengths(), *self._elapsed()]

    @cached_property
    def series_counts(self) -> list[float]:
        """How many series were compared, with or without the case's own, and how many of them moved or did not."""
        counts: list[float] = []
        for values in (item.values for item in self._items if KINDS[item.kind].compares):
            compared = values.get("compared", 0)
            moved = [values.get("moved_same_way", 0), values.get("moved_clearly", 0)]
            moved += [sum(abs(score) >= line for score in values.get("scores_z", ())) for line in _NOTABLE_Z]
            counts += [compared, compared + 1, *moved, *(compared - count for count in moved)] if compared else [0]
        return counts

    @cached_property
    def streaks(self) -> list[int]:
        """How many times running the recent values rose, or fell."""
        values = self.own["recent_values"].numbers if "recent_values" in self.own else ()
        steps = (then > before for before, then in pairwise(each for each in values if each is not None))
        return [len(list(run)) for _, run in groupby(steps)]

    @cached_property
    def in_texts(self) -> list[Numeral]:
        coded = [value for value in declared_as("word", self._items) if isinstance(value, str)]
        texts = [*(text for prose in declared_as("prose", self._items) for text in prose), *coded]
        texts += [name.replace("=", " is ") for name in slice_names(self._answers)]
        return list(numerals("\n".join(texts)))

    def _comparisons(self) -> Iterator[Held]:
        for first in self.own.values():
            field = KINDS[first.of.kind].fields[first.of.name]
            for second in filter(None, map(self.own.get, field.against)):
                yield from _compared(first, second, filter(None, map(self.own.get, field.noise)))

    def _within_answers(self) -> Iterator[Held]:
        """Each row's numbers against each other."""
        for item in self._answers:
            declared, fields = _numeric(item.kind), KINDS[item.kind].fields
            for row in (item.values, *(as_rows(item.values) if KINDS[item.kind].rows else ())):
                held = {
                    name: Held(declared[name][0], (row[name],)) for name in declared if type(row.get(name)) is float
                }
                for name, first in held.items():
                    for second in filter(None, map(held.get, fields[name].against)):
                        yield from _compared(first, second, ())

    def _lengths(self) -> Iterator[Held]:
        """Of a list, with or without its last value."""
        for of, numbers, *_ in self.own.values():
            if of.role == "level" and len(numbers) > 1:
                yield Held(
                    of._replace(unit="periods", role="size", topic=_THE_LATEST),
                    (len(numbers), len(numbers) - 1),
                    derived=True,
                )

    def _elapsed(self) -> Iterator[Held]:
        """From each time to the case's, to the start of the move, and to the latest value."""
        landmarks = [time for item in self._items for name in _LANDMARKS if (time := item.values.get(name))]
        ends = {self._as_of, *map(clock.from_iso, landmarks)}
        for item in self._items:
            kind = KINDS[item.kind]
            for name in _named(item.kind, "time"):
                held = item.values.get(name)
                times = [clock.from_iso(time) for time in (held if isinstance(held, list) else [held]) if time]
                spans = [abs(end - time) for time in times for end in ends]
                of = Declared(item.kind, name, "elapsed", "size", kind.fields[name].topic or kind.topic)
                yield Held(of, spans, derived=True)


def _compared(first: Held, second: Held, noises: Iterable[Held]) -> Iterator[Held]:
    pairs = [(a, b) for a in first.numbers for b in second.numbers if a is not None and b is not None]
    of = first.of._replace(
        name=f"{first.of.name}, {second.of.name}", called=None, topic=first.of.topic + second.of.topic
    )

    def figure(numbers: list[float], unit: str, role: Role, topic: Topic = ()) -> Held:
        return Held(of._replace(unit=unit, role=role, topic=of.topic + topic), numbers, derived=True)

    if first.of.role != second.of.role:
        yield figure([a / abs(b) for a, b in pairs if b], "relative", of.role)
        if of.role == "change":
            yield figure([a + b for a, b in pairs], of.unit, "level", _IMPLIED)
        return
    role: Role = "change" if of.role == "level" else "size"
    topic = () if of.role == "level" else _APART
    yield figure([a - b for a, b in pairs], of.unit, role, topic)
    for noise in (each.numbers[0] for each in noises):
        yield from (figure([(a - b) / noise for a, b in pairs if noise], unit, role) for unit in ("sigma", "score"))
    yield figure([(a - b) / abs(b) for a, b in pairs if b], "relative", role, topic)
    yield figure([(b - a) / abs(a) for a, b in pairs if a], "relative", "size", topic + _TO_REACH)
    yield figure([ratio for a, b in pairs if a and b for ratio in (a / b, b / a)], "ratio", "size")


def slice_names(items: Sequence[EvidenceItem]) -> set[str]:
    """Each dimension=value that the items hold."""
    held = (each if isinstance(each, list) else [each] for each in declared_as("slice", items))
    return {part for names in held for name in names for part in re.split("[,;] ", name) if part}


def declared_as(unit: FieldUnit, items: Sequence[EvidenceItem]) -> list[Any]:
    """The values of every field with this unit."""
    return [item.values[name] for item in items for name in _named(item.kind, unit) if name in item.values]


@cache
def _named(kind: str, unit: FieldUnit) -> list[str]:
    return [name for name in (*KINDS[kind].fields, UNAVAILABLE) if KINDS[kind].field(name).unit == unit]


@cache
def _numeric(name: str) -> dict[str, tuple[Declared, Declared]]:
    """Each field as it is, and as a column of compared series, where a row's name stands in for the kind's topic."""
    kind, found = KINDS[name], {}
    for key, field in kind.fields.items():
        if field.unit in UNITS:
            role = field.role or ("change" if field.unit in ("sigma", "score") else "size")
            called = re.compile(field.called) if field.called else None
            own = Declared(name, key, field.unit, role, field.topic or (), field.ranked, called)
            found[key] = own._replace(topic=own.topic or kind.topic), own
    return found


@lru_cache(maxsize=4096)
def _called(words: str) -> list[Declared]:
    """Writers repeat their phrases, so the answers are kept."""
    return [of for kind in KINDS for of, _ in _numeric(kind).values() if of.called and of.called.search(words)]
