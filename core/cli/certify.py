"""`certify` and `auto-dismissal`."""

import json
from typing import Annotated, Literal

from typer import Argument, Exit, Option

from casebench.core.cli.options import JsonOption, LabelsOption, WorkspaceOption
from casebench.core.cli.terminal import say, tell, warn
from casebench.data.errors import InputError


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
    from casebench.core.workflows.workspace import open_store

    report = certify_report(open_store(workspace), run, alpha, labels, queue_sample, reviewer)
    warn(report["warnings"])
    if as_json:
        say(json.dumps(report))
    else:
        say(f"Certified, in entry {report['entry']}." if report["certified"] else "Not certified.")
        for line in (report["answer"], *report["notes"]):
            say(line)
        say(f"Findings are by {report['producer']}.")
        if report["queued"]:
            say(f"The random sample has {report['queued']:,} cases. The undecided ones wait in the queue, blind.")
        elif not report["certified"] and report["labels"] in ("none", "human decisions"):
            tell("--queue-sample N queues a random sample of N cases. Choose N once, before you see the labels.")
    if not report["certified"]:
        raise Exit(1)


def auto_dismissal_command(
    state: Annotated[Literal["on", "off"] | None, Argument(help="Leave it out to see which it is.")] = None,
    reviewer: Annotated[str | None, Option(metavar="NAME", help="Who makes the change.")] = None,
    workspace: WorkspaceOption = None,
) -> None:
    """Switch auto-dismissal off or on, for every run.

    While it is off, undecided dismissals go to people. A change is an entry in the record.
    """
    from casebench.core.review.settings import is_on, switch
    from casebench.core.workflows.workspace import open_store

    if state and not reviewer:
        raise InputError("The switch goes on the record under a name. Add --reviewer NAME.")
    store = open_store(workspace)
    if state and reviewer:
        switch(store, "auto_dismissal", state == "on", reviewer)
    if is_on(store, "auto_dismissal"):
        say("Auto-dismissal is on, except in runs whose certificate was revoked.")
    else:
        say("Auto-dismissal is off. Every undecided dismissal goes to a person.")
