"""`compare` and `history`."""

import json
from typing import Annotated

from typer import Argument, Option

from casebench.core.cli.options import JsonOption, LabelsOption, WorkspaceOption
from casebench.core.cli.terminal import say, say_table, warn
from casebench.core.scoring.figures import estimate

_Margin = Annotated[
    float | None,
    Option(metavar="SHARE", help="A difference in accuracy too small to matter. Default: 0.02, which is 2 points."),
]


def compare_command(
    first: Annotated[str, Argument(metavar="R1", help="The run to compare against.")],
    second: Annotated[str, Argument(metavar="R2", help="The run to judge.")],
    as_json: JsonOption = False,
    margin: _Margin = None,
    labels: LabelsOption = "auto",
    workspace: WorkspaceOption = None,
) -> None:
    """Say whether R2 is better than R1, worse, equivalent, or whether the cases cannot tell.

    The runs are paired on the cases that they share. Every difference is R2 less R1, with a 95% interval.
    """
    from casebench.core.evaluation.comparison import compare_report
    from casebench.core.render import comparison as words
    from casebench.core.scoring.paired import DEFAULT_MARGIN
    from casebench.core.workflows.workspace import open_store

    report = compare_report(open_store(workspace), first, second, labels, DEFAULT_MARGIN if margin is None else margin)
    warn(report["warnings"])
    if as_json:
        say(json.dumps(report, allow_nan=False))
        return
    say(report["answer"])
    if report["both_offline"]:
        say(words.effort(report))
        say(words.SHARED_POLICY)
    if report["verdict"]:
        say(f"{words.evidence(report)} Scored against {report['labels']}.")
    say(f"Verdicts agree: {estimate(report['agreement'])}. Cases that flipped: {report['flipped_cases']:,}.")
    for side in (report["first"], report["second"]):
        say(f'Findings of "{side["run"]}" are by {side["producer"]}.')
    tables = (
        (["Figure", first, second, "Difference", "Cases"], words.outcome_rows(report)),
        (["Per finding", "Run", "Median", "95th percentile", "Maximum", "Total"], words.usage_rows(report)),
        (["What differs", first, second], words.change_rows(report)),
    )
    for header, rows in tables:
        if rows:
            say()
            say_table(header, rows)


def history_command(
    run: Annotated[str, Argument(metavar="RUN", help="A run with the settings to follow.")],
    as_json: JsonOption = False,
    margin: _Margin = None,
    labels: LabelsOption = "auto",
    workspace: WorkspaceOption = None,
) -> None:
    """List the finished runs that have this run's settings, and mark regressions.

    Each is paired with the one before it on the same dataset.
    """
    from casebench.core.evaluation.history import history_report
    from casebench.core.render import comparison as words
    from casebench.core.scoring.paired import DEFAULT_MARGIN
    from casebench.core.workflows.workspace import open_store

    report = history_report(open_store(workspace), run, labels, DEFAULT_MARGIN if margin is None else margin)
    warn(report["warnings"])
    if as_json:
        say(json.dumps(report, allow_nan=False))
        return
    say(report["answer"])
    say(f"Findings are by {report['producer']}.")
    say()
    say_table(words.HISTORY_HEADER, words.history_rows(report))
