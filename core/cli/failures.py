"""`failures`, and `regression add`, `remove` and `list`."""

import json
from collections.abc import Mapping
from pathlib import Path
from typing import Annotated, Any, Literal

from typer import Argument, Option

from casebench.core.cli.options import WorkspaceOption
from casebench.core.cli.terminal import say, say_table, tell
from casebench.data.wording import plain

_Cases = Annotated[list[str], Argument(metavar="CASE_ID...", help="As `failures --reveal` prints them.")]
_Reviewer = Annotated[str, Option(metavar="NAME", help="Who changes the set. It goes on the record.")]


def failures_command(
    run: Annotated[str, Argument(metavar="RUN", help="The run to look into.")],
    labels: Annotated[
        Literal["auto", "truth", "decisions"], Option(help="The dataset's labels, or people's decisions.")
    ] = "auto",
    reveal: Annotated[
        str | None, Option(metavar="NAME", help="List the cases too, and record that this reviewer saw their truth.")
    ] = None,
    as_json: Annotated[bool, Option("--json", help="Print one JSON object.")] = False,
    workspace: WorkspaceOption = None,
) -> None:
    """Say where a run fails: the agent, the spec or the data."""
    from casebench.core.evaluation.failures import BLAME_WORDS, KINDS, failures_report
    from casebench.core.review.reveals import record_reveal
    from casebench.core.store.workspace import open_store

    store = open_store(workspace)
    report = failures_report(store, run, labels)
    if reveal is None:
        del report["cases"]
    else:
        record_reveal(store, reveal, {failure["case_id"] for failure in report["cases"]})
    for warning in report["warnings"]:
        tell(f"Warning: {warning}")
    if as_json:
        say(json.dumps(report))
        return
    say(report["answer"])
    say(f"Findings are by {report['producer']}. Labels: {report['labels']}.")
    if kinds := report["overall"]["kinds"]:
        say()
        rows = [[KINDS[kind].label, BLAME_WORDS[KINDS[kind].blame], f"{count:,}"] for kind, count in kinds.items()]
        say_table(["Kind", "Down to", "Failures"], rows)
    for by in ("scenario", "difficulty"):
        if groups := [group for group in report[f"by_{by}"] if group["failures"]]:
            say()
            rows = [[plain(g["name"]), f"{g['failures']:,}", *_cells(g["rate"], ".1%")] for g in groups]
            say_table([plain(by), "Failures", "Rate", "95% interval", "Cases"], rows)
    say_investigation(report["investigation"])
    if report.get("cases"):
        say()
        rows = [
            [each["case_id"], str(each["trial"]), KINDS[each["kind"]].label, plain(each["scenario"] or "")]
            for each in report["cases"]
        ]
        say_table(["Case", "Trial", "Kind", "Scenario"], rows)
    elif kinds:
        tell("To list the cases, add --reveal with your name.")


def say_investigation(figures: Mapping[str, Any]) -> None:
    from casebench.core.evaluation.investigation import FIGURES

    say()
    rows = [[figure.label, *_cells(figures[key], figure.style)] for key, figure in FIGURES.items()]
    say_table(["Investigation", "Value", "95% interval", "Cases"], rows)


def add_command(case_ids: _Cases, reviewer: _Reviewer, workspace: WorkspaceOption = None) -> None:
    """Add cases to their dataset's regression set. They are never held out again."""
    changed = _change(workspace, reviewer, case_ids, member=True)
    say(f"Added {changed}. Cases in the regression set are no longer held out. Run them with `run --regression`.")


def remove_command(case_ids: _Cases, reviewer: _Reviewer, workspace: WorkspaceOption = None) -> None:
    """Take cases out of the regression set. They stay marked as seen."""
    say(f"Removed {_change(workspace, reviewer, case_ids, member=False)}. A case that was in the set stays seen.")


def list_command(
    dataset: Annotated[str, Argument(metavar="DATASET", help="Each dataset has its own set.")],
    workspace: WorkspaceOption = None,
) -> None:
    """List the cases that are, or were, in a regression set."""
    from casebench.core.store.datasets import get_dataset
    from casebench.core.store.regression import regression_set
    from casebench.core.store.workspace import open_store

    store = open_store(workspace)
    cases = regression_set(store, get_dataset(store, dataset).name)
    if rows := [[name, "in the set" if name in cases.members else "removed, but seen"] for name in sorted(cases.seen)]:
        say_table(["Case", "Standing"], rows)
    else:
        tell("The regression set is empty. Add cases with `casebench regression add`.")


def _change(workspace: Path | None, reviewer: str, case_ids: list[str], *, member: bool) -> str:
    from casebench.core.regression import set_membership
    from casebench.core.store.workspace import open_store

    changed = set_membership(open_store(workspace), reviewer, case_ids, member=member)
    return f"{changed:,} of {len(set(case_ids)):,}"


def _cells(estimate: Mapping[str, Any], style: str) -> list[str]:
    value = "not defined" if estimate["value"] is None else format(estimate["value"], style)
    interval = "" if estimate["low"] is None else f"{estimate['low']:{style}} to {estimate['high']:{style}}"
    return [value, interval, f"{estimate['n']:,}"]
