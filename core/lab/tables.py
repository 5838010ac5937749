"""The lab's results as tables of text, for the terminal and the report alike."""

from typing import Any

from casebench.core.lab.counterfactuals import ARMS

Table = tuple[list[str], list[list[str]]]
"""A header and rows."""
_Data = dict[str, Any]
_SMALLEST_P = 0.001
OUTCOME = {
    "accuracy": ("Accuracy", ".1%"),
    "rule_baseline_accuracy": ("Accuracy of the rule baseline", ".1%"),
    "selective_accuracy": ("Accuracy when it answers", ".1%"),
    "precision": ("Precision", ".1%"),
    "recall": ("Recall", ".1%"),
    "f1": ("F1", ".1%"),
    "false_positive_rate": ("False-positive rate", ".1%"),
    "silent_miss": ("Anomalies dismissed unseen", ".1%"),
    "silent_incident_miss": ("Incidents dismissed unseen", ".1%"),
    "correct_abstention": ("Correct abstention", ".1%"),
    "needless_abstention": ("Needless abstention", ".1%"),
    "escalation_rate": ("Sent to a person", ".1%"),
    "wrong_findings_escalated": ("Wrong findings sent to a person", ".1%"),
    "failed_check_rate": ("Failed a check", ".1%"),
    "useful_completion": ("Useful completion", ".1%"),
}
CALIBRATION = {
    "brier": ("Brier score (lower is better)", ".3f"),
    "reliability": ("Reliability (lower is better)", ".3f"),
    "resolution": ("Resolution (higher is better)", ".3f"),
    "uncertainty": ("Uncertainty", ".3f"),
    "skill": ("Skill against the base rate", "z.2f"),
    "calibration_error": ("Calibration error", ".1%"),
}


def number(value: float | None, style: str = ".1%") -> str:
    return "–" if value is None else format(value, style)


def estimate(figure: _Data, style: str = ".1%") -> str:
    if figure["value"] is None:
        return "not defined"
    interval = "" if figure["low"] is None else f" ({figure['low']:{style}} to {figure['high']:{style}})"
    return f"{figure['value']:{style}}{interval}".replace("-", "−")


def points(difference: _Data | None) -> str:
    if difference is None:
        return "–"
    scaled = {key: None if value is None else value * 100 for key, value in difference.items()}
    return estimate(scaled, "+z.1f")


def p_value(p: float | None) -> str:
    return f"<{_SMALLEST_P}" if p is not None and p < _SMALLEST_P else number(p, ".3f")


def conditions(contrast: _Data) -> Table:
    header = ["Condition", "Accuracy", "Points (95%)", "Holm p", "Verdict", "Changed", "Escalated", "Calls", "Tokens"]
    return header, [
        [
            row["name"],
            number(row["accuracy"]["value"]),
            points(row["difference"]),
            p_value(row["p_holm"]),
            row["verdict"] or "–",
            number(row["verdicts_changed"], ","),
            number(row["escalation_rate"]["value"]),
            number(row["calls"], ".1f"),
            number(row["tokens"], ",.0f"),
        ]
        for row in contrast["conditions"]
    ]


def counterfactuals(report: _Data) -> Table:
    return ["Removed", "Verdict changed (95%)", "Flipped (95%)", "Abstained (95%)", "No finding"], [
        [
            ARMS[arm],
            *(estimate(rates[kind]) for kind in ("changed", "flipped", "abstained")),
            number(rates["failed"]["value"]),
        ]
        for arm, rates in report["arms"].items()
    ]


def counterfactual_notes(report: _Data) -> list[str]:
    notes = [f"{report['probed']:,} of {report['cases']:,} cases have a verdict and a citation, and were run again."]
    if report["fewer_uncited"]:
        notes.append(
            f"{report['fewer_uncited']:,} cite more items than they leave out, and lost every uncited one. "
            "The matched row removes just as many cited items."
        )
    if (twins := report["both_twins_right"])["n"]:
        notes.append(f"Both twins are right in {estimate(twins)} of {twins['n']:,} pairs that differ in one fact.")
    return notes


def tasks(part: _Data) -> Table:
    rows, last = [], None
    for task in part["tasks"]:
        rows.append(["" if task["task"] == last else task["task"], task["tool"], task["verified"]])
        last = task["task"]
    known, labels = part["runs"][0]["score"]["accuracy"]["n"], part["comparison"]["labels"]
    scored = f"Verdicts on {known:,} cases were held against {labels}" if known else "Nothing: there are no labels"
    return ["Task", "Done by", "Verified"], [*rows, ["Score verdicts", "The scorer, with no model", scored]]


def manifests(part: _Data) -> Table:
    first = part["runs"][0]
    pins = {"data": first["manifest"]["data"], **first["manifest"]["pins"]}
    rows = [[first["name"], _listed(first["spec"])], ["", _listed(pins)]]
    rows += [["", f"Later cases: {_listed(later)}"] for later in first["manifest"]["later_pins"]]
    for row in part["comparison"]["conditions"][1:]:
        rows.append(
            [row["name"], _listed({each["what"]: each["second"] for each in row["changes"]}) or "No difference"]
        )
    return ["Run", "Manifest"], rows


def _listed(settings: _Data) -> str:
    def spelled(value: object) -> str:
        text = ", ".join(map(str, value)) if isinstance(value, list) else "" if value is None else str(value)
        return text or "none"

    return " · ".join(f"{name}: {spelled(value)}".replace("_", " ") for name, value in settings.items())
