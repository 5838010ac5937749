"""Workload against silent misses, had a run used other confidence thresholds."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace

import pandas as pd

from casebench.core.checks.escalation import Policy
from casebench.core.scoring.intervals import Estimate, numbered, rate_among
from casebench.core.scoring.scores import closed_unseen, is_true, silent_incident_miss

GRID = tuple(step / 100 for step in range(50, 101, 5))


@dataclass(frozen=True)
class OperatingPoint:
    """`auto_closed` is confirmed or dismissed without a person. The counts are of results."""

    dismissal_confidence: float
    anomaly_confidence: float
    auto_closed: Estimate
    escalation_rate: Estimate
    silent_miss: Estimate
    silent_incident_miss: Estimate
    false_confirmation: Estimate
    escalated: int
    missed: int


def risk_coverage(rows: pd.DataFrame, policy: Policy) -> list[OperatingPoint]:
    """Over thresholds for a dismissal, rising, with that of `policy` among them."""
    thresholds = sorted({*GRID, policy.dismissal_confidence})
    return operating_points(rows, [replace(policy, dismissal_confidence=each) for each in thresholds])


def operating_points(rows: pd.DataFrame, policies: Sequence[Policy]) -> list[OperatingPoint]:
    rows = numbered(rows)
    closable, confidence = can_close(rows), rows["confidence"].astype(float)
    flagged, real = is_true(rows["verdict"]), is_true(rows["anomaly"])

    def point(policy: Policy) -> OperatingPoint:
        confirmed = closable & flagged & (confidence >= policy.anomaly_confidence)
        dismissed = closable & ~flagged & (confidence >= policy.dismissal_confidence)
        escalated = ~(confirmed | dismissed)
        return OperatingPoint(
            policy.dismissal_confidence,
            policy.anomaly_confidence,
            auto_closed=rate_among(rows, ~escalated),
            escalation_rate=rate_among(rows, escalated),
            silent_miss=closed_unseen(rows, dismissed, real),
            silent_incident_miss=silent_incident_miss(rows, dismissed),
            false_confirmation=closed_unseen(rows, confirmed, rows["decidable"] & ~real),
            escalated=int(escalated.sum()),
            missed=int((dismissed & real).sum()),
        )

    return [point(policy) for policy in policies]


def incident_misses(
    rows: pd.DataFrame, thresholds: Sequence[float], *, imported: bool
) -> tuple[int, list[int], list[int]]:
    """The incidents, and for each threshold those with any case dismissed and those with every case dismissed.

    Twins, trials and the cases of one window are one incident.
    """
    unit = rows["cluster"]
    if imported:
        unit = rows["episode" if "episode" in rows else "incident"].astype(object).fillna(rows["case_id"])
    real = is_true(rows["anomaly"])
    sure = dismissal_confidence(rows)[real].groupby(unit[real])
    most, least = sure.max(), sure.min()
    touched, lost = ([int((each >= threshold).sum()) for threshold in thresholds] for each in (most, least))
    return len(most), touched, lost


def dismissal_confidence(rows: pd.DataFrame) -> pd.Series:
    """Each result is dismissed at any threshold up to this."""
    return rows["confidence"].astype(float).where(can_close(rows) & ~is_true(rows["verdict"]), -math.inf)


def can_close(rows: pd.DataFrame) -> pd.Series:
    """Results that nothing but low confidence could send to a person."""
    triggers = rows["triggers"].reset_index(drop=True).explode().dropna()
    held = pd.RangeIndex(len(rows)).isin(triggers.index[triggers != "low_confidence"])
    return rows["answered"] & ~held
