"""OpenAI's two APIs: Chat Completions, which local servers speak, and Responses, for the hosted models."""

import json
from contextlib import suppress
from typing import Any

import httpx2
import openai

from casebench.core.providers.endpoints import Endpoint
from casebench.core.providers.live import Dialect, Tokens, http_client, post
from casebench.core.providers.protocol import END_TURN, MAX_OUTPUT_TOKENS, TOOL_USE, Message, Reply, Request, ToolCall
from casebench.evidence.tools.tool import Tool

_STOP_REASONS = {
    "stop": END_TURN,
    "completed": END_TURN,
    "tool_calls": TOOL_USE,
    "length": "max_tokens",
    "max_output_tokens": "max_tokens",
    "content_filter": "refusal",
}
_Json = dict[str, Any]


def dialect(endpoint: Endpoint, model: str) -> Dialect:
    return Responses(endpoint, model) if endpoint.hosted else ChatCompletions(endpoint, model)


class _Api:
    def __init__(self, endpoint: Endpoint, model: str) -> None:
        self._model = model
        self._client = openai.OpenAI(
            api_key=endpoint.key, base_url=endpoint.url, max_retries=0, http_client=http_client(endpoint)
        )
        if not endpoint.hosted:
            self._client.organization = self._client.project = None


class ChatCompletions(_Api):
    def send(self, request: Request, seconds: float) -> httpx2.Response:
        history = [part for message in request.messages for part in _chat_messages(message)]
        fields: _Json = {
            "model": self._model,
            "max_completion_tokens": MAX_OUTPUT_TOKENS,
            "messages": [{"role": "system", "content": request.system}, *history],
        }
        # Never both: llama.cpp makes no tool call once it has a response format.
        if request.tools:
            fields["tools"] = [{"type": "function", "function": _function(tool)} for tool in request.tools]
        else:
            fields["response_format"] = {"type": "json_schema", "json_schema": _answer_format(request)}
        return post(openai, self._client.chat.completions.with_raw_response.create, fields, seconds)

    def read(self, body: Any) -> Reply:
        choice = body["choices"][0]
        message = choice["message"]
        calls = tuple(
            _call(call.get("id") or f"call_{number}", call["function"])
            for number, call in enumerate(message.get("tool_calls") or (), 1)
        )
        content = message.get("content") or ""
        text = content if isinstance(content, str) else "".join(part.get("text", "") for part in content)
        return _reply(text, calls, choice["finish_reason"], message.get("refusal"), message)

    def tokens(self, usage: Any) -> Tokens:
        return _tokens(usage["prompt_tokens"], usage["completion_tokens"], usage.get("prompt_tokens_details"))


class Responses(_Api):
    def send(self, request: Request, seconds: float) -> httpx2.Response:
        fields: _Json = {
            "model": self._model,
            "max_output_tokens": MAX_OUTPUT_TOKENS,
            "instructions": request.system,
            "input": [item for message in request.messages for item in _input_items(message)],
            "text": {"format": {"type": "json_schema", **_answer_format(request)}},
            # Nothing is kept at OpenAI, so the model's reasoning has to travel with the conversation.
            "store": False,
            "include": ["reasoning.encrypted_content"],
        }
        if request.tools:
            fields["tools"] = [{"type": "function", "strict": False, **_function(tool)} for tool in request.tools]
        return post(openai, self._client.responses.with_raw_response.create, fields, seconds)

    def read(self, body: Any) -> Reply:
        items = body["output"]
        # Commentary is what a model says on its way to the answer.
        said = [item for item in items if item["type"] == "message" and item.get("phase") != "commentary"]
        parts = [part for item in said for part in item["content"]]
        text = "".join(part["text"] for part in parts if part["type"] == "output_text")
        refusal = "".join(part["refusal"] for part in parts if part["type"] == "refusal")
        calls = tuple(_call(item["call_id"], item) for item in items if item["type"] == "function_call")
        reason = (body.get("incomplete_details") or {}).get("reason") or body["status"]
        if reason == "failed":
            raise ValueError("The response failed on the server.")
        return _reply(text, calls, reason, refusal, items)

    def tokens(self, usage: Any) -> Tokens:
        return _tokens(usage["input_tokens"], usage["output_tokens"], usage.get("input_tokens_details"))


def _function(tool: Tool) -> _Json:
    return {"name": tool.name, "description": tool.description, "parameters": tool.input_schema}


def _answer_format(request: Request) -> _Json:
    return {"name": "answer", "strict": True, "schema": _strict(request.answer_schema)}


def _strict(schema: _Json) -> _Json:
    """Strict mode wants every object closed, every property required, and no defaults."""
    strict = {keyword: value for keyword, value in schema.items() if keyword != "default"}
    for keyword in strict.keys() & {"properties", "$defs"}:
        strict[keyword] = {name: _strict(inner) for name, inner in strict[keyword].items()}
    if "anyOf" in strict:
        strict["anyOf"] = [_strict(inner) for inner in strict["anyOf"]]
    if "items" in strict:
        strict["items"] = _strict(strict["items"])
    if "properties" in strict:
        strict |= {"required": list(strict["properties"]), "additionalProperties": False}
    return {"$ref": strict["$ref"]} if "$ref" in strict else strict


def _call(call_id: object, function: _Json) -> ToolCall:
    """Arguments that are not JSON are passed on as they came, for the executor to refuse."""
    arguments = function.get("arguments") or "{}"
    with suppress(ValueError, TypeError):
        arguments = json.loads(arguments)
    return ToolCall(str(call_id), str(function["name"]), arguments)


def _reply(text: str, calls: tuple[ToolCall, ...], reason: object, refusal: object, blocks: Any) -> Reply:
    if refusal:
        return Reply(str(refusal), stop_reason="refusal", blocks=blocks)
    stop_reason = _STOP_REASONS.get(str(reason), str(reason))
    # Some servers report an ordinary stop after a tool call.
    return Reply(text, calls, TOOL_USE if calls and stop_reason == END_TURN else stop_reason, blocks=blocks)


def _tokens(read: Any, written: Any, details: _Json | None) -> Tokens:
    cached, cache_write = (int((details or {}).get(name) or 0) for name in ("cached_tokens", "cache_write_tokens"))
    return Tokens(int(read), int(written), cached, cache_write)


def _named_arguments(call: ToolCall) -> _Json:
    # Local servers parse the history's arguments for their chat template, and fail on any that are not an object.
    return {"name": call.name, "arguments": json.dumps(call.arguments if isinstance(call.arguments, dict) else {})}


def _chat_messages(message: Message) -> list[_Json]:
    if not isinstance(message, Reply):
        results = [{"role": "tool", "tool_call_id": r.call_id, "content": r.content} for r in message.tool_results]
        return [*results, {"role": "user", "content": message.text}] if message.text else results
    turn: _Json = {"role": "assistant", "content": message.text}
    turn |= {name: value for name, value in (message.blocks or {}).items() if name.startswith("reasoning") and value}
    if message.tool_calls:
        turn["tool_calls"] = [
            {"id": call.id, "type": "function", "function": _named_arguments(call)} for call in message.tool_calls
        ]
    return [turn]


def _input_items(message: Message) -> list[_Json]:
    if isinstance(message, Reply):
        return list(message.blocks)
    results = [
        {"type": "function_call_output", "call_id": r.call_id, "output": r.content} for r in message.tool_results
    ]
    return [*results, {"role": "user", "content": message.text}] if message.text else results
