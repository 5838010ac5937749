"""Options that several commands share."""

import shlex
from collections.abc import Sequence
from pathlib import Path
from typing import Annotated, Literal

from typer import Option

from casebench.data.errors import InputError

WorkspaceOption = Annotated[
    Path | None,
    Option(
        "--workspace",
        metavar="FOLDER",
        show_default=False,
        help="Where everything is stored. Default: $CASEBENCH_WORKSPACE, else your data folder.",
    ),
]

Events = Annotated[
    Path | None,
    Option(
        metavar="FILE", help="Release notes: timestamp, text; optional model, metric, segment, kind, expected_change."
    ),
]
Alerts = Annotated[
    Path | None, Option(metavar="FILE", help="Open a case at each: timestamp; optional model, metric, segment.")
]
Labels = Annotated[
    Path | None,
    Option(metavar="FILE", help="Known incidents, for scoring: start, end; optional model, metric, segment."),
]
Rules = Annotated[
    Path | None, Option(metavar="FILE", help="Owners and limits: metric; optional model, owner, lower, upper, better.")
]
Cases = Annotated[
    Literal["detect", "latest"],
    Option(help="Without --alerts: detect unusual points, or open a case on each series' last point."),
]
Monitored = Annotated[
    str | None, Option(metavar="NAME", help="The model, for files with no model column. Default: the file's name.")
]
Timezone = Annotated[
    str | None, Option(metavar="ZONE", help="The zone of times that name none, such as Europe/Berlin. Default: UTC.")
]
DayFirst = Annotated[
    bool | None, Option("--day-first/--month-first", show_default=False, help="How to read a date like 03/04/2026.")
]
Decimal = Annotated[Literal[".", ","] | None, Option(help="The decimal mark, where a number like 1,234 leaves doubt.")]
Sheet = Annotated[
    str | None, Option(metavar="NAME", help="The sheet of a metrics workbook. Default: the first with a table.")
]
Columns = Annotated[
    list[str] | None,
    Option(
        "--column",
        metavar="ROLE=NAME",
        help="The column that holds timestamp, value, model, metric, segment, sample_size or missing_rate. Repeatable.",
    ),
]


def column_roles(pairs: Sequence[str] | None) -> dict[str, str]:
    roles: dict[str, str] = {}
    for pair in pairs or ():
        role, equals, name = pair.partition("=")
        if not equals:
            raise InputError(f'--column takes ROLE=NAME, such as timestamp=Week, not "{pair}".')
        if roles.setdefault(role.strip(), name) != name:
            raise InputError(f'--column gives the role "{role}" to two columns. Choose one.')
    return roles


def command_line(workspace: Path | None, *words: str) -> str:
    """A command to suggest, which can be pasted as it stands."""
    return shlex.join(["casebench", *words, *(["--workspace", str(workspace)] if workspace else [])])
