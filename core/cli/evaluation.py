"""`score`."""

import json
from typing import Annotated, Any

from typer import Argument

from casebench.core.cli.options import JsonOption, LabelsOption, WorkspaceOption
from casebench.core.cli.terminal import say, say_table, warn
from casebench.core.scoring.figures import (
    CALIBRATION,
    COLUMNS,
    DETECTION,
    INVESTIGATION,
    OUTCOME,
    WORKLOAD,
    Figure,
    cells,
)
from casebench.data.wording import plain

_Data = dict[str, Any]


def score_command(
    run: Annotated[str, Argument(metavar="RUN", help="The run to score.")],
    labels: LabelsOption = "auto",
    as_json: JsonOption = False,
    workspace: WorkspaceOption = None,
) -> None:
    """Score a run against the truth or people's decisions, beside the rule baseline.

    An abstention or a failure counts as not right. The rule baseline calls a value an anomaly when it lies 3 or more
    standard deviations from the mean of all earlier ones.
    """
    from casebench.core.evaluation.reports import score_report
    from casebench.core.workflows.workspace import open_store

    report = score_report(open_store(workspace), run, labels)
    warn(report["warnings"])
    if as_json:
        say(json.dumps(report))
        return
    say(f'The run "{report["run"]}" on the {report["source"]} dataset "{report["dataset"]}".')
    say(f"Findings are by {report['producer']}.")
    if report["accuracy"]["n"]:
        say(f"Scored against {report['labels']}, on {report['labelled_cases']:,} of {report['cases']:,} cases.")
        _say_detection(report)
        _table(["Outcome", *COLUMNS], _rows(report, OUTCOME))
        _table(["Calibration", *COLUMNS], _rows(report["calibration"], CALIBRATION))
        _say_groups("Difficulty", report["by_difficulty"])
        _say_groups("Scenario", report["by_scenario"])
    else:
        say("Accuracy is not defined without labels. These figures need none.")
    _table(["Workload", *COLUMNS], _rows(report, WORKLOAD))
    say_investigation(report["investigation"])
    if report["trials"] > 1:
        _say_trials(report["repeated_trials"])
    _say_usage(report["usage"])


def say_investigation(figures: _Data) -> None:
    _table(["Investigation", *COLUMNS], _rows(figures, INVESTIGATION))


def _say_detection(report: _Data) -> None:
    rows = [
        [label, *cells(report[key]), *cells(report["rule_baseline"][key])]
        for key, (label, *_) in DETECTION.items()
        if key != "silent_incident_miss" or report[key]["n"]
    ]
    _table(["Detection", *COLUMNS, "Rule baseline", *COLUMNS[1:]], rows)


def _say_groups(title: str, groups: list[_Data]) -> None:
    rows = [
        [plain(group["name"]), *cells(group["accuracy"]), *cells(group["rule_baseline"]["accuracy"])[:2]]
        for group in groups
        if group["accuracy"]["n"]
    ]
    if rows:
        _table([title, "Accuracy", *COLUMNS[1:], "Rule baseline", COLUMNS[1]], rows)


def _say_trials(trials: _Data) -> None:
    rows = [["Same verdict in every trial", *cells(trials["same_verdict"])]]
    passed = trials["pass_rate"]
    if passed["trials"]:
        rows.append([f"Pass rate (standard error {passed['standard_error']:.1%})", *cells(passed["rate"])])
        rows += [[f"All {each['k']} trials pass", *cells(each["rate"])] for each in trials["all_pass"][1:]]
        rows.append(["Failed in any trial (one-sided bound)", *cells(trials["failure_bound"])])
    _table(["Trials", *COLUMNS], rows)


def _say_usage(usage: _Data) -> None:
    tokens = "Tokens (estimated)" if usage["tokens_estimated"] else "Tokens"
    kinds = (("cost", "Cost", ",.4f"), ("tokens", tokens, ",.0f"), ("latency", "Seconds", ",.3f"))
    rows = [[name, *(cells(each, style)[0] for each in usage[key].values())] for key, name, style in kinds]
    _table(["Use", "Total", "Median", "95th percentile", "Maximum"], rows)


def _table(header: list[str], rows: list[list[str]]) -> None:
    say()
    say_table(header, rows)


def _rows(figures: _Data, names: dict[str, Figure]) -> list[list[str]]:
    return [[label, *cells(figures[key], style)] for key, (label, style, _) in names.items()]
