"""Signs that something happened. Each judges a point by the points before it alone, so more data changes nothing.

Most ask one question of some summary of the latest points: is it outside everything that this summary has been
before, by a margin? That needs no model of the noise, and so it learns what is usual for a spiky series.
"""

import math
from collections.abc import Callable, Iterator
from typing import NamedTuple

import numpy as np
import scipy
from numpy.typing import NDArray

from casebench.data import cycles
from casebench.data.detection import trailing
from casebench.data.detection.novelty import Novelty
from casebench.data.detection.pace import MIN_HISTORY
from casebench.data.detection.stretch import Stretch
from casebench.data.series import Floats

EXTREME_CHANCE = 0.0005
"""How often a point of pure noise may pass for an extreme: 3.5σ on a long history, and more on a short one."""
WINDOWS = (7, 17, 65)
"""Odd, so that a median is one of the points."""
EXTREME_MARGIN, LEVEL_MARGIN, SHAPE_MARGIN = 0.01, 0.05, 0.5
"""By how much of its earlier range a summary must break its record."""
RECURRENCE = 3.5
"""The multiple of its habit at which a held movement needs no record."""
_SHORT_LEVEL = 1.5
"""Medians of a few points set records by chance, so theirs must also reach this multiple of the habit."""
_FEW_WINDOWS = 6.0
"""The margin grows by this over the number of windows seen, since a short history shows only part of the range."""
_ROUNDING = 1e-9
_RECENT_POINTS = 200
_SECOND_SPREADS = 4.0
"""Widths of the middle 60% of recent values: about seven standard deviations."""

_EXTREME = ("a value far above the usual range", "a value far below the usual range")

Directions = NDArray[np.int64]
"""Per judged point: 1 for unusually high, -1 for unusually low, else 0."""


class Sign(NamedTuple):
    directions: Directions
    high: str
    low: str
    sized: bool = True
    """Whether the size of the movement says how plain the sign is. That of a series which stands still does not."""
    least: float = 0.0
    """The multiple of its habit that the series must reach as well."""


def new_extreme(stretch: Stretch) -> Iterator[Sign]:
    values, first = stretch.values, stretch.judged.start
    directions = _records(stretch, values, 1, EXTREME_MARGIN, MIN_HISTORY, widen=False, material=0.0)
    for point in np.flatnonzero(directions) + first:
        earlier = values[max(0, point - stretch.pace.memory) : point]
        limit = scipy.special.stdtrit(len(earlier) - 1, 1 - EXTREME_CHANCE / 2) * math.sqrt(1 + 1 / len(earlier))
        if abs(values[point] - earlier.mean()) <= max(limit * earlier.std(ddof=1), stretch.material):
            directions[point - first] = 0
    yield Sign(directions, *_EXTREME)


