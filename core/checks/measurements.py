"""The numbers that cited evidence supports, sorted by the units in which they may be written."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property
from itertools import combinations
from typing import Any

from casebench.core.checks.figures import Figure, figures
from casebench.evidence.items import UNAVAILABLE, EvidenceItem

_LEVELS = ("value", "previous_value", "expected_value", "lower_limit", "upper_limit")
_CHANGES = ("latest_change", "move_change", "seasonal_change")
_AGAINST_TYPICAL = (("sample_size", "typical_sample_size"), ("missing_rate", "typical_missing_rate"))
_SHARE_WORDS = ("share", "rate", "variance", "correlation")
_COMPARISONS = ("segment_comparison", "related_metrics", "peer_models")
_NOTABLE_Z = (2.0, 3.0)
"""The lines by which writers count the series that moved."""
_LONG_LIST = 4
_MINUTES = {"minute": 1, "hour": 60, "day": 1440, "week": 10_080, "month": 43_830, "quarter": 131_490, "year": 525_960}
_CADENCE = re.compile(r"(?:(\d+) )?([a-z]+?)s?")


@dataclass
class Numbers:
    """`listed` come from long lists, where a loosely rounded figure would find a match by chance."""

    single: list[float] = field(default_factory=list)
    listed: list[float] = field(default_factory=list)
    past: list[float] = field(default_factory=list)
    """From lists of the series' own earlier values, which bear only on a text that speaks of them."""
    elsewhere: list[float] = field(default_factory=list)
    """Of other series, which likewise bear only on a text that speaks of those."""


class Measurements:
    def __init__(self, items: Sequence[EvidenceItem]) -> None:
        self._items = items
        self._named: dict[str, Any] = {}
        self.amounts, self.sigmas = Numbers(), Numbers()
        self.counts: list[float] = []
        self.periods: list[float] = []
        self.shares: list[float] = []
        self._ratios: list[float] = []
        for item in items:
            for name, value in item.values.items():
                if isinstance(value, list | tuple):
                    self._add_list(name, value, item.kind in _COMPARISONS)
                elif isinstance(value, int | float) and not isinstance(value, bool):
                    self._named[name] = value
                    self._add(name, value)

    @cached_property
    def differences(self) -> list[float]:
        return [first - second for first, second in self._pairs]

    @cached_property
    def ratios(self) -> list[float]:
        pairs = [*self._pairs, *((second, first) for first, second in self._pairs)]
        return self._ratios + [first / second for first, second in pairs if second]

    @cached_property
    def relative_changes(self) -> list[float]:
        named = self._named
        changes = [(first - second) / abs(second) for first, second in self._pairs if second]
        if expected := named.get("expected_value"):
            changes += [named[name] / abs(expected) for name in _CHANGES if name in named]
        return changes + [
            named[now] / named[usual] for now, usual in _AGAINST_TYPICAL if named.get(usual) and now in named
        ]

    @cached_property
    def may_be_in_percent(self) -> bool:
        """A metric that runs above 1 may be a percentage already."""
        return any(abs(self._named.get(name, 0)) > 1 for name in _LEVELS)

    @cached_property
    def series_counts(self) -> list[float]:
        """How many series were compared, with or without the case's own, and how many of them moved or did not."""
        counts: list[float] = []
        for values in (item.values for item in self._items if item.kind in _COMPARISONS):
            compared = values.get("compared", 0)
            counts += [compared, compared + 1] if compared else [0]
            for scores in (values.get(name, ()) for name in ("scores_z", "sizes_z", "gap_scores_z")):
                moved = [sum(abs(score) >= line for score in scores) for line in _NOTABLE_Z]
                counts += [len(scores), *moved, *(len(scores) - count for count in moved)] if scores else []
        return counts

    @cached_property
    def in_texts(self) -> list[Figure]:
        texts = [text for item in self._items for text in item.values.get("texts", ())]
        texts += [str(item.values.get(name, "")) for item in self._items for name in (UNAVAILABLE, "cadence", "cycle")]
        return list(figures("\n".join(texts)))

    def durations(self, cadence: str, unit: str) -> list[float]:
        """The counts that can be given in a unit of time: 14 daily periods are 14 days or 2 weeks, not 14 weeks."""
        found = _CADENCE.fullmatch(cadence)
        if not found or found[2] not in _MINUTES or unit not in _MINUTES:
            return self.counts
        factor = int(found[1] or 1) * _MINUTES[found[2]] / _MINUTES[unit]
        if factor == 1 or any(item.values.get("cycle") == unit for item in self._items):
            return self.counts + [count * factor for count in self.periods]
        return [count * factor for count in self.periods if count * factor >= 1]

    @cached_property
    def _pairs(self) -> list[tuple[float, float]]:
        named = self._named
        names = (*combinations(_LEVELS, 2), *_AGAINST_TYPICAL)
        return [(named[first], named[second]) for first, second in names if first in named and second in named]

    def _add(self, name: str, value: float) -> None:
        if name.endswith("_z"):
            self.sigmas.single.append(value)
        elif "periods" in name or name.endswith("points"):
            self.counts.append(value)
            self.periods.append(value)
        elif isinstance(value, int) and name not in _LEVELS:
            self.counts.append(value)
        elif name.endswith("_ratio"):
            self._ratios.append(value)
        elif any(word in name for word in _SHARE_WORDS):
            self.shares.append(value)
        else:
            self.amounts.single.append(value)

    def _add_list(self, name: str, values: Sequence[Any], of_others: bool) -> None:
        self.counts.append(len(values))
        numbers = [value for value in values if type(value) in (int, float)]
        if name in ("periods", "values_since", "sample_sizes"):
            self.counts += numbers
            self.periods += numbers if name != "sample_sizes" else []
            return
        group = self.sigmas if name.endswith("_z") else self.amounts
        if of_others:
            group.elsewhere += numbers
        elif name == "recent_values" or name.endswith("peaks_z"):
            group.past += numbers
        elif len(numbers) >= _LONG_LIST:
            group.listed += numbers
        else:
            group.single += numbers
