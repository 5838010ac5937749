"""Whether a confidence means what it says: pure functions of `Labelled.rows`, over answered, decidable cases."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from casebench.core.scoring.intervals import Estimate, bounded_mean, could_be_chance, effective_size, rate_among

BINS = 10
QUIET_BAND = (0.65, 0.80)
"""Confident enough to be believed, and too modest to be looked at twice."""
_DRAWS = 1000
_ROUNDING = 1e-9
_MOST_BLOCKS = 200
"""More clusters are pooled at random into this many, so that the bootstrap's cost does not grow with the run."""
_Numbers = NDArray[np.float64]


@dataclass(frozen=True)
class Bin:
    """The findings with a confidence from `start` to `end`. `confidence` is their mean."""

    start: float
    end: float
    findings: int
    confidence: float | None
    accuracy: Estimate

    @property
    def overconfident(self) -> bool:
        if self.confidence is None or self.accuracy.high is None:
            return False
        return self.accuracy.high < self.confidence and not could_be_chance(self.accuracy, self.confidence)


@dataclass(frozen=True)
class Calibration:
    """Brier = reliability - resolution + uncertainty + `within_bins`. `bins` leaves out the empty ones."""

    brier: Estimate
    reliability: Estimate
    resolution: Estimate
    uncertainty: Estimate
    within_bins: float | None
    skill: Estimate
    calibration_error: Estimate
    bins: tuple[Bin, ...]
    quiet_band: Bin
    quietly_overconfident: bool


def calibration(rows: pd.DataFrame) -> Calibration:
    scored = rows.loc[rows["decidable"] & rows["answered"], ["case_id", "cluster", "right", "confidence"]]
    confidence = scored["confidence"].astype(float)
    scored = scored.assign(confidence=confidence, loss=(confidence - scored["right"]) ** 2, bin=bin_of(confidence))
    quiet = _bin(scored[confidence.between(*QUIET_BAND)], *QUIET_BAND)
    brier = bounded_mean(scored["loss"], scored["case_id"], scored["cluster"])
    if brier.value is None:
        return Calibration(brier, brier, brier, brier, None, brier, brier, (), quiet, False)

    sums = _resampled(scored)
    counts, claimed, right, loss = (sums[..., part] for part in range(4))
    total = counts.sum(axis=1, keepdims=True)
    base_rate = right.sum(axis=1, keepdims=True) / total
    filled = np.flatnonzero(counts[0]).tolist()
    bins = tuple(_bin(scored[scored["bin"] == place], place / BINS, (place + 1) / BINS) for place in filled)
    shares, scale = counts[0, filled] / total[0], np.sqrt(np.maximum(counts, 1) * total)
    if_calibrated = _chance(bins, [each.confidence or 0.0 for each in bins])
    if_all_alike = _chance(bins, [float(base_rate[0, 0])] * len(bins))
    at_most = _chance(bins, [((each.accuracy.low or 0.0) + (each.accuracy.high or 0.0)) / 2 for each in bins])
    reliability = _distance((claimed - right) / scale, if_calibrated * shares**0.5, at_most * shares**0.5, 2, brier.n)
    spread = (right - base_rate * counts) / scale
    resolution = _distance(spread, if_all_alike * shares**0.5, at_most * shares**0.5, 2, brier.n)
    variances = (base_rate * (1 - base_rate))[:, 0]
    explained = (reliability.value or 0.0) - (resolution.value or 0.0) + float(variances[0])
    return Calibration(
        brier=brier,
        reliability=reliability,
        resolution=resolution,
        uncertainty=_uncertainty(rate_among(scored, scored["right"])),
        within_bins=brier.value - explained,
        skill=_skill(loss.sum(axis=1) / total[:, 0], variances, brier.n),
        calibration_error=_distance((claimed - right) / total, if_calibrated * shares, at_most * shares, 1, brier.n),
        bins=bins,
        quiet_band=quiet,
        quietly_overconfident=quiet.overconfident,
    )


def bin_of(confidence: pd.Series) -> NDArray[np.intp]:
    """A bin holds its upper edge, and the first one holds 0 too."""
    return np.searchsorted(np.arange(1, BINS) / BINS, confidence.to_numpy(dtype=float))


