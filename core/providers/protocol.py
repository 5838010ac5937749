"""The protocol between the agent loop and whatever answers it."""

import math
from dataclasses import dataclass
from typing import Any, Literal, Protocol

from casebench.evidence.tools.tool import Image as Image
from casebench.evidence.tools.tool import Tool

AgentJob = Literal["analyst", "reviewer", "judge"]
END_TURN = "end_turn"
TOOL_USE = "tool_use"
Api = Literal["responses", "chat"]
MAX_OUTPUT_TOKENS = 16_000
"""For one turn of a live model, by default. A finding takes under two thousand; the rest is room for thinking."""
ATTEMPT_SECONDS = 300
"""For one request, by default. A conversation has twice as long, so that one that hangs can be made once more."""
SETBACK_LOG = "casebench.setbacks"
"""The logger that hears of each failed attempt as it happens."""
IMAGE_TOKENS = 400
"""About what a chart of 720 by 320 pixels takes."""
CHARACTERS_PER_TOKEN = 2.85
"""As measured for evidence in Llama 3's vocabulary. Counts that rest on it are marked as estimates."""


@dataclass(frozen=True)
class ToolCall:
    """`arguments` is whatever the model sent; the executor validates it."""

    id: str
    name: str
    arguments: Any


@dataclass(frozen=True)
class ToolResult:
    call_id: str
    content: str
    is_error: bool = False
    images: tuple[Image, ...] = ()
    """They show nothing that `content` does not, so an agent that cannot see may ignore them."""


@dataclass(frozen=True)
class Usage:
    """`input_tokens` includes cached ones. A cost of None is unknown, which is not zero."""

    input_tokens: int = 0
    output_tokens: int = 0
    cached_tokens: int = 0
    cost: float | None = None
    estimated: bool = False
    """The tokens were worked out from the text's length, not reported by a model."""


@dataclass(frozen=True)
class Reply:
    """One model turn. Text is read only on `end_turn`, and tools run only on `tool_use`."""

    text: str = ""
    tool_calls: tuple[ToolCall, ...] = ()
    stop_reason: str = END_TURN
    usage: Usage = Usage()
    blocks: Any = None
    """The provider's own form of this turn, as JSON values. It gets them back unchanged."""
    retried: tuple[str, ...] = ()
    """Why each earlier attempt at this turn failed."""


@dataclass(frozen=True)
class Prompt:
    """One turn sent to the model."""

    text: str = ""
    tool_results: tuple[ToolResult, ...] = ()


Message = Prompt | Reply


@dataclass(frozen=True)
class Request:
    """Within a conversation `messages` only grows, and `system`, `tools` and `answer_schema` never change.

    `system` states the schema too, for servers that ignore a structured-output setting.
    """

    job: AgentJob
    system: str
    messages: tuple[Message, ...]
    tools: tuple[Tool, ...]
    answer_schema: dict[str, Any]
    timeout: float
    """Seconds left before the conversation's deadline."""
    trial: int = 1
    max_tokens: int = MAX_OUTPUT_TOKENS
    """The most that this turn may write, thinking included."""
    effort: str | None = None
    """How hard to think, in the provider's own word. None leaves it to the model."""


class Provider(Protocol):
    def complete(self, request: Request) -> Reply:
        """Answer one turn. It may be called from several threads at once, for different cases.

        Raise `RunStopped` for what would fail every case, such as a wrong key. Any other exception fails this
        case alone, and sends it to a person.
        """
        ...


class ProviderFailure(Exception):
    """A turn that could not be had, with what the attempts at it used."""

    def __init__(self, reason: str, usage: Usage | None = None, retried: tuple[str, ...] = ()) -> None:
        super().__init__(reason)
        self.usage = usage or Usage(cost=0.0)
        self.retried = retried


def checked_reply(reply: object) -> Reply:
    """A user's own agent can return anything. What is malformed fails its case here, and not the run further on."""
    if not isinstance(reply, Reply):
        raise ProviderFailure(f"The provider returned {type(reply).__name__}, not a Reply.", Usage())
    if not _is_usage(reply.usage):
        raise ProviderFailure("The provider's Reply needs a Usage of whole token counts as its usage.", Usage())
    if not isinstance(reply.text, str) or not isinstance(reply.stop_reason, str):
        raise ProviderFailure("The provider's Reply needs strings as its text and stop_reason.", reply.usage)
    if not isinstance(reply.tool_calls, tuple | list) or not all(map(_is_call, reply.tool_calls)):
        wanted = "a tuple of ToolCall, each with strings as its id and name"
        raise ProviderFailure(f"The provider's Reply needs tool_calls to be {wanted}.", reply.usage)
    return reply


def _is_call(call: object) -> bool:
    return isinstance(call, ToolCall) and isinstance(call.id, str) and isinstance(call.name, str)


def _is_usage(usage: object) -> bool:
    return (
        isinstance(usage, Usage)
        and all(isinstance(count, int) for count in (usage.input_tokens, usage.output_tokens, usage.cached_tokens))
        and (usage.cost is None or (isinstance(usage.cost, int | float) and math.isfinite(usage.cost)))
    )


def estimated_tokens(request: Request, reply: Reply | None = None) -> tuple[int, int]:
    """Read and written, from the length of the text."""
    written = len(message_text(reply)) if reply else 0
    read = round(characters(request) / CHARACTERS_PER_TOKEN) + IMAGE_TOKENS * image_count(request)
    return read, round(written / CHARACTERS_PER_TOKEN)


def characters(request: Request) -> int:
    said = sum(len(message_text(message)) for message in request.messages)
    return len(request.system) + said + sum(len(tool.description) for tool in request.tools)


def image_count(request: Request) -> int:
    return sum(
        len(result.images) for each in request.messages if isinstance(each, Prompt) for result in each.tool_results
    )


def message_text(message: Message) -> str:
    if isinstance(message, Prompt):
        return message.text + "".join(result.content for result in message.tool_results)
    return message.text + "".join(f"{call.name}{call.arguments}" for call in message.tool_calls)


def total_usage(usages: list[Usage]) -> Usage:
    costs = [usage.cost for usage in usages if usage.cost is not None]
    return Usage(
        sum(usage.input_tokens for usage in usages),
        sum(usage.output_tokens for usage in usages),
        sum(usage.cached_tokens for usage in usages),
        sum(costs, 0.0) if len(costs) == len(usages) else None,
        any(usage.estimated for usage in usages),
    )
