"""The statistics of certified auto-dismissal: choosing a threshold, and betting against it afterwards."""

import math
from bisect import bisect_left

import numpy as np
from numpy.typing import ArrayLike, NDArray

DEFAULT_ALPHA = 0.05
RISK = 0.05
"""The chance that a certificate's claim is false, and the chance that a sound one is ever revoked."""
REVOKE_AT = 1 / RISK
NOTICED_FACTOR = 3
_STAKES = np.array([0.01, 0.02, 0.05, 0.1, 0.15, 0.2, 0.3, 0.5])
"""Each is λ times the tolerated share. They span the best bets against thrice a tolerated share of 0.5% to 20%."""


def within(misses: ArrayLike, incidents: int, alpha: float) -> NDArray[np.bool_]:
    """Whether so few misses rule out a miss rate above `alpha`."""
    # Every decision loads this module, and SciPy is slow to import.
    from scipy.special import bdtr

    return np.asarray(bdtr(np.minimum(misses, incidents), incidents, alpha) <= RISK)


def accepted_steps(misses: ArrayLike, incidents: int, alpha: float) -> NDArray[np.int64]:
    """How many thresholds pass before the first that fails. The last axis of `misses` starts at the strictest."""
    return np.asarray(np.logical_and.accumulate(within(misses, incidents, alpha), axis=-1).sum(axis=-1))


def incidents_needed(misses: int, alpha: float) -> int:
    """The fewest incidents among which that many misses pass."""
    enough = misses + 1
    while not within(misses, enough, alpha):
        enough *= 2
    return bisect_left(range(enough), True, lo=misses + 1, key=lambda count: bool(within(misses, count, alpha)))


def tolerated_share(alpha: float, anomaly_share: float, dismissed_share: float) -> float:
    """The share of misses among dismissals at which `alpha` of the anomalies are missed."""
    return min(1.0, alpha * anomaly_share / dismissed_share)


def wealth(missed: ArrayLike, tolerated: float) -> NDArray[np.float64]:
    """W after each audit along the last axis. While the claim holds, it ever reaches 20 with a chance of at most 5%."""
    excess = np.asarray(missed, dtype=float) - tolerated
    with np.errstate(over="ignore"):
        bets = sum(np.exp(np.log1p(stake / tolerated * excess).cumsum(axis=-1)) for stake in _STAKES)
    return np.asarray(bets / len(_STAKES))


def audits_to_notice(tolerated: float) -> int | None:
    """About how many audits show thrice the tolerated share, at the best bet's growth. None if that is over 100%."""
    rate = NOTICED_FACTOR * tolerated
    if rate >= 1:
        return None
    growth = rate * math.log(NOTICED_FACTOR) + (1 - rate) * math.log((1 - rate) / (1 - tolerated))
    return math.ceil(math.log(REVOKE_AT) / growth)
