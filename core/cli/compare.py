"""`compare` and `history`."""

from typing import Annotated

from typer import Argument, Option

from casebench.core.cli.options import JsonOption, LabelsOption, WorkspaceOption, open_workspace
from casebench.core.cli.terminal import add_table, said_as_json, say, say_table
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

    margin = DEFAULT_MARGIN if margin is None else margin
    report = compare_report(open_workspace(workspace), first, second, labels, margin)
    if said_as_json(report, as_json, allow_nan=False):
        return
    say(report["answer"])
    if report["both_offline"]:
        say(words.effort(report), words.SHARED_POLICY)
    if report["verdict"]:
        say(f"{words.evidence(report)} Scored against {report['labels']}.")
    for line in words.depth_lines(report):
        say(line)
    say(f"Verdicts agree: {estimate(report['agreement'])}. Cases that flipped: {report['flipped_cases']:,}.")
    for side in (report["first"], report["second"]):
        say(f'Findings of "{side["run"]}" are by {side["producer"]}.')
    add_table(["Figure", first, second, "Difference", "Cases"], words.outcome_rows(report))
    add_table(words.USAGE_HEADER, words.usage_rows(report))
    add_table(["What differs", first, second], words.change_rows(report))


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

    report = history_report(open_workspace(workspace), run, labels, DEFAULT_MARGIN if margin is None else margin)
    if said_as_json(report, as_json, allow_nan=False):
        return
    say(report["answer"], f"Findings are by {report['producer']}.", "")
    say_table(words.HISTORY_HEADER, words.history_rows(report))
