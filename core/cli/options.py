"""Options that several commands share."""

import shlex
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from inspect import Parameter, Signature, signature
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Literal, cast, get_args

from typer import Option

from casebench.data.terms import flag_of

if TYPE_CHECKING:
    from casebench.core.workflows.workspace import Store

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


def open_workspace(folder: Path | None) -> "Store":
    """The store that --workspace names. Its module is slow to load, so that waits until now."""
    from casebench.core.workflows.workspace import open_store

    return open_store(folder)


def command_line(workspace: Path | None, *words: str) -> str:
    """A command to suggest, which can be pasted as it stands."""
    return shlex.join(["casebench", *words, *(["--workspace", str(workspace)] if workspace else [])])


@dataclass(frozen=True)
class OptionGroup:
    """Annotates a parameter that stands for several options, and gets their values by name."""

    parameters: Callable[[], Iterable[Parameter]]


def run_options(*names: str, standing: bool = False) -> OptionGroup:
    """Those that a run declares, or some of them. One that is left out is None, so a continued run keeps its own."""

    def parameters() -> Iterator[Parameter]:
        from casebench.core.domain.spec import CONFIGURABLE, RUN_OPTIONS, Limits

        for name in names or (CONFIGURABLE if standing else RUN_OPTIONS):
            declared = RUN_OPTIONS[name]
            kind: Any = list[str] if declared.default == () else declared.annotation
            default = declared.default if name in Limits.model_fields or declared.default is False else None
            text = f"{declared.title}. {declared.description}" + (" Repeatable." if declared.default == () else "")
            usual = "on" if declared.default is True else declared.default
            text += f" Default: {usual}." if usual and default is None and not standing else ""
            flag = f"{flag_of(name)}/{flag_of(name, on=False)}" if declared.default is True else flag_of(name)
            shown = Option(flag, metavar=cast(Any, declared.json_schema_extra)["metavar"], help=text)
            yield Parameter(name, Parameter.KEYWORD_ONLY, default=default, annotation=Annotated[kind | None, shown])

    return OptionGroup(parameters)


def flattened(command: Callable[..., None]) -> Callable[..., None]:
    """With each `OptionGroup` spelled out, since typer reads only flat signatures."""
    parameters, groups = [], {}
    for name, own in signature(command).parameters.items():
        group = next((each for each in get_args(own.annotation) if isinstance(each, OptionGroup)), None)
        if group:
            groups[name] = list(group.parameters())
        parameters += [each.replace(kind=each.KEYWORD_ONLY) for each in groups.get(name, [own])]

    def flat(**given: Any) -> None:
        grouped = {name: {each.name: given.pop(each.name) for each in group} for name, group in groups.items()}
        command(**given, **grouped)

    vars(flat)["__signature__"] = Signature(parameters)
    flat.__annotations__ = {each.name: each.annotation for each in parameters}
    return flat
