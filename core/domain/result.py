"""What one case and trial came to, and the conversations behind it."""

import json
import zlib
from dataclasses import dataclass, is_dataclass
from typing import Any

from pydantic import BaseModel, TypeAdapter
from pydantic_core import to_json

from casebench.core.agents.finding import Finding, Review
from casebench.core.checks.escalation import Disposition, Handoff, Trigger
from casebench.core.checks.submission import CheckResult
from casebench.core.providers.protocol import Message, Prompt, Reply, ToolCall, ToolResult, Usage
from casebench.evidence.items import Evidence
from casebench.evidence.tools.executor import LoggedCall
from casebench.evidence.tools.tool import Image


@dataclass(frozen=True)
class Result:
    """Stored as JSON, so a new field needs a default."""

    case_id: str
    trial: int
    evidence_version: str
    finding: Finding | None
    failure: str | None
    """Why there is no finding."""
    corrected: str | None
    """The schema error after which the analyst was given a second try."""
    review: Review | None
    review_failure: str | None
    checks: tuple[CheckResult, ...]
    triggers: tuple[Trigger, ...]
    disposition: Disposition
    handoff: Handoff | None
    calls: tuple[LoggedCall, ...]
    shown: tuple[str, ...]
    turns: int
    usage: Usage
    """Of the analyst and the reviewer together."""
    latency: float | None
    """Seconds. None if it was not measured."""
    added: Evidence = ()
    """What the run added to the stored evidence: earlier decisions, and items that an older version had built."""
    memory: int | None = None
    """The last entry on the record that it could learn from. None if it did not learn."""
    checks_version: int = 1
    drilled: Evidence = ()
    """What questions on the case's data gave, or the digest in their place. Empty if none could be asked."""

    def to_json(self) -> str:
        return _json(self).decode()

    @staticmethod
    def from_json(text: str) -> "Result":
        return _RESULT.validate_python(json.loads(text))


@dataclass(frozen=True)
class Transcript:
    """Prompts and replies alternate, starting with a prompt. The system prompts are stored once, with the run."""

    analyst: tuple[Message, ...]
    reviewer: tuple[Message, ...]

    def pack(self) -> bytes:
        return zlib.compress(_json(self), 1)

    @staticmethod
    def unpack(packed: bytes) -> "Transcript":
        stored = json.loads(zlib.decompress(packed))
        return Transcript(*(tuple(map(_message, stored[part])) for part in ("analyst", "reviewer")))


_RESULT = TypeAdapter(Result)


def _message(fields: dict[str, Any]) -> Message:
    if "stop_reason" not in fields:
        return Prompt(fields["text"], tuple(map(_tool_result, fields["tool_results"])))
    calls = tuple(ToolCall(**call) for call in fields["tool_calls"])
    usage, retried = Usage(**fields["usage"]), tuple(fields["retried"])
    return Reply(fields["text"], calls, fields["stop_reason"], usage, fields["blocks"], retried)


def _tool_result(fields: dict[str, Any]) -> ToolResult:
    images = tuple(Image(**image) for image in fields.get("images", ()))
    return ToolResult(fields["call_id"], fields["content"], fields["is_error"], images)


def _json(record: object) -> bytes:
    try:
        return to_json(record, fallback=repr)
    except ValueError:
        # A model can send what the fast encoder refuses, such as half a surrogate pair.
        return json.dumps(record, default=_fields, separators=(",", ":")).encode()


def _fields(record: object) -> object:
    return vars(record) if is_dataclass(record) or isinstance(record, BaseModel) else repr(record)
