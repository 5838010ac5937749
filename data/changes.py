"""What an import changed, so that only that is looked at again."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from casebench.data.cases import Case
from casebench.data.series import ALL, Series, SeriesKey, World

ALWAYS = -(2**63)


@dataclass(frozen=True, eq=False)
class Changes:
    before: World
    after: World

    @cached_property
    def values(self) -> dict[SeriesKey, int]:
        """For each series that is new or differs, the earliest time at which it does."""
        found = {key: _first_difference(self.before.by_key.get(key), now) for key, now in self.after.by_key.items()}
        return {key: time for key, time in found.items() if time is not None}

    @cached_property
    def rules(self) -> frozenset[SeriesKey]:
        """The series whose rule or owner differs."""
        if self.before.rules == self.after.rules:
            return frozenset()
        old, new = self.before, self.after
        return frozenset(
            key
            for key in new.by_key
            if (old.rule_for(key), old.owner_of(key)) != (new.rule_for(key), new.owner_of(key))
        )

    @property
    def series(self) -> dict[SeriesKey, int]:
        """As `values`, with the whole history of a series whose rule differs."""
        return self.values | dict.fromkeys(self.rules, ALWAYS)

    def bears_on(self, case: Case) -> bool:
        """Whether the case's evidence can differ: that rests on its model, its metric elsewhere, notes and its rule."""
        sources = (("model", case.key.model), ("metric", case.key.metric), ("model", None))
        return case.key in self.rules or any(case.as_of >= self._earliest.get(each, np.inf) for each in sources)

    @cached_property
    def _earliest(self) -> dict[tuple[str, str | None], int]:
        times: list[tuple[int, tuple[str, str | None]]] = []
        for key, time in self.values.items():
            times += [(time, ("model", key.model)), *([(time, ("metric", key.metric))] if key.segment == ALL else [])]
        times += [(event.time, ("model", event.scope.model)) for event in {*self.before.events} ^ {*self.after.events}]
        return {source: time for time, source in sorted(times, key=lambda each: -each[0])}


def _first_difference(old: Series | None, new: Series) -> int | None:
    """An import only adds and replaces, so `new` has every time that `old` has."""
    if old is None:
        return int(new.times[0])
    if old is new:
        return None
    count, from_log = len(old), old.sampling_errors is not None and old.missing_rates is None
    differs = np.append(new.times[:count] != old.times, np.ones(len(new) - count, dtype=np.bool_))
    for column in ("values", "sample_sizes", "missing_rates", "sampling_errors"):
        # Release 72c4672 stored no missing rates for a log's features. They follow from the sample sizes.
        if (now := getattr(new, column)) is not None and not (column == "missing_rates" and from_log):
            was = np.nan if getattr(old, column) is None else getattr(old, column)
            differs[:count] |= ~((now[:count] == was) | (np.isnan(now[:count]) & np.isnan(was)))
    return int(new.times[differs.argmax()]) if differs.any() else None
