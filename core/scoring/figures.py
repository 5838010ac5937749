"""What the figures of a score are called and how they are written, the same in a terminal, a report and a page."""

from collections.abc import Mapping
from typing import Any, NamedTuple

Report = dict[str, Any]
"""What a command prints as JSON."""
EstimateData = Mapping[str, Any]
"""An estimate as plain data: `value`, `low`, `high` and `n`."""
SHARE, SCORE = "z.1%", "z.3f"
COLUMNS = ("Value", "95% interval", "Cases")
"""The header of `cells`."""
UNDEFINED = "not defined"
_SMALLEST_P = 0.001


class Figure(NamedTuple):
    """`style` is a format specification."""

    label: str
    style: str = SHARE
    meaning: str = ""


DETECTION = {
    "accuracy": Figure("Accuracy"),
    "precision": Figure("Precision"),
    "recall": Figure("Recall"),
    "f1": Figure("F1"),
    "false_positive_rate": Figure("False-positive rate"),
    "silent_miss": Figure("Anomalies dismissed unseen"),
    "silent_incident_miss": Figure("Incidents dismissed unseen (of incidents)"),
}
OUTCOME = {
    "selective_accuracy": Figure("Accuracy when it answers"),
    "coverage": Figure("Answered, of decidable cases"),
    "correct_abstention": Figure("Abstained, of undecidable cases"),
    "needless_abstention": Figure("Abstained, of decidable cases"),
    "wrong_findings_escalated": Figure("Wrong findings sent to a person"),
    "useful_completion": Figure("Useful completion"),
    "cost_per_useful_completion": Figure("Cost per useful completion, without review time", ".4f"),
}
LOCATION = {
    "exact": Figure("Location exactly right"),
    "f1": Figure("F1 over slices"),
    "right_and_located": Figure("Verdict and location both right"),
}
WORKLOAD = {
    "escalation_rate": Figure("Sent to a person"),
    "dismissal_rate": Figure("Auto-dismissed"),
    "abstention_rate": Figure("Abstained"),
    "no_finding_rate": Figure("No finding"),
    "failed_check_rate": Figure("Failed a check"),
    "baseline_agreement": Figure("Same verdict as the rule baseline"),
}
CALIBRATION = {
    "brier": Figure("Brier score (lower is better)", SCORE),
    "reliability": Figure("Reliability (lower is better)", SCORE),
    "resolution": Figure("Resolution (higher is better)", SCORE),
    "uncertainty": Figure("Uncertainty", SCORE),
    "skill": Figure("Skill against the base rate", SCORE),
    "calibration_error": Figure("Calibration error"),
}

INVESTIGATION = {
    "root_cause_accuracy": Figure("Root-cause accuracy", ".1%", "It backed the true mechanisms, and no others"),
    "initial_hypothesis_recall": Figure("Initial hypothesis recall", ".1%", "True mechanisms tested in the first turn"),
    "final_hypothesis_recall": Figure("Final hypothesis recall", ".1%", "True mechanisms named in the finding"),
    "true_mechanism_rank": Figure("Rank of the true mechanism", ".2f", "Its mean place when named; 1 is first"),
    "hypothesis_precision": Figure("Hypothesis precision", ".1%", "Supported or verified mechanisms that are true"),
    "false_elimination": Figure("False elimination", ".1%", "True mechanisms that it ruled out"),
    "false_verification": Figure("False verification", ".1%", "Verified mechanisms that are not true"),
    "false_closure": Figure("False closure", ".1%", "Undecidable cases closed without a person"),
    "provenance_coverage": Figure("Provenance coverage", ".1%", "Cited items that have a source and a time"),
    "source_diversity": Figure("Source diversity", ".2f", "Distinct sources cited per finding"),
    "novelty": Figure("Novelty", ".1%", "Anomalies found, of those that the rule baseline missed"),
    "tool_efficiency": Figure("Tool efficiency", ".1%", "Calls that were not repeats"),
    "calls_per_case": Figure("Calls per case", ".2f", "Tool calls, questions and refused ones included"),
    "turns_per_case": Figure("Turns per case", ".2f", "Replies of the analyst"),
    "usable_handoff": Figure("Usable handoff", ".1%", "Escalations with an account, evidence, owner and open points"),
}


def number(value: float | None, style: str = SHARE, missing: str = "–") -> str:
    return missing if value is None else format(value, style).replace("-", "−")


def interval(figure: EstimateData, style: str = SHARE) -> str:
    """Empty if there is none."""
    return "" if figure["low"] is None else f"{number(figure['low'], style)} to {number(figure['high'], style)}"


def cells(figure: EstimateData, style: str = SHARE) -> list[str]:
    return [number(figure["value"], style, UNDEFINED), interval(figure, style), f"{figure['n']:,}"]


def estimate(figure: EstimateData, style: str = SHARE) -> str:
    """Such as `82.0% (78.7% to 84.9%)`."""
    value, around, _ = cells(figure, style)
    return f"{value} ({around})" if around else value


def points(difference: EstimateData, unit: str = " points") -> str:
    """A difference of two shares, such as `+1.5 points (0.0 to +3.0)`."""
    if difference["value"] is None:
        return UNDEFINED
    value, low, high = (
        "" if difference[part] is None else number(difference[part] * 100, "+z.1f").replace("+0.0", "0.0")
        for part in ("value", "low", "high")
    )
    return f"{value}{unit} ({low} to {high})" if low else value + unit


def p_value(p: float) -> str:
    return f"p < {_SMALLEST_P}" if p < _SMALLEST_P else f"p = {p:.3f}"
