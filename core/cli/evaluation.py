"""`score`."""

import json
from typing import Annotated, Any, Literal

from typer import Argument, Option

from casebench.core.cli.failures import say_investigation
from casebench.core.cli.options import WorkspaceOption
from casebench.core.cli.terminal import say, say_table, tell
from casebench.data.wording import plain

_Data = dict[str, Any]
_SHARE, _SCORE = ".1%", "z.3f"
_HEADER = ["Value", "95% interval", "Cases"]
_DETECTION = {
    "accuracy": "Accuracy",
    "precision": "Precision",
    "recall": "Recall",
    "f1": "F1",
    "false_positive_rate": "False-positive rate",
    "silent_miss": "Anomalies dismissed unseen",
}
_OUTCOME = {
    "selective_accuracy": "Accuracy when it answers",
    "coverage": "Answered, of decidable cases",
    "correct_abstention": "Abstained, of undecidable cases",
    "needless_abstention": "Abstained, of decidable cases",
    "wrong_findings_escalated": "Wrong findings sent to a person",
    "useful_completion": "Useful completion",
}
_WORKLOAD = {
    "escalation_rate": "Sent to a person",
    "dismissal_rate": "Auto-dismissed",
    "abstention_rate": "Abstained",
    "no_finding_rate": "No finding",
    "failed_check_rate": "Failed a check",
    "baseline_agreement": "Same verdict as the rule baseline",
}
_CALIBRATION = {
    "brier": "Brier score (lower is better)",
    "reliability": "Reliability (lower is better)",
    "resolution": "Resolution (higher is better)",
    "uncertainty": "Uncertainty",
    "skill": "Skill against the base rate",
    "calibration_error": "Calibration error",
}


def score_command(
    run: Annotated[str, Argument(metavar="RUN", help="The run to score.")],
    labels: Annotated[
        Literal["auto", "truth", "decisions"],
        Option(help="truth: the dataset's labels. decisions: people's. auto: the first of these that exists."),
    ] = "auto",
    as_json: Annotated[bool, Option("--json", help="Print one JSON object, with every figure.")] = False,
    workspace: WorkspaceOption = None,
) -> None:
    """Score a run against the truth or people's decisions, beside the rule baseline.

    An abstention or a failure counts as not right. The rule baseline calls a value an anomaly when it lies 3 or more
    standard deviations from the mean of all earlier ones.
    """
    from casebench.core.evaluation.reports import score_report
    from casebench.core.store.workspace import open_store

    report = score_report(open_store(workspace), run, labels)
    for warning in report["warnings"]:
        tell(f"Warning: {warning}")
    if as_json:
        say(json.dumps(report))
        return
    say(f'The run "{report["run"]}" on the {report["source"]} dataset "{report["dataset"]}".')
    say(f"Findings are by {report['producer']}.")
    if report["accuracy"]["n"]:
        say(f"Scored against {report['labels']}, on {report['labelled_cases']:,} of {report['cases']:,} cases.")
        _say_detection(report)
        cost = ["Cost per useful completion, without review time", *_cells(report["cost_per_useful_completion"], ".4f")]
        _table(["Outcome", *_HEADER], [*_rows(report, _OUTCOME), cost])
        _table(["Calibration", *_HEADER], _rows(report["calibration"], _CALIBRATION, _SCORE))
        _say_groups("Difficulty", report["by_difficulty"])
        _say_groups("Scenario", report["by_scenario"])
    else:
        say("Accuracy is not defined without labels. These figures need none.")
    _table(["Workload", *_HEADER], _rows(report, _WORKLOAD))
    say_investigation(report["investigation"])
    if report["trials"] > 1:
        _say_trials(report["repeated_trials"])
    _say_usage(report["usage"])


def _say_detection(report: _Data) -> None:
    names = _DETECTION
    if report["silent_incident_miss"]["n"]:
        names = {"silent_incident_miss": "Incidents dismissed unseen (of incidents)", **names}
    rows = [[name, *_cells(report[key]), *_cells(report["rule_baseline"][key])] for key, name in names.items()]
    _table(["Detection", *_HEADER, "Rule baseline", *_HEADER[1:]], rows)


def _say_groups(title: str, groups: _Data) -> None:
    rows = [
        [plain(name), *_cells(group["accuracy"]), *_cells(group["rule_baseline_accuracy"])[:2]]
        for name, group in groups.items()
        if group["accuracy"]["n"]
    ]
    if rows:
        _table([title, "Accuracy", *_HEADER[1:], "Rule baseline", _HEADER[1]], rows)


def _say_trials(trials: _Data) -> None:
    rows = [["Same verdict in every trial", *_cells(trials["same_verdict"])]]
    passed = trials["pass_rate"]
    if passed["trials"]:
        rows.append([f"Pass rate (standard error {passed['standard_error']:.1%})", *_cells(passed["rate"])])
        rows += [[f"All {each['k']} trials pass", *_cells(each["rate"])] for each in trials["all_pass"][1:]]
        rows.append(["Failed in any trial (one-sided bound)", *_cells(trials["failure_bound"])])
    _table(["Trials", *_HEADER], rows)


def _say_usage(usage: _Data) -> None:
    tokens = "Tokens (estimated)" if usage["tokens_estimated"] else "Tokens"
    kinds = (("cost", "Cost", ",.4f"), ("tokens", tokens, ",.0f"), ("latency", "Seconds", ",.3f"))
    rows = [[name, *(_cells(each, style)[0] for each in usage[key].values())] for key, name, style in kinds]
    _table(["Use", "Total", "Median", "95th percentile", "Maximum"], rows)


def _table(header: list[str], rows: list[list[str]]) -> None:
    say()
    say_table(header, rows)


def _rows(figures: _Data, names: dict[str, str], style: str = _SHARE) -> list[list[str]]:
    return [[name, *_cells(figures[key], style)] for key, name in names.items()]


def _cells(estimate: _Data, style: str = _SHARE) -> list[str]:
    value = "not defined" if estimate["value"] is None else format(estimate["value"], style)
    interval = "" if estimate["low"] is None else f"{estimate['low']:{style}} to {estimate['high']:{style}}"
    return [value, interval, f"{estimate['n']:,}"]
