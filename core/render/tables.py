"""The lab's results as tables of text, for the terminal and the report alike."""

from casebench.core.lab.counterfactuals import ARMS
from casebench.core.scoring.figures import Report, estimate, number, p_value, points

HeaderAndRows = tuple[list[str], list[list[str]]]
"""A header and rows."""


def conditions(contrast: Report) -> HeaderAndRows:
    header = ["Condition", "Accuracy", "Points (95%)", "Holm p", "Verdict", "Changed", "Escalated", "Calls", "Tokens"]
    return header, [
        [
            row["name"],
            number(row["accuracy"]["value"]),
            points(row["difference"], "") if row["difference"] else "–",
            "–" if row["holm_p"] is None else p_value(row["holm_p"]),
            row["verdict"] or "–",
            number(row["verdicts_changed"], ","),
            number(row["escalation_rate"]["value"]),
            number(row["calls"], ".1f"),
            "about " * row["tokens_estimated"] + number(row["tokens"], ",.0f"),
        ]
        for row in contrast["conditions"]
    ]


def counterfactuals(report: Report) -> HeaderAndRows:
    return ["Removed", "Verdict changed (95%)", "Flipped (95%)", "Abstained (95%)", "No finding"], [
        [
            ARMS[arm],
            *(estimate(rates[kind]) for kind in ("changed", "flipped", "abstained")),
            number(rates["failed"]["value"]),
        ]
        for arm, rates in report["arms"].items()
    ]


def counterfactual_notes(report: Report) -> list[str]:
    notes = [f"{report['probed']:,} of {report['cases']:,} cases have a verdict and a citation, and were run again."]
    if report["fewer_uncited"]:
        notes.append(
            f"{report['fewer_uncited']:,} cite more items than they leave out, and lost every uncited one. "
            "The matched row removes just as many cited items."
        )
    if (twins := report["both_twins_right"])["n"]:
        notes.append(f"Both twins are right in {estimate(twins)} of {twins['n']:,} pairs that differ in one fact.")
    return notes


def tasks(part: Report) -> HeaderAndRows:
    rows, last = [], None
    for task in part["tasks"]:
        rows.append(["" if task["task"] == last else task["task"], task["tool"], task["verified"]])
        last = task["task"]
    known, labels = part["runs"][0]["score"]["accuracy"]["n"], part["comparison"]["labels"]
    scored = f"Verdicts on {known:,} cases were held against {labels}" if known else "Nothing: there are no labels"
    return ["Task", "Done by", "Verified"], [*rows, ["Score verdicts", "The scorer, with no model", scored]]


def manifests(part: Report) -> HeaderAndRows:
    first = part["runs"][0]
    pins = {"data": first["manifest"]["data"], **first["manifest"]["pins"]}
    rows = [[first["name"], _listed(first["spec"])], ["", _listed(pins)]]
    rows += [["", f"Later cases: {_listed(later)}"] for later in first["manifest"]["later_pins"]]
    for row in part["comparison"]["conditions"][1:]:
        rows.append(
            [row["name"], _listed({each["what"]: each["second"] for each in row["changes"]}) or "No difference"]
        )
    return ["Run", "Manifest"], rows


def _listed(settings: Report) -> str:
    def spelled(value: object) -> str:
        text = ", ".join(map(str, value)) if isinstance(value, list) else "" if value is None else str(value)
        return text or "none"

    return " · ".join(f"{name.replace('_', ' ')}: {spelled(value)}" for name, value in settings.items())
