"""The numbers that cited evidence supports, sorted by the units in which they may be written."""

import re
from collections import defaultdict
from collections.abc import Collection, Sequence
from functools import cache, cached_property
from itertools import combinations
from typing import Any

from casebench.core.checks.numbers.numerals import Numeral, numerals
from casebench.evidence.items import UNAVAILABLE, EvidenceItem
from casebench.evidence.kinds import KINDS, topics
from casebench.evidence.kinds.kind import FieldUnit
from casebench.evidence.kinds.topics import Topic

Candidates = list[tuple[Sequence[float], Topic | None]]
"""Each field's numbers, with what a text must speak of for them to count."""

_LEVELS = ("value", "previous_value", "expected_value", "lower_limit", "upper_limit")
_COMPARED = (
    *combinations(_LEVELS, 2),
    ("sample_size", "typical_sample_size"),
    ("missing_rate", "typical_missing_rate"),
)
_TOPIC_OF_COMPARING = {
    "previous_value": topics.PREVIOUS,
    "lower_limit": topics.LIMIT,
    "upper_limit": topics.LIMIT,
    "typical_sample_size": topics.SAMPLE,
    "typical_missing_rate": topics.MISSING,
}
_CHANGES = {"latest_change": None, "move_change": topics.MOVE, "seasonal_change": None}
_NOTABLE_Z = (2.0, 3.0)
"""The lines by which writers count the series that moved."""
_MINUTES = {"minute": 1, "hour": 60, "day": 1440, "week": 10_080, "month": 43_830, "quarter": 131_490, "year": 525_960}
_CADENCE = re.compile(r"(?:(\d+) )?([a-z]+?)s?")


class Measurements:
    def __init__(self, items: Sequence[EvidenceItem], quoted: Collection[str]) -> None:
        """A field that the finding quotes needs no topic: the finding has said that it is about it."""
        self._items = items
        self._named: dict[str, float] = {}
        by_unit: dict[FieldUnit, Candidates] = defaultdict(list)
        lengths: Candidates = []
        for item in items:
            kind = KINDS[item.kind]
            for name, value in item.values.items():
                form = type(value)
                if form is str or form is bool or value is None:
                    continue
                field = kind.field(name)
                topic = field.topic or kind.topic
                if form is list or form is tuple:
                    lengths.append(((len(value),), topic))
                    numbers = [element for element in value if element is not None] if None in value else value
                    if not numbers or isinstance(numbers[0], str):
                        continue
                else:
                    self._named[name] = value
                    numbers = (value,)
                by_unit[field.unit].append((numbers, None if name in quoted else topic))
        self.amounts, self.sigmas = by_unit["amount"], by_unit["sigma"] + by_unit["score"]
        self.shares = by_unit["share"] + by_unit["correlation"]
        self.tallies = by_unit["count"]
        """Counts of things that happened, as opposed to periods and the lengths of lists."""
        self.counts = by_unit["periods"] + self.tallies + lengths
        self._periods, self.given_ratios = by_unit["periods"], by_unit["ratio"]

    @cached_property
    def differences(self) -> Candidates:
        return [((first - second,), topic) for first, second, topic in self._pairs]

    @cached_property
    def ratios(self) -> Candidates:
        return self.given_ratios + [((a / b, b / a), topic) for a, b, topic in self._pairs if a and b]

    @cached_property
    def relative_changes(self) -> Candidates:
        named = self._named
        changes: Candidates = [(((a - b) / abs(b), a / b), topic) for a, b, topic in self._pairs if b]
        if expected := named.get("expected_value"):
            changes += [((named[n] / abs(expected),), topic) for n, topic in _CHANGES.items() if n in named]
        return changes

    @cached_property
    def may_be_in_percent(self) -> bool:
        """A metric that runs above 1 may be a percentage already."""
        return any(abs(self._named.get(name, 0)) > 1 for name in _LEVELS)

    @cached_property
    def series_counts(self) -> Candidates:
        """How many series were compared, with or without the case's own, and how many of them moved or did not."""
        counts: list[float] = []
        for values in (item.values for item in self._items if KINDS[item.kind].compares):
            compared = values.get("compared", 0)
            counts += [compared, compared + 1] if compared else [0]
            for scores in (values.get(name, ()) for name in ("scores_z", "sizes_z", "gap_scores_z")):
                moved = [sum(abs(score) >= line for score in scores) for line in _NOTABLE_Z]
                counts += [len(scores), *moved, *(len(scores) - count for count in moved)] if scores else []
        return [(counts, None)]

    @cached_property
    def in_texts(self) -> list[Numeral]:
        words = [value for value in declared_as("word", self._items) if isinstance(value, str)]
        texts = [*(text for prose in declared_as("prose", self._items) for text in prose), *words]
        return list(numerals("\n".join(texts)))

    def durations(self, cadence: str, unit: str) -> Candidates:
        """The counts that can be given in a unit of time: 14 daily periods are 14 days or 2 weeks, not 14 weeks."""
        if (factor := period_length(cadence, unit)) is None:
            return self.counts
        spans: Candidates = [
            ([n * factor for n in counts if n * factor >= 1], topic) for counts, topic in self._periods
        ]
        if factor == 1 or any(item.values.get("cycle") == unit for item in self._items):
            return spans + self.counts
        return spans

    @cached_property
    def _pairs(self) -> list[tuple[float, float, Topic | None]]:
        named = self._named
        return [
            (named[first], named[second], _TOPIC_OF_COMPARING.get(second) or _TOPIC_OF_COMPARING.get(first))
            for first, second in _COMPARED
            if first in named and second in named
        ]


def period_length(cadence: str, unit: str) -> float | None:
    """One period in a unit of time, if both are known."""
    found = _CADENCE.fullmatch(cadence)
    if not found or found[2] not in _MINUTES or unit not in _MINUTES:
        return None
    return int(found[1] or 1) * _MINUTES[found[2]] / _MINUTES[unit]


def declared_as(unit: FieldUnit, items: Sequence[EvidenceItem]) -> list[Any]:
    """The values of every field with this unit."""
    return [item.values[name] for item in items for name in _named(item.kind, unit) if name in item.values]


@cache
def _named(kind: str, unit: FieldUnit) -> list[str]:
    return [name for name in (*KINDS[kind].fields, UNAVAILABLE) if KINDS[kind].field(name).unit == unit]
