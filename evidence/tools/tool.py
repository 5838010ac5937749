"""A tool is a typed function of a case's evidence. Its schema and the validation of a call come from its signature."""

from base64 import b64encode
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from inspect import signature
from typing import Any, Literal

from pydantic import BaseModel, ConfigDict, ValidationError, create_model

from casebench.data.mechanisms import MECHANISMS
from casebench.evidence.items import Evidence
from casebench.evidence.kinds import KINDS

CallStatus = Literal["ok", "invalid", "denied", "over_budget"]
_TESTING = {
    "type": "array",
    "items": {"type": "string", "enum": list(MECHANISMS)},
    "description": "The mechanisms that this call is meant to confirm or rule out.",
}
"""Every tool takes it. It is only logged."""


class Refusal(Exception):
    """Its text goes back to the agent."""

    def __init__(self, reason: str, status: CallStatus = "invalid") -> None:
        super().__init__(reason)
        self.status = status


@dataclass(frozen=True)
class Image:
    """`data` is in Base64."""

    media_type: str
    data: str

    @staticmethod
    def png(content: bytes) -> "Image":
        return Image("image/png", b64encode(content).decode())


@dataclass(frozen=True)
class Illustrated:
    items: Evidence
    image: Image


@dataclass(frozen=True)
class Tool:
    """`function` takes its source, then the agent's arguments. It returns items, or a text that cannot be cited."""

    name: str
    description: str
    function: Callable[..., Evidence | Illustrated | str]
    images: bool = False

    @property
    def kinds(self) -> tuple[str, ...]:
        return tuple(kind.name for kind in KINDS.values() if kind.tool == self.name)

    @cached_property
    def input_schema(self) -> dict[str, Any]:
        schema = self._arguments.model_json_schema()
        for described in (schema, *schema["properties"].values()):
            described.pop("title", None)
        return schema | {
            "properties": {"testing": _TESTING, **schema["properties"]},
            "required": schema.get("required", []),
        }

    def call(self, source: object, arguments: object) -> Evidence | Illustrated | str:
        if not isinstance(arguments, dict):
            raise Refusal("The arguments must be a JSON object.")
        allowed = self.input_schema["properties"]
        if unknown := sorted(map(str, arguments.keys() - allowed)):
            raise Refusal(
                f"{self.name} takes no argument {', '.join(unknown)}. It takes: {', '.join(sorted(allowed))}."
            )
        testing = arguments.get("testing") or []
        if not isinstance(testing, list) or any(name not in MECHANISMS for name in testing):
            raise Refusal(f"testing must be a list drawn from: {', '.join(MECHANISMS)}.")
        try:
            valid = self._arguments(**{name: value for name, value in arguments.items() if name != "testing"})
        except ValidationError as error:
            problem = error.errors()[0]
            name = str(problem["loc"][0])
            if problem["type"] in ("missing", "string_type") and allowed[name].get("type") == "string":
                raise Refusal(f"{self.name} needs {'an' if name[0] in 'aeiou' else 'a'} {name}, as text.") from None
            raise Refusal(f"{self.name} cannot take that {name}: {problem['msg']}.") from None
        return self.function(source, **dict(valid))

    @cached_property
    def _arguments(self) -> type[BaseModel]:
        _, *asked = signature(self.function).parameters.values()
        fields: Any = {p.name: (p.annotation, ... if p.default is p.empty else p.default) for p in asked}
        return create_model(self.name, __config__=ConfigDict(extra="forbid", strict=True), **fields)


def tool(description: str, *, images: bool = False) -> Callable[[Callable[..., Evidence | Illustrated | str]], Tool]:
    return lambda function: Tool(function.__name__, description, function, images)


def bundle(name: str, description: str) -> Tool:
    """A tool that takes no question, and returns the kinds that name it."""
    return Tool(name, description, lambda evidence: tuple(item for item in evidence if KINDS[item.kind].tool == name))
