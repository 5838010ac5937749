"""`failures`."""

import json
from typing import Annotated

from typer import Argument, Option

from casebench.core.cli.evaluation import say_investigation
from casebench.core.cli.options import JsonOption, LabelsOption, WorkspaceOption
from casebench.core.cli.terminal import say, say_table, tell, warn
from casebench.core.scoring.figures import cells
from casebench.data.wording import plain


def failures_command(
    run: Annotated[str, Argument(metavar="RUN", help="The run to look into.")],
    labels: LabelsOption = "auto",
    reveal: Annotated[
        str | None, Option(metavar="NAME", help="List the cases too, and record that this reviewer saw their truth.")
    ] = None,
    as_json: JsonOption = False,
    workspace: WorkspaceOption = None,
) -> None:
    """Say where a run fails: the agent, the spec or the data."""
    from casebench.core.evaluation.failures import BLAME_WORDS, FAILURE_KINDS, failures_report
    from casebench.core.review.reveals import record_reveal
    from casebench.core.workflows.workspace import open_store

    store = open_store(workspace)
    report = failures_report(store, run, labels)
    if reveal is None:
        del report["cases"]
    else:
        record_reveal(store, reveal, {failure["case_id"] for failure in report["cases"]})
    warn(report["warnings"])
    if as_json:
        say(json.dumps(report))
        return
    say(report["answer"])
    say(f"Findings are by {report['producer']}. Labels: {report['labels']}.")
    if kinds := report["overall"]["kinds"]:
        say()
        rows = [
            [FAILURE_KINDS[kind].label, BLAME_WORDS[FAILURE_KINDS[kind].blame], f"{count:,}"]
            for kind, count in kinds.items()
        ]
        say_table(["Kind", "Down to", "Failures"], rows)
    for by in ("scenario", "difficulty"):
        if groups := [group for group in report[f"by_{by}"] if group["failures"]]:
            say()
            rows = [[plain(g["name"]), f"{g['failures']:,}", *cells(g["rate"])] for g in groups]
            say_table([plain(by), "Failures", "Rate", "95% interval", "Cases"], rows)
    say_investigation(report["investigation"])
    if report.get("cases"):
        say()
        rows = [
            [each["case_id"], str(each["trial"]), FAILURE_KINDS[each["kind"]].label, plain(each["scenario"] or "")]
            for each in report["cases"]
        ]
        say_table(["Case", "Trial", "Kind", "Scenario"], rows)
    elif kinds:
        tell("To list the cases, add --reveal with your name.")
