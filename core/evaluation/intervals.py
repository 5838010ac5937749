"""Means with 95% intervals that allow for cases that are not independent."""

import math
from dataclasses import dataclass

import pandas as pd
from scipy.special import ndtri, stdtrit

_UPPER_TAIL = 0.975
_NO_SPREAD = 1e-12
"""A variance this small is rounding error."""


@dataclass(frozen=True)
class Estimate:
    """`n` counts distinct cases. What is not defined is None."""

    value: float | None
    low: float | None
    high: float | None
    n: int


def rate(hits: pd.Series, cases: pd.Series, clusters: pd.Series) -> Estimate:
    """Wilson's interval at the effective sample size, which for independent cases is their number."""
    n = int(cases.nunique())
    if not n:
        return Estimate(None, None, None, 0)
    share, variance, sizes = _clustered(hits, clusters)
    if variance > _NO_SPREAD:
        # The second factor widens the interval when the variance rests on few clusters.
        size = min(n, share * (1 - share) / variance) * (_t(n) / _t(len(sizes))) ** 2
    else:
        # Nothing shows how alike the cases of a cluster are, so each cluster counts as one case.
        size = float(sizes.sum() ** 2 / (sizes**2).sum())
    pull = float(ndtri(_UPPER_TAIL)) ** 2 / size
    centre = (share + pull / 2) / (1 + pull)
    reach = math.sqrt(pull * share * (1 - share) + pull**2 / 4) / (1 + pull)
    return Estimate(share, max(0.0, min(share, centre - reach)), min(1.0, max(share, centre + reach)), n)


def bounded_mean(values: pd.Series, cases: pd.Series, clusters: pd.Series) -> Estimate:
    """The mean of values between 0 and 1, with a cluster-robust t interval. One cluster gives no interval."""
    n = int(cases.nunique())
    if not n:
        return Estimate(None, None, None, 0)
    mean, variance, sizes = _clustered(values, clusters)
    if len(sizes) < 2:
        return Estimate(mean, None, None, n)
    reach = _t(len(sizes)) * math.sqrt(variance * len(sizes) / (len(sizes) - 1))
    return Estimate(mean, max(0.0, mean - reach), min(1.0, mean + reach), n)


def _clustered(values: pd.Series, clusters: pd.Series) -> tuple[float, float, pd.Series]:
    """The mean, its variance when whole clusters are drawn, and the clusters' sizes."""
    numbers = values.astype(float)
    mean = float(numbers.mean())
    residuals = (numbers - mean).groupby(clusters)
    return mean, float((residuals.sum() ** 2).sum()) / len(numbers) ** 2, residuals.size()


def _t(count: int) -> float:
    return float(stdtrit(count - 1, _UPPER_TAIL))
