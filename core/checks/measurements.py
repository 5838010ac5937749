"""The numbers that cited evidence supports, sorted by the units in which they may be written."""

import re
from collections import defaultdict
from collections.abc import Collection, Sequence
from functools import cached_property, lru_cache
from itertools import combinations
from typing import Literal

from casebench.core.checks import topics
from casebench.core.checks.numerals import Numeral, numerals
from casebench.core.checks.topics import Topic
from casebench.evidence.items import UNAVAILABLE, EvidenceItem

Candidates = list[tuple[Sequence[float], Topic | None]]
"""Each field's numbers, with what a text must speak of for them to count."""
_Sort = Literal["amount", "sigma", "share", "ratio", "count", "periods"]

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
_CHANGES = ("latest_change", "move_change", "seasonal_change")
_NOTABLE_Z = (2.0, 3.0)
"""The lines by which writers count the series that moved."""
_MINUTES = {"minute": 1, "hour": 60, "day": 1440, "week": 10_080, "month": 43_830, "quarter": 131_490, "year": 525_960}
_CADENCE = re.compile(r"(?:(\d+) )?([a-z]+?)s?")


class Measurements:
    def __init__(self, items: Sequence[EvidenceItem], quoted: Collection[str]) -> None:
        """A field that the finding quotes needs no topic: the finding has said that it is about it."""
        self._items = items
        self._named: dict[str, float] = {}
        by_sort: dict[_Sort, Candidates] = defaultdict(list)
        lengths: Candidates = []
        for item in items:
            for name, value in item.values.items():
                form = type(value)
                if form is str or form is bool or value is None:
                    continue
                sort, topic = _classify(item.kind, name, form is int)
                if form is list or form is tuple:
                    lengths.append(((len(value),), topic))
                    numbers = [element for element in value if element is not None] if None in value else value
                    if not numbers or isinstance(numbers[0], str):
                        continue
                else:
                    self._named[name] = value
                    numbers = (value,)
                by_sort[sort].append((numbers, None if name in quoted else topic))
        self.amounts, self.sigmas, self.shares = by_sort["amount"], by_sort["sigma"], by_sort["share"]
        self.tallies = by_sort["count"]
        """Counts of things that happened, as opposed to periods and the lengths of lists."""
        self.counts = by_sort["periods"] + self.tallies + lengths
        self._periods, self._ratios = by_sort["periods"], by_sort["ratio"]

    @cached_property
    def differences(self) -> Candidates:
        return [((first - second,), topic) for first, second, topic in self._pairs]

    @cached_property
    def ratios(self) -> Candidates:
        return self._ratios + [((a / b, b / a), topic) for a, b, topic in self._pairs if a and b]

    @cached_property
    def relative_changes(self) -> Candidates:
        named = self._named
        changes: Candidates = [(((a - b) / abs(b), a / b), topic) for a, b, topic in self._pairs if b]
        if expected := named.get("expected_value"):
            changes += [((named[n] / abs(expected),), topics.topic_of("", n)) for n in _CHANGES if n in named]
        return changes

    @cached_property
    def may_be_in_percent(self) -> bool:
        """A metric that runs above 1 may be a percentage already."""
        return any(abs(self._named.get(name, 0)) > 1 for name in _LEVELS)

    @cached_property
    def series_counts(self) -> Candidates:
        """How many series were compared, with or without the case's own, and how many of them moved or did not."""
        counts: list[float] = []
        for values in (item.values for item in self._items if topics.topic_of(item.kind, "") is topics.OTHERS):
            compared = values.get("compared", 0)
            counts += [compared, compared + 1] if compared else [0]
            for scores in (values.get(name, ()) for name in ("scores_z", "sizes_z", "gap_scores_z")):
                moved = [sum(abs(score) >= line for score in scores) for line in _NOTABLE_Z]
                counts += [len(scores), *moved, *(len(scores) - count for count in moved)] if scores else []
        return [(counts, None)]

    @cached_property
    def in_texts(self) -> list[Numeral]:
        texts = [text for item in self._items for text in item.values.get("texts", ())]
        texts += [str(item.values.get(name, "")) for item in self._items for name in (UNAVAILABLE, "cadence", "cycle")]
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


@lru_cache(maxsize=1024)
def _classify(kind: str, name: str, whole: bool) -> tuple[_Sort, Topic | None]:
    topic = topics.topic_of(kind, name)
    if name.endswith("_z"):
        return "sigma", topic
    if "periods" in name or "identical" in name or name.endswith(("points", "values_since")):
        return "periods", topic
    if name == "sample_sizes" or (whole and name not in _LEVELS):
        return "count", topic
    if name.endswith("_ratio"):
        return "ratio", topic
    return "share" if any(word in name for word in ("share", "rate", "variance", "correlation")) else "amount", topic
