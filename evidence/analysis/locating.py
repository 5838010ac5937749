"""The slices that carry a movement.

Every slice of up to three dimensions is scored by the likelihood of its excess over its own cells' usual values. The
best one is usually the hottest part of the trouble and not all of it, so it is widened for as long as the rest of a
wider slice moved too. What is left is then searched again.
"""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import combinations
from typing import Literal

import numpy as np
from numpy.typing import NDArray

from casebench.data.cubes import Cube, Slice
from casebench.data.series import Flags, Floats
from casebench.evidence.analysis.contrast import Contrast, surprise

Pattern = Literal["slices", "everywhere", "mix", "nowhere"]

_DEEPEST, _MOST_SLICES = 3, 3
_SURE = 4.0
"""The log likelihood ratio of about three standard errors. A search adds the log of the number of slices tried."""
_TO_WIDEN = 0.2
"""The rest of a wider slice must have moved this share as much, on a log scale."""
_FURTHER_SLICE, _AS_STRONG = 0.1, 0.6
"""A further slice has at least these shares of the first one's likelihood ratio, and of its movement."""
_EVERYWHERE = 0.5
"""If the rest moved this share as much as the best slice, no slice is to blame."""
_AGAINST_THE_TOTAL = 0.25
_MOST_OF_THE_MIX = 0.6
_DENSE_GROUPS = 1 << 20


@dataclass(frozen=True)
class Location:
    """For a change of mix, `slices` holds the one whose weight changed."""

    pattern: Pattern
    slices: tuple[Slice, ...] = ()


def locate(found: Contrast) -> Location:
    groupings = list(_groupings(found.cube))
    needed = _SURE + math.log(sum(int(groups.max()) + 1 for _, groups in groupings))
    within, mix = found.within(found.everything), float(found.by_mix.sum())
    if abs(mix) > 2 * abs(within) and (reweighted := _reweighted(found, groupings, needed)):
        return Location("mix", (reweighted,))
    left, whole = found.everything.copy(), found.surprise(found.everything)
    slices: list[Slice] = []
    first = 0.0, 0.0
    while len(slices) < _MOST_SLICES:
        where, score = _best(found, groupings, left, first[0] or whole, either_way=not slices)
        movement = math.log(found.ratio(found.cube.members(where)))
        if abs(score) < needed or abs(score) < _FURTHER_SLICE * abs(first[0]):
            break
        if not slices:
            first = score, movement
        elif abs(movement) < _AS_STRONG * abs(first[1]):
            break
        slices.append(_widened(found, where, left))
        left &= ~found.cube.members(slices[-1])
    if not slices:
        return Location("everywhere" if abs(whole) >= _SURE else "nowhere")
    inside = found.cube.members(slices[0])
    stands_out = abs(found.surprise(inside, found.ratio(left))) >= _SURE and found.weight_now[left].any()
    elsewhere = math.log(found.ratio(left)) / (math.log(found.ratio(inside)) or 1)
    if not stands_out or (elsewhere >= _EVERYWHERE and abs(found.surprise(left)) >= _SURE):
        return Location("everywhere")
    return Location("slices", tuple(slices))


_Grouping = tuple[tuple[int, ...], NDArray[np.int64]]


def _groupings(cube: Cube) -> Iterator[_Grouping]:
    """Each choice of dimensions, the fewest first, with the number of the slice that each cell is in."""
    counts = [len(labels) for labels in cube.labels.values()]
    known: dict[tuple[int, ...], NDArray[np.int64]] = {(): np.zeros(cube.size, np.int64)}
    for depth in range(1, _DEEPEST + 1):
        for chosen in combinations([place for place, count in enumerate(counts) if count > 1] or [0], depth):
            groups = known[chosen[:-1]] * counts[chosen[-1]] + cube.codes[chosen[-1]]
            if groups.max() > min(_DENSE_GROUPS, 4 * cube.size):
                groups = np.unique(groups, return_inverse=True)[1]
            known[chosen] = groups
            yield chosen, groups


def _best(
    found: Contrast, groupings: list[_Grouping], left: Flags, way: float, *, either_way: bool
) -> tuple[Slice, float]:
    """Of the slices that lie wholly among the cells that are `left`. Of equals, the one with the fewest dimensions."""
    best: tuple[Slice, float, float] = {}, 0.0, 0.0
    taken = None if left.all() else ~left
    for chosen, groups in groupings:
        scores = surprise(_sums(groups, found.observed), _sums(groups, found.expected)) / found.dispersion
        ranks = np.abs(scores) * np.where(scores * way >= 0, 1.0, _AGAINST_THE_TOTAL * either_way)
        if taken is not None:
            ranks[groups[taken]] = 0.0
        if ranks[top := int(ranks.argmax())] > best[2] * (1 + 1e-9):
            best = _slice(found.cube, chosen, groups, top), float(scores[top]), float(ranks[top])
    return best[:2]


def _widened(found: Contrast, where: Slice, left: Flags) -> Slice:
    while len(where) > 1:
        inside, options = found.cube.members(where), []
        way = math.copysign(1, found.surprise(inside))
        for dropped in where:
            wider = {name: value for name, value in where.items() if name != dropped}
            around = found.cube.members(wider)
            rest, outside = around & ~inside, found.ratio(left & ~around)
            background = outside if (outside - 1) * way > 0 else 1.0
            hot = math.log(found.ratio(inside) / background)
            share = math.log(found.ratio(rest) / background) / hot if hot else 1.0
            if share >= _TO_WIDEN and way * found.surprise(rest, background) >= _SURE and left[around].all():
                options.append((share, wider))
        if not options:
            break
        where = max(options, key=lambda option: option[0])[1]
    return where


def _reweighted(found: Contrast, groupings: list[_Grouping], needed: float) -> Slice | None:
    """The slice whose weight changed most surely, of those that account for most of the change of mix."""
    now = found.weight_now
    expected: Floats = found.weight_before * now.sum() / found.weight_before.sum()
    best: tuple[Slice | None, float] = None, needed
    for chosen, groups in groupings:
        held, was = _sums(groups, now), _sums(groups, expected)
        with np.errstate(invalid="ignore", divide="ignore"):
            level = _sums(groups, (now + expected) * found.usual) / (held + was)
            others = (expected @ found.usual - was * level) / (now.sum() - was)
            shares = np.nan_to_num((held - was) / now.sum() * (level - others) / found.by_mix.sum(), posinf=0, neginf=0)
        scores = np.abs(surprise(held, was)) * (shares >= _MOST_OF_THE_MIX)
        if scores[top := int(scores.argmax())] > best[1] * (1 + 1e-9):
            best = _slice(found.cube, chosen, groups, top), float(scores[top])
    return best[0]


def _slice(cube: Cube, chosen: tuple[int, ...], groups: NDArray[np.int64], group: int) -> Slice:
    cell, names = int((groups == group).argmax()), cube.dimensions
    return {names[place]: cube.labels[names[place]][cube.codes[place, cell]] for place in chosen}


def _sums(groups: NDArray[np.int64], numbers: Floats) -> Floats:
    return np.asarray(np.bincount(groups, numbers), np.float64)
