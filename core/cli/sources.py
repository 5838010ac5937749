"""The options that say what to import beside the metrics, and how to read it. `import` and `triage` share them."""

import inspect
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Any, Literal

from typer import Option

from casebench.core.cli.options import OptionGroup
from casebench.data.errors import InputError

_SCOPE = "optional model, metric, segment"
CasesOption = Annotated[
    Literal["detect", "latest"],
    Option(help="Without --alerts: detect unusual points, or open a case on each series' last point."),
]
DimensionsOption = Annotated[
    list[str] | None,
    Option(
        "--dimension",
        metavar="COLUMN",
        help="A column that splits the metric, such as region. Cases open on the total, and say where it moved. "
        "Repeatable.",
    ),
]

EncodingOption = Annotated[
    str | None, Option(metavar="NAME", help="The encoding of text files, such as windows-1250. Default: detected.")
]


@dataclass(frozen=True)
class _Sources:
    events: Annotated[
        Path | None, Option(metavar="FILE", help=f"Release notes: timestamp, text; {_SCOPE}, kind, expected_change.")
    ] = None
    alerts: Annotated[Path | None, Option(metavar="FILE", help=f"Open a case at each: timestamp; {_SCOPE}.")] = None
    labels: Annotated[
        Path | None, Option(metavar="FILE", help=f"Known incidents, for scoring: start, end; {_SCOPE}.")
    ] = None
    rules: Annotated[
        Path | None,
        Option(metavar="FILE", help="Owners and limits: metric; optional model, segment, owner, lower, upper, better."),
    ] = None
    monitored: Annotated[
        str | None, Option(metavar="NAME", help="The model, for files with no model column. Default: the file's name.")
    ] = None
    timezone: Annotated[
        str | None,
        Option(metavar="ZONE", help="The zone of times that name none, such as Europe/Berlin. Default: UTC."),
    ] = None
    day_first: Annotated[
        bool | None, Option("--day-first/--month-first", show_default=False, help="How to read a date like 03/04/2026.")
    ] = None
    decimal: Annotated[
        Literal[".", ","] | None, Option(help="The decimal mark, where a number like 1,234 leaves doubt.")
    ] = None
    columns: Annotated[
        list[str] | None,
        Option(
            "--column",
            metavar="ROLE=NAME",
            help="The column that holds timestamp, value, model, metric, segment, sample_size or missing_rate; "
            "or a role in a further file, such as events.text. Repeatable.",
        ),
    ] = None
    sheet: Annotated[
        str | None,
        Option(
            metavar="NAME",
            help='The sheet of a metrics workbook. Default: the one called "metrics", else the first with a table.',
        ),
    ] = None
    dimensions: DimensionsOption = None
    encoding: EncodingOption = None
    fiscal_year_start: Annotated[
        int | None,
        Option(metavar="MONTH", help="The month, 1 to 12, in which the year starts, for quarters like FY26 Q1."),
    ] = None


SourceOptions = Annotated[dict[str, Any], OptionGroup(lambda: inspect.signature(_Sources).parameters.values())]


def with_roles(sources: dict[str, Any]) -> dict[str, Any]:
    """With the pairs of --column as a mapping."""
    roles: dict[str, str] = {}
    for pair in sources["columns"] or ():
        role, equals, name = pair.partition("=")
        if not equals:
            raise InputError(f'--column takes ROLE=NAME, such as timestamp=Week, not "{pair}".')
        if roles.setdefault(role.strip(), name) != name:
            raise InputError(f'--column gives the role "{role}" to two columns. Choose one.')
    return sources | {"columns": roles or None}
