"""The files that accompany metrics: events, alerts, rules and labels."""

import math
import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Literal, TypeVar

from casebench.data.cubes import Slice, slice_name
from casebench.data.series import ALL, EVENT_KINDS, Event, EventKind, Rule, Scope
from casebench.data.sources.dimensions import named_slices
from casebench.data.sources.names import column_list
from casebench.data.sources.numbers import read_numbers
from casebench.data.sources.records import Alert, Data, ImportOptions, KnownIncident, Layout, Note
from casebench.data.sources.roles import ALERTS, EVENTS, LABELS, RULES, Schema, find_roles, open_table
from casebench.data.sources.table import Table
from casebench.data.sources.times import read_times
from casebench.data.wording import counted

T = TypeVar("T")

_KINDS: dict[str, EventKind] = {kind: kind for kind in EVENT_KINDS}
_DIRECTIONS: dict[str, Literal["higher", "lower"]] = {"higher": "higher", "lower": "lower"}
_LIMIT_ORDER = (
    ("lower", "upper", "is above the upper limit; swap them"),
    ("warn_lower", "warn_upper", "is above the upper warning limit; swap them"),
    ("lower", "warn_lower", "is above the lower warning limit, which should be crossed first; swap them"),
    ("warn_upper", "upper", "is above the upper limit, but should be crossed first; swap them"),
)


@dataclass(frozen=True)
class _Fields:
    """A table's columns by role. A role without a column is blank in every row."""

    table: Table
    roles: Mapping[str, str]
    slices: Sequence[Slice]
    """What each row's cells for the dimensions name."""
    unused: Sequence[str]

    def texts(self, role: str) -> list[str | None]:
        if role not in self.roles:
            return [None] * len(self.table)
        return [text.replace("\r\n", "\n") or None for text in self.table.columns[self.roles[role]].to_pylist()]

    def times(self, role: str, *, ends: bool = False) -> list[int]:
        return [int(time) for time in read_times(self.table, self.roles[role], ends=ends)]

    def numbers(self, role: str) -> list[float | None]:
        if role not in self.roles:
            return [None] * len(self.table)
        return [None if math.isnan(number) else float(number) for number in read_numbers(self.table, self.roles[role])]

    def choices(self, role: str, allowed: Mapping[str, T]) -> list[T | None]:
        words = [re.sub(r"[\s-]+", "_", (text or "").casefold()) for text in self.texts(role)]
        self.refuse(role, [bool(w) and w not in allowed for w in words], f"is unknown; use {', '.join(allowed)}")
        return [allowed.get(word) for word in words]

    def scopes(self, blank_segment: str | None = None) -> list[Scope]:
        return [
            Scope(model, metric, ALL if segment and segment.casefold() == ALL else segment or blank_segment)
            for model, metric, segment in zip(*map(self.texts, ("model", "metric", "segment")), strict=True)
        ]

    def refuse(self, role: str, wrong: list[bool], problem: str) -> None:
        if any(wrong):
            raise self.table.error(self.roles[role], wrong.index(True), problem)


def _events(fields: _Fields) -> list[Event]:
    texts = fields.texts("text")
    fields.refuse("text", [text is None for text in texts], "should say what happened; fill it in")
    texts = [
        f"{text} ({slice_name(where)})" if where else text for text, where in zip(texts, fields.slices, strict=True)
    ]
    columns = texts, fields.scopes(), fields.choices("kind", _KINDS), fields.numbers("expected_change")
    return [
        Event(time, text or "", scope, kind or "note", change)
        for time, text, scope, kind, change in zip(fields.times("timestamp"), *columns, strict=True)
    ]


def _alerts(fields: _Fields) -> list[Alert]:
    slices = (tuple(where.items()) for where in fields.slices)
    cells = {name: fields.table.columns[name].to_pylist() for name in fields.unused}
    others = (tuple((name, own[row]) for name, own in cells.items() if own[row]) for row in range(len(fields.table)))
    return list(map(Alert, fields.times("timestamp"), fields.scopes(blank_segment=ALL), slices, others))


def _rules(fields: _Fields) -> list[Rule]:
    limits = {role: fields.numbers(role) for role in ("lower", "upper", "warn_lower", "warn_upper")}
    for below, above, problem in _LIMIT_ORDER:
        pairs = zip(limits[below], limits[above], strict=True)
        fields.refuse(below, [low is not None and high is not None and low > high for low, high in pairs], problem)
    counts = [1.0 if count is None else count for count in fields.numbers("periods")]
    wrong = [count < 1 or not count.is_integer() for count in counts]
    fields.refuse("periods", wrong, "is not a number of periods; write a whole number from 1")
    firsts = fields.scopes(), fields.texts("owner"), limits["lower"], limits["upper"]
    rest = fields.choices("better", _DIRECTIONS), limits["warn_lower"], limits["warn_upper"], map(int, counts)
    return [Rule(*row) for row in zip(*firsts, *rest, strict=True)]


def _incidents(fields: _Fields) -> list[KnownIncident]:
    starts, ends = fields.times("start"), fields.times("end", ends=True)
    crossed = [end < start for start, end in zip(starts, ends, strict=True)]
    fields.refuse("end", crossed, "is before the start; swap them")
    return list(map(KnownIncident, starts, ends, fields.scopes()))


@dataclass(frozen=True)
class ExtrasReader:
    """Reads the accompanying files, and adds what it has to say to `notes` and `layouts`."""

    options: ImportOptions
    notes: list[Note]
    dimensions: Sequence[str] = ()
    layouts: dict[str, Layout] = field(default_factory=dict)

    def events(self, source: Data) -> tuple[Event, ...]:
        return tuple(sorted(self._read(source, EVENTS, "event", _events), key=lambda event: event.time))

    def alerts(self, source: Data) -> tuple[Alert, ...]:
        return self._read(source, ALERTS, "alert", _alerts)

    def rules(self, source: Data) -> tuple[Rule, ...]:
        return self._read(source, RULES, "rule", _rules)

    def incidents(self, source: Data) -> tuple[KnownIncident, ...]:
        return self._read(source, LABELS, "incident", _incidents)

    def _read(self, source: Data, schema: Schema, noun: str, build: Callable[[_Fields], list[T]]) -> tuple[T, ...]:
        dimensions = self.dimensions if schema in (EVENTS, ALERTS) else ()
        table = open_table(source, schema, self.options, dimensions)
        roles = find_roles(table, schema, dimensions)
        slices, splitting = named_slices(table, roles, dimensions)
        unused = table.unused({*roles.values(), *splitting})
        rows = build(_Fields(table, roles, slices, unused)) if len(table) else []
        # Of copies the last stays, because a later rule overrides an earlier one.
        records = tuple(dict.fromkeys(reversed(rows)))[::-1]
        table.note_read(counted(len(records), noun), "read" if records else "warning")
        if len(records) < len(rows):
            table.note("assumed", f"{counted(len(rows) - len(records), 'repeated row')} counted once")
        # What an alert's other columns are good for shows only beside the dataset's series.
        if unused and schema is not ALERTS:
            known = ", ".join(schema.roles)
            table.note("warning", f"did not use {column_list(unused)}; the columns of {schema.kind} are {known}")
        self.notes.extend(table.notes)
        self.layouts[schema.kind] = Layout(table.file, "long", tuple(table.columns), roles)
        return records
