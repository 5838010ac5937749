"""PSI, and how far sampling alone moves each statistic. Empty samples give NaN."""

import numpy as np
from scipy.special import chdtri

from casebench.data.series import Floats

FLOOR_CHANCE = 0.001
"""How often two samples of one population exceed the noise floor. Low, as a log has many windows and features."""


def psi(counts: Floats, reference: Floats) -> tuple[Floats, Floats]:
    """The population stability index over the last axis, and its noise floor."""
    ours, theirs = counts.sum(-1, keepdims=True), reference.sum(-1, keepdims=True)
    resolution = 1 / ours + 1 / theirs
    # Both sides of a bin that one lacks get half a record of each sample, so a bin too rare to expect adds little.
    smoothing = np.where((counts == 0) | (reference == 0), resolution / 2, 0.0)
    now, before = counts / ours + smoothing, reference / theirs + smoothing
    freedom = np.maximum((counts + reference > 0).sum(-1) - 1, 1)
    # Without drift, PSI / resolution follows a chi-squared law (Yurdakul and Naranjo, 2020).
    return ((now - before) * np.log(now / before)).sum(-1), chdtri(freedom, FLOOR_CHANCE) * resolution[..., 0]


def auc_error(auc: Floats, ones: Floats, zeros: Floats) -> Floats:
    """Hanley and McNeil, 1982."""
    shared = (ones - 1) * (auc / (2 - auc) - auc**2) + (zeros - 1) * (2 * auc**2 / (1 + auc) - auc**2)
    return np.sqrt(np.maximum(auc * (1 - auc) + shared, 0) / (ones * zeros))


def ks_error(ks: Floats, ones: Floats, zeros: Floats) -> Floats:
    """Of a difference of two shares that lie evenly about one half."""
    return np.sqrt((1 - ks**2) / 4 * (1 / ones + 1 / zeros))


def share_error(share: Floats, rows: Floats) -> Floats:
    """With two records added to either side, so that a share of 0 is not taken for certain."""
    eased = (share * rows + 2) / (rows + 4)
    return np.sqrt(eased * (1 - eased) / rows)
