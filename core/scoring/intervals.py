"""Means with 95% intervals that allow for cases that are not independent."""

import math
from dataclasses import dataclass

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy.special import betainc, betaincinv, ndtri, stdtrit

_UPPER_TAIL = 0.975
_CHANCE = 0.05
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
        # Clusters never narrow the interval, and repeated trials do so only as far as they disagree.
        by_case = _clustered(hits, cases)[1]
        size = min(len(hits), share * (1 - share) / max(variance, by_case))
        # This widens it when the variance rests on few clusters.
        size *= (_t(n) / _t(len(sizes))) ** 2
    else:
        # Nothing shows how alike the cases of a cluster are, so each cluster counts as one case.
        size = float(sizes.sum() ** 2 / (sizes**2).sum())
    pull = float(ndtri(_UPPER_TAIL)) ** 2 / size
    centre = (share + pull / 2) / (1 + pull)
    reach = math.sqrt(pull * share * (1 - share) + pull**2 / 4) / (1 + pull)
    return Estimate(share, max(0.0, min(share, centre - reach)), min(1.0, max(share, centre + reach)), n)


def effective_size(share: Estimate) -> float:
    """How many independent cases would give this interval of `rate`."""
    value = share.value or 0.0
    end = (share.low if value > 1 / 2 else share.high) or 0.0
    return float(ndtri(_UPPER_TAIL)) ** 2 * end * (1 - end) / (value - end) ** 2


def could_be_chance(share: Estimate, true: float) -> bool:
    """Whether a true share would give one so far off more than 5% of the time, by the exact binomial tail.

    Near 0 and 1, Wilson's interval leaves the true share out up to three times as often as it should. So a claim that
    a share is above or below a figure needs this too.
    """
    if share.value is None:
        return True
    size, value = effective_size(share), share.value
    if value <= true:
        value, true = 1 - value, 1 - true
    return float(betainc(value * size, (1 - value) * size + 1, true)) > _CHANCE


def bounded_mean(values: pd.Series, cases: pd.Series, clusters: pd.Series) -> Estimate:
    """The mean of values between 0 and 1. One cluster gives no interval.

    Each end supposes one more cluster, at that extreme, so that values which happen to agree prove little. This is
    Gaffke's bound, fitted by a beta distribution. For independent zeros and ones it is Clopper and Pearson's.
    """
    n = int(cases.nunique())
    if not n:
        return Estimate(None, None, None, 0)
    numbers, codes = values.to_numpy(dtype=float), pd.factorize(clusters, use_na_sentinel=False)[0]
    mean, sums, sizes = float(numbers.mean()), np.bincount(codes, numbers), np.bincount(codes)
    if len(sizes) < 2:
        return Estimate(mean, None, None, n)
    added = float((sizes**2).sum() / sizes.sum())

    def end(extreme: float, level: float) -> float:
        totals, weights = np.append(sums, extreme * added), np.append(sizes, added)
        centre = float(totals.sum() / weights.sum())
        variance = (
            float(((totals - centre * weights) ** 2).sum() / weights.sum() ** 2) * len(weights) / (len(weights) + 1)
        )
        if variance < _NO_SPREAD**2:
            return centre
        strength = max(centre * (1 - centre) / variance - 1, _NO_SPREAD)
        return float(betaincinv(centre * strength, (1 - centre) * strength, level))

    return Estimate(mean, min(mean, end(0, 1 - _UPPER_TAIL)), max(mean, end(1, _UPPER_TAIL)), n)


def rate_among(rows: pd.DataFrame, hits: pd.Series, among: pd.Series | None = None) -> Estimate:
    """`rate` over the rows that `among` picks, of a table with `case_id` and `cluster`."""
    columns = (hits, rows["case_id"], rows["cluster"])
    return rate(*(column if among is None else column[among] for column in columns))


def ratio(amounts: pd.Series, counts: pd.Series, cases: pd.Series, clusters: pd.Series) -> Estimate:
    """One sum of non-negative values over another, with a cluster-robust interval on the log scale, if they vary."""
    n = int(cases.nunique())
    if not counts.sum():
        return Estimate(None, None, None, n)
    value = float(amounts.sum() / counts.sum())
    _, variance, sizes = _clustered(amounts - value * counts, clusters)
    if len(sizes) < 2 or not value or variance <= _NO_SPREAD * float(amounts.mean()) ** 2 / len(amounts):
        return Estimate(value, None, None, n)
    reach = _t(len(sizes)) * math.sqrt(variance * len(sizes) / (len(sizes) - 1)) / float(amounts.mean())
    return Estimate(value, value * math.exp(-reach), value * math.exp(reach), n)


def quantile(values: pd.Series, level: float, cases: pd.Series, clusters: pd.Series) -> Estimate:
    """Woodruff's interval: that of the share of values below the quantile, carried back to the values."""
    if values.empty:
        return Estimate(None, None, None, 0)
    numbers = values.astype(float)
    below = rate(numbers.rank(method="first") <= level * len(numbers), cases, clusters)
    levels = [level, min(level, below.low or 0.0), max(level, below.high or 1.0)]
    value, low, high = map(float, np.quantile(numbers, levels))
    return Estimate(value, low, high, below.n)


def numbered(rows: pd.DataFrame) -> pd.DataFrame:
    """Numbers in place of the names of cases and clusters, which makes many intervals in a row quick."""
    return rows.assign(case_id=pd.factorize(rows["case_id"])[0], cluster=pd.factorize(rows["cluster"])[0])


def _clustered(values: pd.Series, clusters: pd.Series) -> tuple[float, float, NDArray[np.intp]]:
    """The mean, its variance when whole clusters are drawn, and the clusters' sizes."""
    numbers, codes = values.to_numpy(dtype=float), pd.factorize(clusters, use_na_sentinel=False)[0]
    mean = float(numbers.mean())
    return mean, float((np.bincount(codes, numbers - mean) ** 2).sum()) / len(numbers) ** 2, np.bincount(codes)


def _t(count: int) -> float:
    return float(stdtrit(count - 1, _UPPER_TAIL))
