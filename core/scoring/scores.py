"""What a run came to: pure functions of `Labelled.rows`. docs/evaluating.md defines each figure."""

from dataclasses import dataclass

import pandas as pd

from casebench.core.scoring.intervals import Estimate, quantile, rate, rate_among, ratio
from casebench.data.mechanisms import SEVERITIES


@dataclass(frozen=True)
class DetectionScores:
    """The figures that the rule baseline has too. It dismisses what it does not flag."""

    accuracy: Estimate
    precision: Estimate
    recall: Estimate
    f1: Estimate
    false_positive_rate: Estimate
    silent_miss: Estimate
    silent_incident_miss: Estimate
    """Its `n` counts labelled windows."""


@dataclass(frozen=True)
class OutcomeScores:
    """The agent's other figures that need labels."""

    selective_accuracy: Estimate
    coverage: Estimate
    correct_abstention: Estimate
    needless_abstention: Estimate
    wrong_findings_escalated: Estimate
    useful_completion: Estimate
    cost_per_useful_completion: Estimate
    """The models' cost only: no review time is included."""


@dataclass(frozen=True)
class WorkloadScores:
    """What can be known without labels, among all cases."""

    escalation_rate: Estimate
    dismissal_rate: Estimate
    abstention_rate: Estimate
    no_finding_rate: Estimate
    failed_check_rate: Estimate
    baseline_agreement: Estimate


@dataclass(frozen=True)
class Spread:
    """Over the stored results. The total and the maximum are as counted, and have no interval."""

    total: Estimate
    median: Estimate
    p95: Estimate
    maximum: Estimate


@dataclass(frozen=True)
class UsageScores:
    """`cost` is not defined if that of any result is unknown. `latency` is in seconds."""

    cost: Spread
    tokens: Spread
    latency: Spread
    tokens_estimated: bool


def agent_detection(rows: pd.DataFrame) -> DetectionScores:
    return _detection(rows, rows["verdict"], rows["dismissed"])


def baseline_detection(rows: pd.DataFrame) -> DetectionScores:
    return _detection(rows, rows["baseline"].astype("boolean"), ~is_true(rows["baseline"]))


def outcome(rows: pd.DataFrame) -> OutcomeScores:
    decidable, answered, right, known = (rows[name] for name in ("decidable", "answered", "right", "labelled"))
    abstained = is_true(rows["abstained"])
    useful = is_useful(rows)
    cost = rows["cost"].astype(float).where(rows["disposition"].notna(), 0.0)[known]
    per_useful = ratio(cost.fillna(0.0), useful[known], rows["case_id"][known], rows["cluster"][known])
    return OutcomeScores(
        selective_accuracy=rate_among(rows, right, decidable & answered),
        coverage=rate_among(rows, answered, decidable),
        correct_abstention=rate_among(rows, abstained, known & ~decidable),
        needless_abstention=rate_among(rows, abstained, decidable),
        wrong_findings_escalated=rate_among(rows, rows["escalated"], decidable & answered & ~right),
        useful_completion=rate_among(rows, useful, known),
        cost_per_useful_completion=Estimate(None, None, None, per_useful.n) if cost.hasnans else per_useful,
    )


def workload(rows: pd.DataFrame) -> WorkloadScores:
    return WorkloadScores(
        escalation_rate=rate_among(rows, rows["escalated"]),
        dismissal_rate=rate_among(rows, rows["dismissed"]),
        abstention_rate=rate_among(rows, is_true(rows["abstained"])),
        no_finding_rate=rate_among(rows, ~is_true(rows["has_finding"])),
        failed_check_rate=rate_among(rows, failed_a_check(rows)),
        baseline_agreement=rate_among(rows, is_true(rows["verdict"] == rows["baseline"].astype("boolean"))),
    )


def usage(rows: pd.DataFrame) -> UsageScores:
    stored = rows[rows["disposition"].notna()]
    tokens = stored["input_tokens"] + stored["output_tokens"]
    spreads = [_spread(stored, values) for values in (stored["cost"], tokens, stored["latency"])]
    return UsageScores(spreads[0], spreads[1], spreads[2], bool(is_true(stored["estimated"]).any()))


