"""`learning`."""

from typing import Annotated

from typer import Argument

from casebench.core.cli.options import JsonOption, WorkspaceOption, open_workspace
from casebench.core.cli.terminal import said_as_json, say, say_table


def learning_command(
    run: Annotated[str, Argument(metavar="RUN")] = "triage",
    as_json: JsonOption = False,
    workspace: WorkspaceOption = None,
) -> None:
    """Say whether decisions are making the queue shorter, and what it misses.

    For the offline analyst, the cases that saw earlier decisions are run again without them. Nothing is stored.
    """
    from casebench.core.evaluation.learning import learning_report
    from casebench.core.render.learning import STRETCH_HEADER, stretch_rows
    from casebench.core.workflows.workspace import get_dataset, get_run

    store = open_workspace(workspace)
    report = learning_report(store, run)
    if said_as_json(report, as_json):
        return
    say(
        f"{report['answer']} {report['detail']}",
        *report["notes"],
        *(f"  Missed: {case_id}" for case_id in report["missed_case_ids"]),
        "",
    )
    say_table(STRETCH_HEADER, stretch_rows(report, get_dataset(store, get_run(store, run).dataset)))
    say(f"Findings are by {report['producer']}.")
