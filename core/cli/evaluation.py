"""`score`."""

from typing import Annotated

from typer import Argument

from casebench.core.cli.options import JsonOption, LabelsOption, WorkspaceOption, open_workspace
from casebench.core.cli.terminal import add_table, said_as_json, say
from casebench.core.render.scores import figure_rows, trial_rows
from casebench.core.scoring import figures
from casebench.core.scoring.figures import COLUMNS, Report, cells
from casebench.data.wording import plain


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

    report = score_report(open_workspace(workspace), run, labels)
    if said_as_json(report, as_json):
        return
    say(f'The run "{report["run"]}" on the {report["source"]} dataset "{report["dataset"]}".')
    say(f"Findings are by {report['producer']}.")
    if report["accuracy"]["n"]:
        say(f"Scored against {report['labels']}, on {report['labelled_cases']:,} of {report['cases']:,} cases.")
        _say_detection(report)
        add_table(["Outcome", *COLUMNS], figure_rows(report, figures.OUTCOME))
        if report["location"]:
            add_table(["Location", *COLUMNS], figure_rows(report["location"], figures.LOCATION))
        add_table(["Calibration", *COLUMNS], figure_rows(report["calibration"], figures.CALIBRATION))
        _say_groups("Difficulty", report["by_difficulty"])
        _say_groups("Scenario", report["by_scenario"])
    else:
        say("Accuracy is not defined without labels. These figures need none.")
    add_table(["Workload", *COLUMNS], figure_rows(report, figures.WORKLOAD))
    add_table(["Investigation", *COLUMNS], figure_rows(report["investigation"], figures.INVESTIGATION))
    if report["trials"] > 1:
        add_table(["Trials", *COLUMNS], trial_rows(report["repeated_trials"]))
    _say_usage(report["usage"])


def _say_detection(report: Report) -> None:
    rows = [
        [label, *cells(report[key]), *cells(report["rule_baseline"][key])]
        for key, (label, *_) in figures.DETECTION.items()
        if key != "silent_incident_miss" or report[key]["n"]
    ]
    add_table(["Detection", *COLUMNS, "Rule baseline", *COLUMNS[1:]], rows)


def _say_groups(title: str, groups: list[Report]) -> None:
    rows = [
        [plain(group["name"]), *cells(group["accuracy"]), *cells(group["rule_baseline"]["accuracy"])[:2]]
        for group in groups
        if group["accuracy"]["n"]
    ]
    add_table([title, "Accuracy", *COLUMNS[1:], "Rule baseline", COLUMNS[1]], rows)


def _say_usage(usage: Report) -> None:
    tokens = "Tokens (estimated)" if usage["tokens_estimated"] else "Tokens"
    cost = "Cost (estimated)" if usage["tokens_estimated"] and usage["cost"]["total"]["value"] else "Cost"
    kinds = (("cost", cost, ",.4f"), ("tokens", tokens, ",.0f"), ("latency", "Seconds", ",.3f"))
    rows = [[name, *(cells(each, style)[0] for each in usage[key].values())] for key, name, style in kinds]
    if usage["latency"]["total"]["value"] is None:
        rows.pop()
    add_table(["Use", "Total", "Median", "95th percentile", "Maximum"], rows)
