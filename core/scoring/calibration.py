"""Whether a confidence means what it says: pure functions of `Labelled.rows`, over answered, decidable cases."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from casebench.core.scoring.intervals import Estimate, bounded_mean, rate_among

BINS = 10
QUIET_BAND = (0.65, 0.80)
"""Confident enough to be believed, and too modest to be looked at twice."""
_DRAWS = 1000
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
        return self.confidence is not None and self.accuracy.high is not None and self.accuracy.high < self.confidence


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
    scale = np.sqrt(np.maximum(counts, 1) * total)
    reliability = _distance((claimed - right) / scale, 2, brier.n)
    resolution = _distance((right - base_rate * counts) / scale, 2, brier.n)
    variances = (base_rate * (1 - base_rate))[:, 0]
    explained = (reliability.value or 0.0) - (resolution.value or 0.0) + float(variances[0])
    return Calibration(
        brier=brier,
        reliability=reliability,
        resolution=resolution,
        uncertainty=_uncertainty(rate_among(scored, scored["right"])),
        within_bins=brier.value - explained,
        skill=_skill(loss.sum(axis=1) / total[:, 0], variances, brier.n),
        calibration_error=_distance((claimed - right) / total, 1, brier.n),
        bins=tuple(
            _bin(scored[scored["bin"] == place], place / BINS, (place + 1) / BINS)
            for place in np.flatnonzero(counts[0]).tolist()
        ),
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


def _distance(gaps: _Numbers, power: int, n: int) -> Estimate:
    """The sum of the bins' |gap| ** power.

    Noise alone keeps that sum above 0, so its bootstrap percentiles would never clear a calibrated agent. But the true
    gaps' length differs from the measured one by no more than the length of the noise, which the draws do show.
    """
    length = float(np.linalg.norm(gaps[0], power))
    if len(gaps) == 1:
        return Estimate(length**power, None, None, n)
    noise = float(np.quantile(np.linalg.norm(gaps[1:] - gaps[0], power, axis=1), 0.95))
    return Estimate(length**power, max(0.0, length - noise) ** power, min(1.0, length + noise) ** power, n)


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
