"""How far two raters agree: people, agents or a model judge."""

from collections.abc import Hashable, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from casebench.core.scoring.intervals import Estimate, rate

_DRAWS = 4000
_PRIOR_ITEMS = 2
"""Spread over the table's cells: for two labels, Jeffreys' half an item in each."""


@dataclass(frozen=True)
class Agreement:
    """`kappa` is Cohen's κ. It is not defined when both raters only ever gave one and the same label."""

    percent: Estimate
    kappa: Estimate


def agreement(first: Sequence[Hashable | None], second: Sequence[Hashable | None]) -> Agreement:
    """Two raters' labels for the same independent items, in the same order. One with a None is left out."""
    pairs = [(one, other) for one, other in zip(first, second, strict=True) if one is not None and other is not None]
    percent = share([one == other for one, other in pairs])
    labels = {label: place for place, label in enumerate(sorted({each for pair in pairs for each in pair}, key=repr))}
    if len(labels) < 2:
        return Agreement(percent, Estimate(None, None, None, len(pairs)))
    counts = np.zeros((len(labels), len(labels)))
    for one, other in pairs:
        counts[labels[one], labels[other]] += 1
    value = float(_kappa(counts / len(pairs)))
    # A bootstrap or a standard error would give an interval of no width whenever a few items all agree.
    tables = np.random.default_rng(0).dirichlet(counts.ravel() + _PRIOR_ITEMS / counts.size, _DRAWS)
    low, high = np.quantile(_kappa(tables.reshape(-1, *counts.shape)), [0.025, 0.975])
    return Agreement(percent, Estimate(value, min(value, float(low)), max(value, float(high)), len(pairs)))


def share(hits: Sequence[bool]) -> Estimate:
    """The rate among independent items."""
    items = pd.Series(range(len(hits)))
    return rate(pd.Series(hits, dtype=bool), items, items)


def _kappa(shares: NDArray[np.float64]) -> NDArray[np.float64]:
    by_chance = (shares.sum(axis=-1) * shares.sum(axis=-2)).sum(axis=-1)
    return np.asarray((np.trace(shares, axis1=-2, axis2=-1) - by_chance) / (1 - by_chance))
