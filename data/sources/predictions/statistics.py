"""The statistics that take more than a mean, and how far sampling alone moves each. Empty samples give NaN."""

import numpy as np
from scipy.optimize import isotonic_regression
from scipy.special import chdtri

from casebench.data.series import Floats
from casebench.data.sources.cells import Indices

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


def calibrated(ones: Floats, rows: Floats) -> Floats:
    """The chance of a positive in each bin of scores, which never falls from one bin to the next."""
    used = np.flatnonzero(rows)
    if not len(used):
        return np.full(len(rows), np.nan)
    return np.interp(np.arange(len(rows)), used, isotonic_regression(ones[used] / rows[used], weights=rows[used]).x)


def expected_auc(rows: Floats, chances: Floats) -> tuple[Floats, Floats]:
    """The AUC if each of the rising bins on the last axis holds positives at its chance, and its standard error.

    That error comes from the sampling of scores alone. It says nothing of whether the chances are right.
    """
    ones, zeros = rows * chances, rows * (1 - chances)
    all_ones, all_zeros = ones.sum(-1, keepdims=True), zeros.sum(-1, keepdims=True)
    zeros_below = (zeros.cumsum(-1) - zeros / 2) / all_zeros
    ones_above = 1 - (ones.cumsum(-1) - ones / 2) / all_ones
    auc = (ones * zeros_below).sum(-1, keepdims=True) / all_ones
    influence = chances * (zeros_below - auc) / all_ones + (1 - chances) * (ones_above - auc) / all_zeros
    return auc[..., 0], np.sqrt((rows * influence**2).sum(-1))


def macro_f1(
    sample: Indices, actual: Indices, predicted: Indices, rows: Indices, samples: int
) -> tuple[Floats, Floats]:
    """For each sample, from the cells of its confusion matrix: the mean F1 of the classes that occur, and its error.

    The error is the jackknife's, which also sees that a rare class may be absent from the next sample.
    """
    width, right = int(max(actual.max(initial=0), predicted.max(initial=0))) + 1, actual == predicted
    places, which = np.unique(
        np.concatenate([sample * width + actual, sample * width + predicted]), return_inverse=True
    )
    true_class, named_class = np.split(which, 2)
    mentions = np.bincount(which, np.tile(rows, 2), len(places))
    hits = np.bincount(true_class, rows * right, len(places))
    f1 = 2 * hits / mentions
    total, classes = np.bincount(places // width, f1, samples), np.bincount(places // width, minlength=samples)

    # One row fewer in a cell changes its true class and, if it was wrong, the class that it named.
    new_total, new_classes = total[sample], classes[sample]
    for place, changes in ((true_class, True), (named_class, ~right)):
        left = mentions[place] - 1 - right
        new_total = new_total + changes * (2 * (hits[place] - right) / np.maximum(left, 1) - f1[place])
        new_classes = new_classes - changes * (left == 0)
    without, sizes = new_total / new_classes, np.bincount(sample, rows, samples)
    centre = np.bincount(sample, rows * without, samples) / sizes
    variance = np.bincount(sample, rows * (without - centre[sample]) ** 2, samples) * (sizes - 1) / sizes
    return total / classes, np.sqrt(variance)
