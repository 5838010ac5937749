"""A comparison in words, the same in a terminal and on a page."""

from pathlib import PurePath

from casebench.core.evaluation.comparison import setting_words
from casebench.core.scoring.figures import LOCATION, Report, estimate, number, p_value, points
from casebench.data.wording import counted, shortened

SHARED_POLICY = (
    "Both runs use the offline analyst and share one decision policy. The result is about how evidence reaches it, "
    "and about any simulated faults, not about the quality of a model."
)
TESTS = {"mcnemar": "exact McNemar test", "cluster_permutation": "cluster permutation test"}
HISTORY_HEADER = ("Run", "Dataset", "Accuracy", "Against the run before", "Verdict", "What changed")
USAGE_HEADER = ("Per finding", "Run", "Median", "95th percentile", "Maximum", "Total")
_DEPTHS = {"deep": ", whose cause has to be searched for", "ordinary": ""}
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


def depth_lines(report: Report) -> list[str]:
    """The result on deep cases and on ordinary ones, where there are both."""
    first, second = report["first"]["run"], report["second"]["run"]
    return [
        f'On {counted(group["difference"]["n"], group["name"] + " case")}{_DEPTHS[group["name"]]}, "{second}" is right '
        f'in {group["second"]:.0%} and "{first}" in {group["first"]:.0%}: {group["wins"]:,} won, '
        f"{group['losses']:,} lost ({group['verdict']})."
        for group in report["by_depth"]
    ]


def outcome_rows(report: Report) -> list[list[str]]:
    """Figure, first run, second run, difference, cases."""
    figures = (("Accuracy", "accuracy", "difference"), ("Sent to a person", "escalation_rate", "escalation_difference"))
    first, second = report["first"], report["second"]
    rows = [
        [label, estimate(first[key]), estimate(second[key]), points(report[gap]), f"{report[gap]['n']:,}"]
        for label, key, gap in figures
    ]
    if located := report["location"]:
        rows[1:1] = [
            [label, *(estimate(side[key]) for side in located.values()), "–", f"{located['first'][key]['n']:,}"]
            for key, (label, *_) in LOCATION.items()
            if key != "f1"
        ]
    return rows


def usage_rows(report: Report) -> list[list[str]]:
    rows = []
    for key, label, style in _USAGE:
        if key in ("cost", "latency") and report["first"][key]["total"] is report["second"][key]["total"] is None:
            continue
        for side in (report["first"], report["second"]):
            mark = " (estimated)" if side["estimated"] and key in ("tokens", "cost") else ""
            figures = [side[key][part] for part in ("median", "p95", "max", "total")]
            missing = "not measured" if key == "latency" else "not known"
            cells = [missing if value is None else format(value, style).removesuffix(".0") for value in figures]
            rows.append([label + mark, side["run"], *cells])
    return rows


def standings_answer(report: Report) -> str:
    runs = [run for run in report["runs"] if run["accuracy"]["n"]]
    if not runs:
        return "Without labelled results, the runs cannot be ranked by accuracy."
    best, dataset = runs[0], report["dataset"]
    accuracy = f"{best['accuracy']['value']:.0%}"
    if len(runs) == 1:
        return f'"{best["run"]}" is the only scored run on "{dataset}", and is {accuracy} accurate.'
    tied = sum(run["accuracy"]["value"] == best["accuracy"]["value"] for run in runs)
    if tied > 1:
        return (
            f'{tied} runs on "{dataset}" tie at {accuracy} accurate; of those, "{best["run"]}" takes the fewest tokens.'
        )
    return f'Of {len(runs)} runs on "{dataset}", "{best["run"]}" scores highest: {accuracy} accurate.'


def setup_words(run: Report) -> list[str]:
    """The model, prompt and tools of a row of the standings, briefly."""
    who = ["offline analyst"] if run["offline"] else [shortened(run["model"], 32), f"{_prompt_words(run)} prompt"]
    return [*who, _tools_words(run).lower(), *["simulated faults"] * bool(run["faults"])]


def standings_table(report: Report) -> tuple[list[str], list[list[str]]]:
    """A header and rows. A column that no run has a figure for is left out."""
    runs = report["runs"]
    columns = {
        "Run": [run["run"] for run in runs],
        "Architecture": [run["architecture"].capitalize() for run in runs],
        "Findings by": [run["producer"] for run in runs],
        "Prompt": ["" if run["offline"] else _prompt_words(run) for run in runs],
        "Tools": list(map(_tools_words, runs)),
        "Accuracy (95% interval)": [estimate(run["accuracy"]) if run["accuracy"]["n"] else "" for run in runs],
        "Location right": [number(run["location"]["exact"]["value"]) if run["location"] else "" for run in runs],
        "Tokens per case": [_used(run, "tokens", ",.0f") for run in runs],
        "US dollars per case": [_used(run, "cost", ",.4f") if any(r["cost"] for r in runs) else "" for run in runs],
    }
    kept = {name: column for name, column in columns.items() if any(column)}
    return list(kept), [[cell or "–" for cell in row] for row in zip(*kept.values(), strict=True)]


def _used(run: Report, key: str, style: str) -> str:
    return (
        "not known"
        if run[key] is None
        else format(run[key], style) + " (estimated)" * bool(run[key] and run["estimated"])
    )


def _prompt_words(run: Report) -> str:
    return PurePath(run["prompt"]).stem.replace("_", " ")


def _tools_words(run: Report) -> str:
    if run["architecture"] == "single-shot":
        return "Digest, no tools" if run["drills"] else "No tools"
    return "Drill-down tools" if run["drills"] else "Fixed tools"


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
