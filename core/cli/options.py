"""Options that several commands share."""

import shlex
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

from typer import Option

from casebench.data.errors import InputError

if TYPE_CHECKING:
    from casebench.core.store.workspace import Store

WorkspaceOption = Annotated[
    Path | None,
    Option(
        "--workspace",
        metavar="FOLDER",
        show_default=False,
        help="Where everything is stored. Default: $CASEBENCH_WORKSPACE, else your data folder.",
    ),
]
JsonOption = Annotated[bool, Option("--json", help="Print one JSON object.")]
LabelsOption = Annotated[
    Literal["auto", "truth", "decisions"],
    Option(help="truth: the dataset's labels. decisions: people's. auto: the first of these that exists."),
]


def existing_store(workspace: Path | None) -> "Store":
    """For a check or a copy: a mistyped folder must not give a nightly job a sound result on nothing."""
    from casebench.core.store.workspace import open_store, unopened_store

    store = unopened_store(workspace)
    if not (store.work.path.exists() or store.record.path.exists()):
        raise InputError(f"There is no workspace in {store.folder}. Name its folder with --workspace.")
    return open_store(workspace)


def refuse_database(store: "Store", output: Path, option: str = "--output") -> None:
    if output.resolve() in (store.work.path, store.record.path):
        raise InputError(f"{output} is one of the workspace's databases. Choose another {option}.")


def command_line(workspace: Path | None, *words: str) -> str:
    """A command to suggest, which can be pasted as it stands."""
    return shlex.join(["casebench", *words, *(["--workspace", str(workspace)] if workspace else [])])
