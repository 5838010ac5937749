"""The fictional lender: its models, metrics and reporting calendars."""

from dataclasses import dataclass
from typing import Literal

import numpy as np

from casebench.data.clock import DAY, HOUR, WEEK, from_iso
from casebench.data.series import Times

LAST_DAY = from_iso("2026-12-14")
"""A Monday. It is fixed so that a seed gives the same cases on any day."""
WINDOW = 12 * WEEK

OWNERS = {
    "card-underwriting": "Card Risk",
    "credit-line-increase": "Card Risk",
    "auto-loan-pd": "Auto Finance Analytics",
    "mortgage-pd": "Home Lending Models",
    "small-business-pd": "Commercial Credit",
    "personal-loan-pricing": "Consumer Pricing",
    "pay-later-approval": "Checkout Decisioning",
    "overdraft-limit": "Everyday Banking Risk",
}
SEGMENTATIONS = (
    ("prime", "near-prime", "subprime"),
    ("web", "mobile", "branch"),
    ("north", "south", "west"),
    ("direct", "broker", "partner"),
    ("new-customers", "existing-customers"),
)


@dataclass(frozen=True)
class Cadence:
    """`cycle` is the number of periods in its day, week or year. A `step` of None is a calendar month."""

    step: int | None
    cycle: int
    lengths: tuple[int, int]
    peak_widths: tuple[int, int]

    @property
    def cyclic_length(self) -> int:
        """The shortest history that shows the current peak, whole, in two earlier cycles."""
        return 2 * self.cycle + self.peak_widths[1] + 3

    def recent_time(self, place: float) -> int:
        """The reporting time that lies `place` (0 to 1) of the way through the window."""
        choices = self.times(LAST_DAY, WINDOW // (self.step or 4 * WEEK))
        return int(choices[int(place * len(choices))])

    def times(self, until: int, length: int) -> Times:
        """The last `length` reporting times up to `until`."""
        back = np.arange(length - 1, -1, -1, dtype=np.int64)
        if self.step is not None:
            return until - back * self.step
        months = np.datetime64(until, "us").astype("datetime64[M]") - back.astype("timedelta64[M]")
        return np.asarray(months.astype("datetime64[us]"), dtype=np.int64)


HOURLY = Cadence(HOUR, 24, (72, 200), (2, 4))
DAILY = Cadence(DAY, 7, (28, 150), (1, 2))
WEEKLY = Cadence(WEEK, 52, (24, 170), (2, 5))
MONTHLY = Cadence(None, 12, (24, 72), (1, 2))


@dataclass(frozen=True)
class Metric:
    """`spread` is the standard error at a sample of one; None means that of a proportion."""

    levels: tuple[float, float]
    better: Literal["higher", "lower"]
    bounds: tuple[float, float] = (0.0, 1.0)
    spread: float | None = None

    def headroom(self, level: float) -> float:
        return min(level - self.bounds[0], self.bounds[1] - level)

    def volume(self, level: float, noise: float) -> float:
        """The sample size at which sampling error alone gives this much noise."""
        variance = level * (1 - level) if self.spread is None else self.spread**2
        return variance / noise**2


METRICS = {
    "auc": Metric((0.72, 0.82), "higher", (0.5, 1.0), 0.8),
    "ks": Metric((0.34, 0.5), "higher", spread=1.3),
    "precision": Metric((0.45, 0.7), "higher"),
    "psi": Metric((0.04, 0.09), "lower", (0.0, np.inf), 0.3),
    "feature_drift": Metric((0.05, 0.12), "lower", (0.0, np.inf), 0.3),
    "out_of_range_rate": Metric((0.02, 0.05), "lower"),
    "default_rate": Metric((0.03, 0.08), "lower"),
    "delinquency_rate": Metric((0.07, 0.14), "lower"),
    "loss_rate": Metric((0.015, 0.04), "lower"),
    "mean_score": Metric((640, 720), "higher", (500, 850), 180),
    "approval_rate": Metric((0.5, 0.75), "higher"),
    "referral_rate": Metric((0.08, 0.18), "lower"),
    "calibration_error": Metric((0.025, 0.06), "lower", spread=0.25),
    "brier_score": Metric((0.07, 0.13), "lower", spread=0.3),
    "log_loss": Metric((0.24, 0.4), "lower", (0.0, np.inf), 0.9),
}


@dataclass(frozen=True)
class Family:
    """Metrics that get better and worse together. Cases ask about the first `asked` of them."""

    metrics: tuple[str, ...]
    asked: int
    cadences: tuple[Cadence, ...]


FAMILIES = (
    Family(("auc", "ks", "precision"), 2, (DAILY, WEEKLY, WEEKLY, MONTHLY)),
    Family(("psi", "feature_drift", "out_of_range_rate"), 1, (HOURLY, DAILY, DAILY, WEEKLY)),
    Family(("default_rate", "delinquency_rate", "loss_rate"), 2, (DAILY, WEEKLY, WEEKLY, MONTHLY)),
    Family(("mean_score", "approval_rate", "referral_rate"), 2, (HOURLY, HOURLY, DAILY, WEEKLY)),
    Family(("calibration_error", "brier_score", "log_loss"), 1, (DAILY, DAILY, WEEKLY, MONTHLY)),
)
