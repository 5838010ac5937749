"""What the figures of a score are called and how they are written, the same in a terminal, a report and a page."""

from collections.abc import Mapping
from typing import Any, NamedTuple

Figure = Mapping[str, Any]
"""An estimate as plain data: `value`, `low`, `high` and `n`."""
SHARE, SCORE = "z.1%", "z.3f"
COLUMNS = ("Value", "95% interval", "Cases")
"""The header of `cells`."""
UNDEFINED = "not defined"
_SMALLEST_P = 0.001


class Named(NamedTuple):
    """`style` is a format specification."""

    label: str
    style: str = SHARE


DETECTION = {
    "accuracy": Named("Accuracy"),
    "precision": Named("Precision"),
    "recall": Named("Recall"),
    "f1": Named("F1"),
    "false_positive_rate": Named("False-positive rate"),
    "silent_miss": Named("Anomalies dismissed unseen"),
    "silent_incident_miss": Named("Incidents dismissed unseen (of incidents)"),
}
OUTCOME = {
    "selective_accuracy": Named("Accuracy when it answers"),
    "coverage": Named("Answered, of decidable cases"),
    "correct_abstention": Named("Abstained, of undecidable cases"),
    "needless_abstention": Named("Abstained, of decidable cases"),
    "wrong_findings_escalated": Named("Wrong findings sent to a person"),
    "useful_completion": Named("Useful completion"),
    "cost_per_useful_completion": Named("Cost per useful completion, without review time", ".4f"),
}
WORKLOAD = {
    "escalation_rate": Named("Sent to a person"),
    "dismissal_rate": Named("Auto-dismissed"),
    "abstention_rate": Named("Abstained"),
    "no_finding_rate": Named("No finding"),
    "failed_check_rate": Named("Failed a check"),
    "baseline_agreement": Named("Same verdict as the rule baseline"),
}
CALIBRATION = {
    "brier": Named("Brier score (lower is better)", SCORE),
    "reliability": Named("Reliability (lower is better)", SCORE),
    "resolution": Named("Resolution (higher is better)", SCORE),
    "uncertainty": Named("Uncertainty", SCORE),
    "skill": Named("Skill against the base rate", SCORE),
    "calibration_error": Named("Calibration error"),
}


def number(value: float | None, style: str = SHARE, missing: str = "–") -> str:
    return missing if value is None else format(value, style).replace("-", "−")


def interval(figure: Figure, style: str = SHARE) -> str:
    """Empty if there is none."""
    return "" if figure["low"] is None else f"{number(figure['low'], style)} to {number(figure['high'], style)}"


def cells(figure: Figure, style: str = SHARE) -> list[str]:
    return [number(figure["value"], style, UNDEFINED), interval(figure, style), f"{figure['n']:,}"]


def estimate(figure: Figure, style: str = SHARE) -> str:
    """Such as `82.0% (78.7% to 84.9%)`."""
    value, around, _ = cells(figure, style)
    return f"{value} ({around})" if around else value


def points(difference: Figure, unit: str = " points") -> str:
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