def severity_confusion(rows: pd.DataFrame) -> dict[str, dict[str, int]]:
    """Results by true severity, then by the one given. Empty if the labels have no severities."""
    known = rows["decidable"] & rows["true_severity"].notna()
    if not known.any():
        return {}
    given = rows["severity"].astype(object).where(is_true(rows["verdict"]), "none")
    counts = given[known].groupby([rows["true_severity"][known], given[known]]).size().to_dict()
    return {true: {said: int(counts.get((true, said), 0)) for said in SEVERITIES} for true in SEVERITIES}


def closed_unseen(rows: pd.DataFrame, closed: pd.Series, among: pd.Series) -> Estimate:
    """The share of `among`, such as the known anomalies, that was `closed` without a person.

    People mostly decide the cases that were not closed. So the interval also covers what the undecided ones of each
    sort may hold, going by the decided ones of that sort. With no closed case decided, the share cannot be known.
    """
    found, undecided = rate_among(rows, closed, among), rows["passed_over"]
    if found.low is None or found.high is None or not (undecided & closed).any():
        return found
    if not (rows["labelled"] & closed).any():
        return Estimate(None, None, None, found.n)

    def counts(sort: pd.Series) -> tuple[float, float]:
        share = rate_among(rows, among, sort & rows["labelled"])
        known, unknown = (sort & among).sum(), (sort & undecided).sum()
        return float(known + unknown * (share.low or 0.0)), float(known + unknown * (share.high or 1.0))

    (fewest, most), (fewest_seen, most_seen) = counts(closed), counts(~closed)
    low, high = fewest / (fewest + most_seen), most / (most + fewest_seen)
    return Estimate(found.value, min(found.low, low), max(found.high, high), found.n)


def silent_incident_miss(rows: pd.DataFrame, dismissed: pd.Series) -> Estimate:
    """Labelled windows whose every case was dismissed, among those that have a case."""
    inside = is_true(rows["anomaly"]) & rows["incident"].notna()
    cases = rows.loc[inside, ["incident", "trial", "cluster"]].assign(missed=dismissed[inside])
    windows = cases.groupby(["incident", "trial"], as_index=False).agg({"missed": "all", "cluster": "first"})
    return rate(windows["missed"], windows["incident"], windows["cluster"])


def failed_a_check(rows: pd.DataFrame) -> pd.Series:
    return rows["failed_checks"].astype(object).map(len, na_action="ignore").gt(0)


def is_useful(rows: pd.DataFrame) -> pd.Series:
    """Right with every check passed, or handed to a person whom the case needs."""
    # A missing result counts as escalated elsewhere, but it hands nothing to anyone.
    handed_over = rows["disposition"].isin(["escalated"]) & is_true(rows["needs_person"])
    return (rows["right"] & ~failed_a_check(rows)) | handed_over


def is_true(values: pd.Series) -> pd.Series:
    """A null is not true."""
    return values.astype("boolean").fillna(False).astype(bool)


def _detection(rows: pd.DataFrame, verdict: pd.Series, dismissed: pd.Series) -> DetectionScores:
    decidable, real, flagged = rows["decidable"], is_true(rows["anomaly"]), is_true(verdict)
    # F1 is no share of cases, but it rises with this one, and so takes its interval from it.
    overlap = rate_among(rows, real & flagged, decidable & (real | flagged))
    value, low, high = (None if x is None else 2 * x / (1 + x) for x in (overlap.value, overlap.low, overlap.high))
    return DetectionScores(
        accuracy=rate_among(rows, is_true(verdict == rows["anomaly"]), decidable),
        precision=rate_among(rows, real, decidable & flagged),
        recall=rate_among(rows, flagged, real),
        f1=Estimate(value, low, high, overlap.n),
        false_positive_rate=rate_among(rows, flagged, decidable & ~real),
        silent_miss=closed_unseen(rows, dismissed, real),
        silent_incident_miss=silent_incident_miss(rows, dismissed),
    )


def _spread(rows: pd.DataFrame, values: pd.Series) -> Spread:
    cases, clusters = rows["case_id"], rows["cluster"]
    n = int(cases.nunique())
    if values.empty or values.hasnans:
        return Spread(*[Estimate(None, None, None, n)] * 4)
    median, p95 = (quantile(values, level, cases, clusters) for level in (0.5, 0.95))
    total, maximum = (Estimate(float(value), None, None, n) for value in (values.sum(), values.max()))
    return Spread(total, median, p95, maximum)
