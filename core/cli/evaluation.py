"""`score`."""

import json
from typing import Annotated, Any

from typer import Argument, Option

from casebench.core.cli.options import WorkspaceOption
from casebench.core.cli.terminal import say, say_table, tell

_FIGURES = (
    ("accuracy", "Accuracy", ".1%"),
    ("rule_baseline_accuracy", "Accuracy of the rule baseline", ".1%"),
    ("brier", "Brier score (lower is better)", ".3f"),
    ("escalation_rate", "Sent to a person", ".1%"),
)


def score_command(
    run: Annotated[str, Argument(metavar="RUN", help="The run to score.")],
    as_json: Annotated[bool, Option("--json", help="Print one JSON object.")] = False,
    workspace: WorkspaceOption = None,
) -> None:
    """Score a run against the truth, beside the rule baseline.

    An abstention or a failure counts as not right. The rule baseline calls a value an anomaly when it lies 3 or more
    standard deviations from the mean of all earlier ones.
    """
    from casebench.core.evaluation.reports import score_report
    from casebench.core.store.workspace import open_store

    report = score_report(open_store(workspace), run)
    for warning in report["warnings"]:
        tell(f"Warning: {warning}")
    if as_json:
        say(json.dumps(report))
        return
    say(f'The run "{report["run"]}" on the {report["source"]} dataset "{report["dataset"]}".')
    say(f"Findings are by {report['producer']}.")
    say()
    rows = [[label, *_cells(report[key], style)] for key, label, style in _FIGURES]
    say_table(["Figure", "Value", "95% interval", "Cases"], rows)


def _cells(estimate: dict[str, Any], style: str) -> list[str]:
    value = "not defined" if estimate["value"] is None else format(estimate["value"], style)
    interval = "" if estimate["low"] is None else f"{estimate['low']:{style}} to {estimate['high']:{style}}"
    return [value, interval, f"{estimate['n']:,}"]
