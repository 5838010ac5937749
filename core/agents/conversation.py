"""The one loop that every agent runs in. It always ends, and a failure is a result, not an exception."""

import time
from dataclasses import dataclass
from functools import cache
from typing import Any, Generic

from pydantic import BaseModel

from casebench.core.agents.finding import Answer, parse_answer
from casebench.core.providers.protocol import (
    ATTEMPT_SECONDS,
    END_TURN,
    MAX_OUTPUT_TOKENS,
    TOOL_USE,
    AgentJob,
    Message,
    Prompt,
    Provider,
    ProviderFailure,
    Reply,
    Request,
    ToolResult,
    Usage,
    checked_reply,
    total_usage,
)
from casebench.data.errors import RunStopped
from casebench.evidence.tools.executor import ToolExecutor

DEADLINE_SECONDS = 2.0 * ATTEMPT_SECONDS
FAILED = "failed"
"""The stop reason of a turn that the provider could not give; its text says why."""
_SPARE_TURNS = 3
"""Beyond one turn per budgeted call: a refused call, the answer, and its correction."""
_STOP_REASONS = {
    "max_tokens": "The answer was cut off at the token limit.",
    "refusal": "The model refused to answer.",
    "model_context_window_exceeded": "The conversation outgrew the model's context window.",
}


@dataclass(frozen=True)
class Task(Generic[Answer]):
    job: AgentJob
    system: str
    opening: str
    schema: type[Answer]
    executor: ToolExecutor | None = None
    trial: int = 1
    deadline_seconds: float = DEADLINE_SECONDS
    max_tokens: int = MAX_OUTPUT_TOKENS
    effort: str | None = None


@dataclass(frozen=True)
class Conversation(Generic[Answer]):
    """It has an `answer` or a `failure`. `corrected` holds the schema error for which a second try was given."""

    messages: tuple[Message, ...]
    answer: Answer | None
    failure: str | None
    corrected: str | None

    @property
    def replies(self) -> list[Reply]:
        return [message for message in self.messages if isinstance(message, Reply)]

    @property
    def usage(self) -> Usage:
        return total_usage([reply.usage for reply in self.replies])


def converse(provider: Provider, task: Task[Answer]) -> Conversation[Answer]:
    messages: list[Message] = [Prompt(task.opening)]
    corrected: str | None = None
    deadline = time.monotonic() + task.deadline_seconds
    turns = (task.executor.most_calls if task.executor else 0) + _SPARE_TURNS

    def ended(answer: Answer | None, failure: str | None = None) -> Conversation[Answer]:
        return Conversation(tuple(messages), answer, failure, corrected)

    for turn in range(1, turns + 1):
        reply = _ask(provider, task, tuple(messages), deadline - time.monotonic())
        messages.append(reply)
        if reply.stop_reason == TOOL_USE and reply.tool_calls and task.executor:
            results = (ToolResult(c.id, *task.executor.call(c.name, c.arguments, turn)) for c in reply.tool_calls)
            messages.append(Prompt(tool_results=tuple(results)))
        elif reply.stop_reason == END_TURN:
            answer, problem = parse_answer(task.schema, reply.text)
            if answer is not None:
                return ended(answer)
            if corrected:
                return ended(None, f"The answer did not fit the schema, even after a correction: {problem}")
            corrected = problem
            messages.append(Prompt(f"That did not fit the schema: {problem}. Reply with the corrected JSON alone."))
        elif reply.stop_reason == FAILED:
            return ended(None, reply.text)
        else:
            unknown = f"The model stopped without an answer, for the reason {reply.stop_reason!r}."
            return ended(None, _STOP_REASONS.get(reply.stop_reason, unknown))
    return ended(None, f"There was no answer within {turns} turns.")


def _ask(provider: Provider, task: Task[Answer], messages: tuple[Message, ...], seconds_left: float) -> Reply:
    """A failure becomes a turn of its own, so that the transcript shows it and a replay meets it again."""
    tools, schema = task.executor.tools if task.executor else (), _json_schema(task.schema)
    request = Request(
        task.job, task.system, messages, tools, schema, seconds_left, task.trial, task.max_tokens, task.effort
    )
    try:
        if seconds_left <= 0:
            raise ProviderFailure(f"There was no answer within {task.deadline_seconds:g} seconds.")
        return checked_reply(provider.complete(request))
    except RunStopped:
        raise
    except ProviderFailure as failure:
        return Reply(str(failure), stop_reason=FAILED, usage=failure.usage, retried=failure.retried)
    except Exception as error:
        return Reply(f"The provider failed with {type(error).__name__}: {error}", stop_reason=FAILED)


@cache
def _json_schema(schema: type[BaseModel]) -> dict[str, Any]:
    return schema.model_json_schema()
