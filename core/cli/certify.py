"""`certify`."""

from typing import Annotated

from typer import Argument, Exit, Option

from casebench.core.cli.options import JsonOption, LabelsOption, WorkspaceOption, open_workspace
from casebench.core.cli.terminal import said_as_json, say, tell


def certify_command(
    run: Annotated[str, Argument(metavar="RUN", help="A finished run whose cases have labels.")],
    alpha: Annotated[float, Option(metavar="SHARE", help="The share of real anomalies that may be missed.")] = 0.05,
    labels: LabelsOption = "auto",
    queue_sample: Annotated[
        int | None, Option(metavar="N", help="Queue a random sample of N cases in all, for people to label blind.")
    ] = None,
    reviewer: Annotated[str | None, Option(metavar="NAME", help="Whose name goes on the record.")] = None,
    as_json: JsonOption = False,
    workspace: WorkspaceOption = None,
) -> None:
    """Certify the confidence at which cases may be dismissed unseen.

    The certificate goes on the record, for `casebench run --certificate RUN`. Exits 1 if the labels do not allow one.
    """
    from casebench.core.release.certify import certify_report

    report = certify_report(open_workspace(workspace), run, alpha, labels, queue_sample, reviewer)
    if not said_as_json(report, as_json):
        say(f"Certified, in entry {report['entry']}." if report["certified"] else "Not certified.")
        say(report["answer"], *report["notes"], f"Findings are by {report['producer']}.")
        if report["queued"]:
            say(f"The random sample has {report['queued']:,} cases. The undecided ones wait in the queue, blind.")
        elif not report["certified"] and report["labels"] in ("none", "human decisions"):
            tell("--queue-sample N queues a random sample of N cases. Choose N once, before you see the labels.")
    if not report["certified"]:
        raise Exit(1)
