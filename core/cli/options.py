"""Options that several commands share."""

import shlex
from pathlib import Path
from typing import Annotated, Literal

from typer import Option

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


def command_line(workspace: Path | None, *words: str) -> str:
    """A command to suggest, which can be pasted as it stands."""
    return shlex.join(["casebench", *words, *(["--workspace", str(workspace)] if workspace else [])])
