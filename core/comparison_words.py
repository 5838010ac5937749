"""A comparison in words, the same in a terminal and on a page."""

from collections.abc import Mapping
from typing import Any

from casebench.core.figures import estimate, p_value, points
from casebench.data.wording import plain

Report = Mapping[str, Any]
SHARED_POLICY = (
    "Both runs use the offline analyst and share one decision policy. The result is about how evidence reaches it, "
    "and about any simulated faults, not about the quality of a model."
)
TESTS = {"mcnemar": "exact McNemar test", "cluster_permutation": "cluster permutation test"}
HISTORY_HEADER = ("Run", "Dataset", "Accuracy", "Against the run before", "Verdict", "What changed")
_SETTINGS = {
    "review_agent": "Reviewer agent",
    "withheld": "Withheld evidence",
    "faults": "Simulated faults",
    "limit": "Case limit",
    "policy": "Checks and policy",
}
_USAGE = (
    ("tool_calls", "Tool calls", ",.1f"),
    ("turns", "Turns", ",.1f"),
    ("tokens", "Tokens", ",.0f"),
    ("cost", "Cost, US dollars", ",.4f"),
    ("latency", "Latency, seconds", ",.3f"),
)


def answer(report: Report) -> str:
    first, second = (f'"{report[side]["run"]}"' for side in ("first", "second"))
    outcome, difference = report["verdict"], report["difference"]
    if outcome is None:
        same = report["cases"] - report["flipped_cases"]
        return (
            f"Without labels, neither run can be called better: they agree on {same:,} of {report['cases']:,} verdicts."
        )
    margin = f"{report['margin'] * 100:g} point{'' if report['margin'] == 0.01 else 's'}"
    if outcome == "equivalent":
        return f"{second} is as accurate as {first}, to within {margin}."
    if outcome == "inconclusive":
        needed = report["cases_needed"]
        remedy = f"about {needed:,} labelled cases" if needed else "more independent cases"
        return f"Inconclusive: telling {second} from {first} would take {remedy}, and there are {difference['n']:,}."
    more = "more" if outcome == "better" else "less"
    return f"{second} is {outcome} than {first}: {abs(difference['value']) * 100:.1f} points {more} accurate."


def effort(report: Report) -> str:
    """Calls and tokens, which is where two offline runs differ most."""
    first, second = report["first"], report["second"]
    if None in (first["tokens"]["mean"], second["tokens"]["mean"]):
        return "Calls and tokens cannot be compared until both runs have results."
    tokens = "estimated tokens" if first["estimated"] or second["estimated"] else "tokens"
    return (
        f'Per finding, "{second["run"]}" takes {second["tool_calls"]["mean"]:.1f} tool calls and '
        f'{second["tokens"]["mean"]:,.0f} {tokens}; "{first["run"]}" takes {first["tool_calls"]["mean"]:.1f} and '
        f"{first['tokens']['mean']:,.0f}."
    )


def evidence(report: Report) -> str:
    """The figures behind a verdict."""
    return (
        f"Accuracy differs by {points(report['difference'])} on {report['difference']['n']:,} decidable cases: "
        f"{report['wins']:,} won, {report['losses']:,} lost; {p_value(report['p_value'])}, {TESTS[report['test']]}."
    )


def setting(name: str) -> str:
    return _SETTINGS.get(name) or plain(name)


def outcome_rows(report: Report) -> list[list[str]]:
    """Figure, first run, second run, difference, cases."""
    figures = (("Accuracy", "accuracy", "difference"), ("Sent to a person", "escalation_rate", "escalation_difference"))
    return [
        [
            label,
            estimate(report["first"][key]),
            estimate(report["second"][key]),
            points(report[gap]),
            f"{report[gap]['n']:,}",
        ]
        for label, key, gap in figures
    ]


def usage_rows(report: Report) -> list[list[str]]:
    """Figure, run, median, 95th percentile, maximum, total."""
    rows = []
    for key, label, style in _USAGE:
        for side in (report["first"], report["second"]):
            mark = " (estimated)" if side["estimated"] and key in ("tokens", "cost") else ""
            figures = [side[key][part] for part in ("median", "p95", "max", "total")]
            cells = ["not known" if value is None else format(value, style).removesuffix(".0") for value in figures]
            rows.append([label + mark, side["run"], *cells])
    return rows


def change_rows(report: Report) -> list[list[str]]:
    return [[setting(each["what"]), _value(each["first"]), _value(each["second"])] for each in report["changes"]]


def history_rows(report: Report) -> list[list[str]]:
    return [
        [
            run["run"],
            run["dataset"],
            estimate(run["accuracy"]),
            points(run["difference"]) if run["against"] else "",
            "Regression" if run["regression"] else (run["verdict"] or "").capitalize(),
            ", ".join(map(setting, run["changed"])),
        ]
        for run in report["runs"]
    ]


def history_answer(report: Report) -> str:
    runs = report["runs"]
    others = [run["run"] for run in runs if run["run"] != report["run"]]
    if not others:
        return f'No other finished run has the settings of "{report["run"]}". Run them again to start a history.'
    if len(runs) == 1:
        return f'"{report["run"]}" is not finished, so it cannot be held against "{others[0]}". Use --resume.'
    tested = sum(run["verdict"] is not None for run in runs)
    if not tested:
        return f"{len(runs)} runs have these settings, but no two share a labelled case, so none can be tested."
    regressed = ", ".join(f'"{run["run"]}"' for run in runs if run["regression"])
    found = f"Accuracy regressed in {regressed}" if regressed else "None shows a regression"
    return f"{len(runs)} runs have these settings. {found}."


def _value(value: object) -> str:
    if isinstance(value, list):
        return ", ".join(map(str, value)).replace("_", " ") or "none"
    if isinstance(value, float):
        return f"{value:g}"
    return "none" if value is None else str(value)