def quiet_warning(found: Calibration) -> str | None:
    band = found.quiet_band
    if not band.overconfident:
        return None
    return (
        f"Quiet overconfidence: findings with a confidence of {band.start:.0%} to {band.end:.0%} claim "
        f"{band.confidence:.0%} on average, and are right {band.accuracy.value:.0%} of the time."
    )


def _bin(inside: pd.DataFrame, start: float, end: float) -> Bin:
    claimed = float(inside["confidence"].mean()) if len(inside) else None
    return Bin(start, end, len(inside), claimed, rate_among(inside, inside["right"]))


def _resampled(scored: pd.DataFrame) -> _Numbers:
    """By draw and bin: findings, summed confidence, right ones and summed loss. Draw 0 is the data as it is."""
    random = np.random.default_rng(0)
    codes, clusters = pd.factorize(scored["cluster"])
    blocks = min(len(clusters), _MOST_BLOCKS)
    cells = (random.permutation(len(clusters)) % blocks)[codes] * BINS + scored["bin"].to_numpy()
    parts = [np.ones(len(scored)), *(scored[name].to_numpy(dtype=float) for name in ("confidence", "right", "loss"))]
    sums = np.stack([np.bincount(cells, part, blocks * BINS) for part in parts], axis=-1).reshape(blocks, -1)
    draws = random.multinomial(blocks, np.full(blocks, 1 / blocks), _DRAWS if blocks > 1 else 0)
    return np.asarray(np.vstack([np.ones(blocks), draws]) @ sums).reshape(-1, BINS, len(parts))


def _chance(bins: Sequence[Bin], accuracies: Sequence[float]) -> _Numbers:
    """By draw and bin: how far chance would put the share of right findings from these true accuracies."""
    sizes = np.array([max(1, int(effective_size(each.accuracy) + _ROUNDING)) for each in bins])
    true = np.clip(accuracies, 0, 1)
    return np.asarray(np.random.default_rng(0).binomial(sizes, true, (4 * _DRAWS, len(bins))) / sizes - true)


def _distance(gaps: _Numbers, if_none: _Numbers, at_most: _Numbers, power: int, n: int) -> Estimate:
    """The sum of the bins' |gap| ** power.

    Noise alone keeps that sum above 0, so its bootstrap percentiles would never clear a calibrated agent. But the true
    gaps' length differs from the measured one by no more than the length of the noise. The bootstrap shows the noise
    that clusters add, and shows none where all outcomes agree. So the noise is at least that of chance: for the lower
    end, `if_none` of the gaps were real; for the upper, `at_most`, with accuracies drawn towards a half.
    """
    length = float(np.linalg.norm(gaps[0], power))
    if len(gaps) == 1:
        return Estimate(length**power, None, None, n)
    resampled, below, above = (
        float(np.quantile(np.linalg.norm(draws, power, axis=1), 0.95, method="higher"))
        for draws in (gaps[1:] - gaps[0], if_none, at_most)
    )
    low, high = length - max(resampled, below), length + max(resampled, above)
    return Estimate(length**power, low**power if low > _ROUNDING else 0.0, min(1.0, high) ** power, n)


def _uncertainty(accuracy: Estimate) -> Estimate:
    value, low, high = (share or 0.0 for share in (accuracy.value, accuracy.low, accuracy.high))
    variances = [share * (1 - share) for share in (value, low, high, min(max(0.5, low), high))]
    return Estimate(variances[0], min(variances), max(variances), accuracy.n)


def _skill(briers: _Numbers, variances: _Numbers, n: int) -> Estimate:
    if not variances[0]:
        return Estimate(None, None, None, n)
    with np.errstate(divide="ignore", invalid="ignore"):
        skills = np.where(variances > 0, 1 - briers / variances, -np.inf)
    value = float(skills[0])
    low, high = np.quantile(skills, [0.025, 0.975], method="nearest")
    if len(skills) == 1 or not np.isfinite(low):
        return Estimate(value, None, None, n)
    return Estimate(value, min(value, float(low)), max(value, float(high)), n)
