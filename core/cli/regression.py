"""`regression add`, `remove` and `list`."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from casebench.core.cli.options import WorkspaceOption, open_workspace
from casebench.core.cli.terminal import say, say_table, tell

_Cases = Annotated[list[str], Argument(metavar="CASE_ID...", help="As `failures --reveal` prints them.")]
_Reviewer = Annotated[str, Option(metavar="NAME", help="Who changes the set. It goes on the record.")]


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
    from casebench.core.evaluation.regression import regression_set
    from casebench.core.workflows.workspace import get_dataset

    store = open_workspace(workspace)
    cases = regression_set(store, get_dataset(store, dataset).name)
    if rows := [[name, "in the set" if name in cases.members else "removed, but seen"] for name in sorted(cases.seen)]:
        say_table(["Case", "State"], rows)
    else:
        tell("The regression set is empty. Add cases with `casebench regression add`.")


def _change(workspace: Path | None, reviewer: str, case_ids: list[str], *, member: bool) -> str:
    from casebench.core.evaluation.regression import set_membership

    changed = set_membership(open_workspace(workspace), reviewer, case_ids, member=member)
    return f"{changed:,} of {len(set(case_ids)):,}"