def second_extreme(stretch: Stretch) -> Iterator[Sign]:
    """One earlier incident must not hide the next: a spike is a habit only from its third time."""
    values, first = stretch.values, stretch.judged.start
    directions = _records(stretch, values, 1, 1.0, 2 * MIN_HISTORY, widen=False, memory=2 * MIN_HISTORY)
    for point in np.flatnonzero(directions) + first:
        recent = np.sort(values[max(0, point - _RECENT_POINTS) : point])
        low, level, high = recent[[len(recent) // 5, len(recent) // 2, -1 - len(recent) // 5]]
        away = values[point] - level
        if high > low and abs(away) > _SECOND_SPREADS * (high - low):
            reached = np.flatnonzero((values[max(0, point - stretch.pace.memory) : point] - level) / away > 0.5)
            if not (np.diff(reached) > MIN_HISTORY).any():
                continue
        directions[point - first] = 0
    yield Sign(directions, *_EXTREME)


def level_change(stretch: Stretch) -> Iterator[Sign]:
    for window in WINDOWS:
        directions = _records(stretch, _levels(stretch, stretch.values, window), window, LEVEL_MARGIN, 2 * window)
        said = f"the last {window} values lie well {{}} any earlier level"
        least = _SHORT_LEVEL if window == WINDOWS[0] else 0.0
        yield Sign(directions, said.format("above"), said.format("below"), least=least)


def variance_change(stretch: Stretch) -> Iterator[Sign]:
    jumps = np.abs(np.diff(stretch.values, prepend=np.nan))
    floor = 1e-3 * trailing.mean(jumps, stretch.pace.memory, 1)[stretch.judged] + 1e-300
    for window in WINDOWS[1:]:
        scatter = np.maximum(trailing.mean(jumps, window, window), 0)
        now, known = scatter[stretch.judged], _range(stretch, scatter, window, 2 * window, stretch.pace.memory)
        wilder = _leaves(now, known, SHAPE_MARGIN + known.unseen, stretch.material) > 0
        # A fall is judged on a log scale, where a series that freezes stands out from one that is merely quiet.
        logs = _Range(np.log(known.lowest + floor), np.log(known.highest + floor), known.unseen)
        calmer = (_leaves(np.log(now + floor), logs, 2 * SHAPE_MARGIN + known.unseen, 0.0) < 0) & (not stretch.material)
        yield Sign(wilder.astype(np.int64), "the values scatter more than ever before", "")
        yield Sign(-calmer.astype(np.int64), "", "the values have almost stopped moving", sized=False)


def broken_pattern(stretch: Stretch) -> Iterator[Sign]:
    """Against the same time on the days or weeks before, for as long as those have been a good guide."""
    for name, pattern in stretch.patterns.items():
        follows = stretch.misses[name][stretch.judged] < cycles.GOOD_GUIDE
        if not follows.any():
            continue
        said = f"the series is far {{}} its {name} pattern"
        for window in (1, *WINDOWS[:2]):
            level = _levels(stretch, stretch.values - pattern, window)
            directions = _records(stretch, level, window, SHAPE_MARGIN, max(21, 3 * window)) * follows
            yield Sign(directions, said.format("above"), said.format("below"))


def missed_monthly_peak(stretch: Stretch) -> Iterator[Sign]:
    """A peak is due, and has come neither today nor, as before a weekend, on the two days before."""
    peaks, away = stretch.monthly_peaks, stretch.deviations
    if peaks.any():
        up, down = (trailing.highest(side * away, 3)[stretch.judged] for side in (1, -1))
        missed = np.where(peaks > 0, up, down) < np.abs(peaks) / 2
        said = "the series is far {} its monthly pattern"
        yield Sign((-np.sign(peaks) * missed).astype(np.int64), said.format("above"), said.format("below"), sized=False)


SIGNALS: tuple[Callable[[Stretch], Iterator[Sign]], ...] = (
    new_extreme,
    second_extreme,
    level_change,
    broken_pattern,
    missed_monthly_peak,
    variance_change,
)
"""When several fire at once, the first gives the reason."""
UNSIZED_SIGNALS = (missed_monthly_peak, variance_change)
"""Those with a sign that is not `sized`."""


def recurrence(novelty: Novelty) -> Sign:
    """A held movement that only earlier incidents have matched."""
    directions = (np.sign(novelty.held) * (np.abs(novelty.held) >= RECURRENCE)).astype(np.int64)
    return Sign(directions, "the values stay far above what is usual", "the values stay far below what is usual")


class _Range(NamedTuple):
    lowest: Floats
    highest: Floats
    unseen: Floats
    """The share by which it may be too narrow."""


def _records(
    stretch: Stretch,
    summary: Floats,
    window: int,
    margin: float,
    fewest: int,
    *,
    widen: bool = True,
    memory: int | None = None,
    material: float | None = None,
) -> Directions:
    """Where a summary of `window` points leaves the range of those that share no point with it."""
    known = _range(stretch, summary, window, fewest, memory or stretch.pace.memory)
    least = stretch.material if material is None else material
    return _leaves(summary[-stretch.count :], known, margin + widen * known.unseen, least)


def _range(stretch: Stretch, summary: Floats, window: int, fewest: int, memory: int) -> _Range:
    """`summary` may lack points at its start that the judged ones do not remember."""
    earlier = trailing.delayed(summary, window)[-stretch.count - memory :]
    first = len(earlier) - stretch.count
    seen = trailing.count(earlier, memory)[first:]
    highest = np.where(seen >= fewest, trailing.highest(earlier, memory, first), np.nan)
    return _Range(-trailing.highest(-earlier, memory, first), highest, _FEW_WINDOWS * window / np.maximum(seen, 1))


def _levels(stretch: Stretch, values: Floats, window: int) -> Floats:
    return trailing.median(values[-stretch.count - stretch.pace.memory - 2 * window :], window)


def _leaves(now: Floats, known: _Range, share: Floats, material: float) -> Directions:
    lowest, highest, _ = known
    beyond = np.maximum(share * (highest - lowest), _ROUNDING * np.abs(highest))
    high, low = now > highest + beyond, now < lowest - beyond
    directions: Directions = (high.astype(np.int64) - low) * (np.abs(now - (highest + lowest) / 2) >= material)
    return directions
