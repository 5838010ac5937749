"""`model-report`."""

from pathlib import Path
from typing import Annotated

from typer import Option

from casebench.core.cli.options import WorkspaceOption, open_workspace
from casebench.core.cli.terminal import say, tell
from casebench.data.wording import counted


def model_report_command(
    dataset: Annotated[str, Option(metavar="NAME", help="An imported dataset.")],
    first: Annotated[str, Option("--from", metavar="DATE", help="The period's first day, such as 2027-01-01.")],
    last: Annotated[str, Option("--to", metavar="DATE", help="Its last day, which is included.")],
    output: Annotated[Path, Option(metavar="FILE", help="The HTML file to write.")],
    model: Annotated[str | None, Option(metavar="NAME", help="Only this model. Default: all.")] = None,
    sign: Annotated[
        str | None, Option(metavar="NAME", help="Sign the report onto the record, under this name.")
    ] = None,
    workspace: WorkspaceOption = None,
) -> None:
    """Write a printable report on a period, for a model-risk committee.

    It has each model's values against its limits, breaches, incidents, open actions, releases and gaps in monitoring,
    and then what the agent closed alone and how that was checked.
    """
    from casebench.core.workflows.models import save_model_report

    report, entry = save_model_report(open_workspace(workspace), dataset, model, first, last, output, sign)
    if not report.record.ok:
        tell(f"Warning: the record fails its check, and the report says so. {report.record.problem}")
    say(f"Wrote {output}, on {counted(len(report.models), 'model')}. A browser prints it to PDF.")
    if entry:
        say(f"Entry {entry.seq}: signed by {entry.actor}. The file's SHA-256 is {entry.sha256}.")
