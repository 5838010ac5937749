"""The difference between two agents on the same cases, and what may be concluded from it."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import product
from typing import Literal

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike, NDArray
from scipy.special import bdtr, ndtri, stdtrit

from casebench.core.scoring.intervals import Estimate

Verdict = Literal["better", "worse", "equivalent", "inconclusive"]
Test = Literal["mcnemar", "cluster_permutation"]
Numbers = NDArray[np.float64]

ALPHA = 0.05
DEFAULT_MARGIN = 0.02
"""One case in fifty: about the least that the 600 cases of a usual exam can rule out."""
_POWER = 0.8
_DRAWS = 2**14
"""Sign patterns. Up to this many are enumerated; a sample of this size gives a p-value near 0.05 to ±0.003."""
_TIE = 1e-9
"""Means over trials that differ by less are equal but for rounding."""


@dataclass(frozen=True)
class Paired:
    """The second agent against the first. With no case, only the counts are defined."""

    difference: Estimate
    wins: int
    losses: int
    test: Test | None
    p_value: float | None
    standard_error: float | None


def paired(differences: ArrayLike, clusters: ArrayLike, *, one_trial: bool = True) -> Paired:
    """`differences` has one value from -1 to 1 per case: the second agent's mean over trials less the first's."""
    values = np.asarray(differences, dtype=float)
    if not len(values):
        return Paired(Estimate(None, None, None, 0), 0, 0, None, None, None)
    codes = pd.factorize(np.asarray(clusters), use_na_sentinel=False)[0]
    sums, sizes = np.bincount(codes, values).astype(float), np.bincount(codes).astype(float)
    swings = np.abs(sums[np.abs(sums) > _TIE]).round(12)
    wins, losses = int((values > _TIE).sum()), int((values < -_TIE).sum())
    difference, error = _interval(sums, sizes, swings)
    if one_trial and len(sums) == len(values):
        return Paired(difference, wins, losses, "mcnemar", mcnemar(wins, losses), error)
    return Paired(difference, wins, losses, "cluster_permutation", _permutation(swings, float(sums.sum())), error)


def mcnemar(wins: int, losses: int) -> float:
    """Exact and two-sided."""
    return min(1.0, 2 * float(bdtr(min(wins, losses), wins + losses, 0.5)))


def holm(p_values: Sequence[float | None]) -> list[float | None]:
    """Adjusted p-values, in the order given. A None is no test, and stays None."""
    tests = sorted((p, place) for place, p in enumerate(p_values) if p is not None)
    adjusted: list[float | None] = [None] * len(p_values)
    highest = 0.0
    for rank, (p, place) in enumerate(tests):
        adjusted[place] = highest = max(highest, min(1.0, p * (len(tests) - rank)))
    return adjusted


def verdict(difference: Estimate, p_value: float | None, margin: float = DEFAULT_MARGIN) -> Verdict | None:
    """A difference needs both the test and the interval. `p_value` may be an adjusted one."""
    if difference.value is None or p_value is None:
        return None
    if difference.low is None or difference.high is None:
        return "inconclusive"
    if p_value <= ALPHA and (difference.low > 0 or difference.high < 0):
        return "better" if difference.value > 0 else "worse"
    return "equivalent" if -margin < difference.low and difference.high < margin else "inconclusive"


def cases_needed(result: Paired, margin: float = DEFAULT_MARGIN) -> int | None:
    """Cases in all for an 80% chance to show the observed difference, or equivalence, whichever takes fewer."""
    value, n = result.difference.value, result.difference.n
    if value is None or result.standard_error is None:
        return None
    gap = max(abs(value), margin - abs(value))
    growth = (float(ndtri(1 - ALPHA / 2) + ndtri(_POWER)) * result.standard_error / gap) ** 2
    needed = max(n + 1, math.ceil(n * growth))
    step = int(10 ** max(0, len(str(needed)) - 2))
    return math.ceil(needed / step) * step


def _interval(sums: Numbers, sizes: Numbers, swings: Numbers) -> tuple[Estimate, float | None]:
    """Cluster-robust, after adding one cluster won and one lost: Bonett and Price's interval, for clusters."""
    n = int(sizes.sum())
    mean = round(float(sums.sum()) / n, 12) + 0.0
    if len(sums) < 2:
        return Estimate(mean, None, None, n), None
    size = float((sizes**2).sum()) / n
    # The added two swing as a whole until the clusters that do differ show how far a cluster usually swings.
    unknown = 0.5 ** len(swings)
    swing = math.sqrt(unknown * size**2 + (1 - unknown) * float((swings**2).sum()) / max(1, len(swings)))
    sums, sizes = np.append(sums, [swing, -swing]), np.append(sizes, [swing, swing])
    centre = float(sums.sum() / sizes.sum())
    error = math.sqrt(float(((sums - centre * sizes) ** 2).sum())) / float(sizes.sum())
    reach = float(stdtrit(len(sums) - 3, 1 - ALPHA / 2)) * error
    return Estimate(mean, max(-1.0, min(mean, centre - reach)), min(1.0, max(mean, centre + reach)), n), error


def _permutation(swings: Numbers, total: float) -> float:
    """Swap the agents in whole clusters. Only clusters that differ matter, and those of one size are a binomial."""
    sizes, counts = np.unique(swings, return_counts=True)
    if not len(sizes):
        return 1.0
    if len(sizes) == 1:
        won = round((total / sizes[0] + len(swings)) / 2)
        return mcnemar(won, len(swings) - won)
    observed = abs(total) - 1e-6
    if 2 ** len(swings) <= _DRAWS:
        return float((np.abs(np.array(list(product((-1, 1), repeat=len(swings)))) @ swings) >= observed).mean())
    totals = (2 * np.random.default_rng(0).binomial(counts[:, None], 0.5, (len(counts), _DRAWS)).T - counts) @ sizes
    return (int((np.abs(totals) >= observed).sum()) + 1) / (_DRAWS + 1)
