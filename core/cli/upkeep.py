"""`backup`, `restore` and `delete`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option

from casebench.core.cli.options import WorkspaceOption
from casebench.core.cli.terminal import say, tell
from casebench.core.support.access import REVIEWERS_FILE, SIGN_IN_FILE, wants_sign_in
from casebench.data.wording import counted

if TYPE_CHECKING:
    from casebench.core.workflows.workspace import Contents

_Yes = Annotated[bool, Option("--yes", help="Go ahead. Without it, nothing is deleted.")]


def backup_command(
    file: Annotated[Path, Argument(metavar="FILE", help="The new file, such as monday.zip.")],
    workspace: WorkspaceOption = None,
) -> None:
    """Save the workspace to one file, even while it is in use.

    The sign-in settings are left out, because they hold secrets.
    """
    from casebench.core.workflows.workspace import back_up, existing_store

    store = existing_store(workspace)
    say(f"Saved {_counted(back_up(store, file))} to {file}.")
    if (store.folder / SIGN_IN_FILE).exists():
        tell(f"{SIGN_IN_FILE} holds secrets, so it is not in the backup. Keep a copy with your other secrets.")


def restore_command(
    file: Annotated[Path, Argument(metavar="FILE", help="A file that `backup` wrote.")],
    replace: Annotated[bool, Option("--replace", help="Move an existing workspace's files aside.")] = False,
    workspace: WorkspaceOption = None,
) -> None:
    """Check a backup, and make it the workspace."""
    from casebench.core.workflows.workspace import restore

    done = restore(file, workspace, replace=replace)
    say(f"Restored {_counted(done.contents)} to {done.folder}, as of {done.made_at}.")
    if done.aside:
        say(f"The replaced files are in {done.aside}.")
    if done.kept_reviewers:
        tell(f"The workspace's {REVIEWERS_FILE} was kept. The one in the backup differs from it.")
    if wants_sign_in(done.folder) and not (done.folder / SIGN_IN_FILE).exists():
        tell(f"The workbench stays locked until you put {SIGN_IN_FILE} back. A backup never holds it.")


def delete_run_command(
    run: Annotated[str, Argument(metavar="RUN")], yes: _Yes = False, workspace: WorkspaceOption = None
) -> None:
    """Delete a run, unless the record refers to it."""
    from casebench.core.workflows.workspace import delete_run, open_store

    delete_run(open_store(workspace), run, confirm=yes)
    say(f'Deleted the run "{run}".')


def delete_dataset_command(
    dataset: Annotated[str, Argument(metavar="DATASET")], yes: _Yes = False, workspace: WorkspaceOption = None
) -> None:
    """Delete a dataset that has no runs, unless the record refers to it."""
    from casebench.core.workflows.workspace import delete_dataset, open_store

    delete_dataset(open_store(workspace), dataset, confirm=yes)
    say(f'Deleted the dataset "{dataset}".')


def _counted(contents: "Contents") -> str:
    return (
        f"{counted(contents.datasets, 'dataset')}, {counted(contents.runs, 'run')} and "
        f"{counted(contents.entries, 'entry')} of the record"
    )
