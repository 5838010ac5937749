"""A run's score: a pure function of its outcomes, one row per planned case and trial."""

from dataclasses import dataclass

import pandas as pd

from casebench.core.evaluation.intervals import Estimate, bounded_mean, rate

_FEWEST_SERIES = 10
"""With fewer, the spread between series cannot be estimated."""


@dataclass(frozen=True)
class Score:
    accuracy: Estimate
    """Right verdicts among decidable cases. An abstention, a failure or a missing result is not right."""
    rule_baseline_accuracy: Estimate
    """On the same cases."""
    brier: Estimate
    """The mean of (confidence - right)² over answered, decidable cases."""
    escalation_rate: Estimate
    """Among all cases. A missing result has no finding, and so counts as escalated."""
    warnings: list[str]


def score(outcomes: pd.DataFrame, *, imported: bool) -> Score:
    """The cases of an `imported` series are one cluster. Synthetic cases name their own."""
    clusters, warnings = _series_clusters(outcomes) if imported else (outcomes["cluster"], [])
    truth = outcomes["anomaly"].astype("boolean")
    verdict = outcomes["verdict"].astype("boolean")
    right = (verdict == truth).fillna(False).astype(bool)
    decidable = truth.notna()
    answered = decidable & verdict.notna()
    missing = outcomes["disposition"].isna()

    def among(rows: pd.Series, values: pd.Series) -> tuple[pd.Series, pd.Series, pd.Series]:
        return values[rows], outcomes["case_id"][rows], clusters[rows]

    if missing.any():
        warnings.append(f"{missing.sum():,} of {len(outcomes):,} results are missing, and count as failures.")
    if not decidable.any():
        warnings.append("No case has a known answer, so accuracy is not defined. Import with --labels.")
    return Score(
        accuracy=rate(*among(decidable, right)),
        rule_baseline_accuracy=rate(*among(decidable, outcomes["baseline"].astype("boolean") == truth)),
        brier=bounded_mean(*among(answered, (outcomes["confidence"].astype(float) - right) ** 2)),
        escalation_rate=rate(missing | outcomes["disposition"].isin(["escalated"]), outcomes["case_id"], clusters),
        warnings=warnings,
    )


def _series_clusters(outcomes: pd.DataFrame) -> tuple[pd.Series, list[str]]:
    series = outcomes.groupby(["model", "metric", "segment"]).ngroup()
    if outcomes.empty or series.nunique() >= _FEWEST_SERIES:
        return series, []
    episodes = outcomes["incident"].astype(object).fillna(outcomes["case_id"])
    return episodes, [
        f"With only {series.nunique()} series, intervals treat episodes as independent, and may be too narrow."
    ]
