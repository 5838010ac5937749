"""How far a decision on one movement speaks for another."""

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import numpy as np

from casebench.data.series import Floats
from casebench.evidence.items import UNAVAILABLE, Evidence

AS_LARGE = 0.9
"""From this share of another, a movement counts as just as large."""
_STANDS_OUT = 3.0
_LONGEST = 64
_NEAR = 0.5
_TO_OUTNUMBER = 3
_EXCUSED, _NOT_EXCUSED = 1.25, 2.0
"""A dismissal speaks fully for movements up to the first multiple of its own, and not at all from the second."""
_CONFIRMED, _NOT_CONFIRMED = 0.8, 0.5
"""A confirmation speaks fully for movements from the first share of its own, and not at all up to the second."""


@dataclass(frozen=True)
class Movement:
    """`change` is in the metric's unit. `profile` has none, and so can be compared across series."""

    change: float
    periods: int
    stands_out: bool
    """False where a case was about something else, such as a stuck feed or a segment."""
    profile: tuple[float, ...] | None

    def times(self, other: "Movement") -> float:
        """Its size as a multiple of another's, negative if it goes the other way. Eight times as long counts double."""
        longer = min(self.periods, _LONGEST) / min(other.periods, _LONGEST)
        return self.change / other.change * math.cbrt(longer) if other.change else 0.0


def movement_in(evidence: Evidence) -> Movement | None:
    """None if the history was too short. Evidence of an earlier version has no profile."""
    values = {item.kind: item.values for item in evidence if UNAVAILABLE not in item.values}
    if not (base := values.get("historical_baseline")):
        return None
    point, held = abs(base["latest_allowing_for_sample_z"]), abs(base["move_score_z"])
    change, periods = base["latest_change"], 1
    if held >= point:
        change, periods = base["move_change"], base["move_periods"]
    breach = bool(values.get("triggered_checks", {}).get("periods_outside_limits"))
    profile = None
    if unusual := values.get("unusualness"):
        ratios = (*unusual["over_upper_quartile_peak"][:10], unusual["tail_of_values"], unusual["jumps_over_swing"])
        profile = tuple(math.log(max(ratio, 0.1)) for ratio in ratios)
    return Movement(change, periods, breach or max(point, held) >= _STANDS_OUT, profile)


def reach(multiple: float, confirmed: bool) -> float:
    """From 0 to 1. A dismissal says nothing of a much larger movement, nor a confirmation of a much smaller one."""
    full, none = (_CONFIRMED, _NOT_CONFIRMED) if confirmed else (_EXCUSED, _NOT_EXCUSED)
    return min(max((multiple - none) / (full - none), 0.0), 1.0) if multiple > 0 else 0.0


def nearness(profiles: Floats, profile: Sequence[float]) -> Floats:
    """From 0 to 1, for each row. It is a third where two profiles typically differ by a factor of 1.6."""
    return np.asarray(np.exp(-(((profiles - profile) / _NEAR) ** 2).mean(axis=1)))


def smallest_standing(confirmed: Iterable[float], dismissed: Iterable[float]) -> float:
    """The smallest confirmed size that is not outnumbered by dismissals of movements at least as large, or infinity.

    Without that exception, one mistaken confirmation of a ripple would send every later alert to a person.
    """
    votes = sorted([*((size, -1) for size in confirmed), *((size, 1) for size in dismissed)])
    sizes, signs = np.array(votes).reshape(-1, 2).T
    for place in np.flatnonzero(signs < 0):
        first = sizes.searchsorted(AS_LARGE * sizes[place])
        outnumbered = (signs[first:].cumsum() > 0) & ((signs[first:] > 0).cumsum() >= _TO_OUTNUMBER)
        # Among equal sizes, all have to be counted first.
        ends = np.append(np.diff(sizes[first:]) > 0, True) & (sizes[first:] >= sizes[place])
        if not (outnumbered & ends).any():
            return float(sizes[place])
    return math.inf
