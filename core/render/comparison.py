"""A comparison in words, the same in a terminal and on a page."""

from casebench.core.evaluation.comparison import setting_words
from casebench.core.scoring.figures import Report, estimate, p_value, points

SHARED_POLICY = (
    "Both runs use the offline analyst and share one decision policy. The result is about how evidence reaches it, "
    "and about any simulated faults, not about the quality of a model."
)
TESTS = {"mcnemar": "exact McNemar test", "cluster_permutation": "cluster permutation test"}
HISTORY_HEADER = ("Run", "Dataset", "Accuracy", "Against the run before", "Verdict", "What changed")
USAGE_HEADER = ("Per finding", "Run", "Median", "95th percentile", "Maximum", "Total")
_USAGE = (
    ("tool_calls", "Tool calls", ",.1f"),
    ("turns", "Turns", ",.1f"),
    ("tokens", "Tokens", ",.0f"),
    ("cost", "Cost, US dollars", ",.4f"),
    ("latency", "Latency, seconds", ",.3f"),
)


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


def outcome_rows(report: Report) -> list[list[str]]:
    """Figure, first run, second run, difference, cases."""
    figures = (("Accuracy", "accuracy", "difference"), ("Sent to a person", "escalation_rate", "escalation_difference"))
    first, second = report["first"], report["second"]
    return [
        [label, estimate(first[key]), estimate(second[key]), points(report[gap]), f"{report[gap]['n']:,}"]
        for label, key, gap in figures
    ]


def usage_rows(report: Report) -> list[list[str]]:
    rows = []
    for key, label, style in _USAGE:
        for side in (report["first"], report["second"]):
            mark = " (estimated)" if side["estimated"] and key in ("tokens", "cost") else ""
            figures = [side[key][part] for part in ("median", "p95", "max", "total")]
            cells = ["not known" if value is None else format(value, style).removesuffix(".0") for value in figures]
            rows.append([label + mark, side["run"], *cells])
    return rows


def change_rows(report: Report) -> list[list[str]]:
    return [[setting_words(each["what"]), _value(each["first"]), _value(each["second"])] for each in report["changes"]]


def history_rows(report: Report) -> list[list[str]]:
    return [
        [
            run["run"],
            run["dataset"],
            estimate(run["accuracy"]),
            points(run["difference"]) if run["against"] else "",
            "Regression" if run["regression"] else (run["verdict"] or "").capitalize(),
            ", ".join(map(setting_words, run["changed"])),
        ]
        for run in report["runs"]
    ]


def _value(value: object) -> str:
    if isinstance(value, list):
        return ", ".join(map(str, value)).replace("_", " ") or "none"
    if isinstance(value, float):
        return f"{value:g}"
    return "none" if value is None else str(value)
