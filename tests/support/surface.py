"""What programs can depend on, read from the product as plain data: commands, Python signatures and printed JSON."""

import inspect
import io
import json
from contextlib import redirect_stderr, redirect_stdout
from dataclasses import is_dataclass
from typing import Literal, get_args, get_origin

import casebench
from casebench.core.cli import main
from casebench.core.cli.commands import build_command


def commands(group=None, path=""):
    """Each command's arguments, in order, and its options by flag."""
    group = group or build_command()
    described = {"arguments": [], "options": {}}
    for parameter in group.params:
        about = {
            "required": parameter.required,
            "default": parameter.default,
            "several": parameter.multiple or parameter.nargs == -1,
            "choices": _choices(parameter.type_descriptor.annotation),
        }
        if parameter.param_type_name == "argument":
            described["arguments"].append(about)
        else:
            for flag in parameter.opts + parameter.secondary_opts:
                described["options"][flag] = about | {"takes_value": not parameter.is_flag}
    found = {path: described}
    for name, command in getattr(group, "commands", {}).items():
        found |= commands(command, f"{path} {name}".strip())
    return found


def python_names():
    """Each exported name's base classes, and the parameters of each public constructor and method."""
    found = {}
    for name in casebench.__all__:
        exported = getattr(casebench, name)
        found[name] = {"bases": [base.__name__ for base in exported.__mro__[1:] if not base.__name__.startswith("_")]}
        if is_dataclass(exported) or exported is casebench.Workspace:
            found[name]["parameters"] = _parameters(exported)
        for method, function in inspect.getmembers(exported, inspect.isroutine):
            if not method.startswith("_") and method in vars(exported):
                found[f"{name}.{method}"] = {"parameters": _parameters(function)}
    return found


def printed(folder, *arguments):
    """A command's exit code, and each line of JSON that it printed."""
    out = io.TextIOWrapper(io.BytesIO(), "utf-8")
    with redirect_stdout(out), redirect_stderr(io.StringIO()):
        code = main([*map(str, arguments), "--workspace", str(folder)])
    return code, [json.loads(line) for line in out.buffer.getvalue().splitlines()]


def _choices(annotation):
    return list(get_args(annotation)) if get_origin(annotation) is Literal else []


def _parameters(function):
    return [
        {
            "name": each.name,
            "kind": each.kind.name,
            "default": None if each.default is each.empty else repr(each.default),
        }
        for each in inspect.signature(function).parameters.values()
    ]
