"""`failures`."""

from typing import Annotated

from typer import Argument, Option

from casebench.core.cli.options import JsonOption, LabelsOption, WorkspaceOption, open_workspace
from casebench.core.cli.terminal import add_table, said_as_json, say, tell
from casebench.core.render.scores import figure_rows
from casebench.core.scoring.figures import COLUMNS, INVESTIGATION, cells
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
    from casebench.core.render.titles import case_titles
    from casebench.core.review.reveals import record_reveal

    store = open_workspace(workspace)
    report = failures_report(store, run, labels)
    if reveal is None:
        del report["cases"]
    else:
        record_reveal(store, reveal, {failure["case_id"] for failure in report["cases"]})
    if said_as_json(report, as_json):
        return
    say(report["answer"])
    say(f"Findings are by {report['producer']}. Labels: {report['labels']}.")
    kinds = [(FAILURE_KINDS[name], count) for name, count in report["overall"]["kinds"].items()]
    add_table(["Kind", "Down to", "Failures"], [[kind.label, BLAME_WORDS[kind.blame], f"{n:,}"] for kind, n in kinds])
    synthetic = bool(report["by_scenario"])
    spelled = plain if synthetic else str
    for by in ("scenario", "difficulty") if synthetic else ("model", "series"):
        groups = [group for group in report[f"by_{by}"] if group["failures"]]
        rows = [[spelled(group["name"]), f"{group['failures']:,}", *cells(group["rate"])] for group in groups]
        add_table([plain(by), "Failures", "Rate", "95% interval", "Cases"], rows)
    add_table(["Investigation", *COLUMNS], figure_rows(report["investigation"], INVESTIGATION))
    if report.get("cases"):
        titles = case_titles(store, {each["case_id"] for each in report["cases"]})
        rows = [
            [
                *(each["case_id"], str(each["trial"]), FAILURE_KINDS[each["kind"]].label),
                plain(each["scenario"]) if synthetic else titles[each["case_id"]],
            ]
            for each in report["cases"]
        ]
        add_table(["Case", "Trial", "Kind", "Scenario" if synthetic else "Series and time"], rows)
    elif kinds:
        tell("To list the cases, add --reveal with your name.")
