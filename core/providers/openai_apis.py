"""OpenAI's two APIs: Chat Completions, which local servers speak, and Responses, which current GPT models need."""

import json
from contextlib import suppress
from typing import Any

import httpx2
import openai

from casebench.core.providers.endpoints import Endpoint
from casebench.core.providers.live import Dialect, Tokens, http_client, post
from casebench.core.providers.protocol import (
    END_TURN,
    TOOL_USE,
    Api,
    Message,
    Reply,
    Request,
    ToolCall,
    ToolResult,
)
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


def dialect(endpoint: Endpoint, model: str, api: Api | None) -> Dialect:
    responses = api == "responses" if api else endpoint.hosted
    return (Responses if responses else ChatCompletions)(endpoint, model)


class _Api:
    drops_silently = False

    def __init__(self, endpoint: Endpoint, model: str) -> None:
        self._model, self._refused = model, False
        self._client = openai.OpenAI(
            api_key=endpoint.key, base_url=endpoint.url, max_retries=0, http_client=http_client(endpoint)
        )
        if not endpoint.hosted:
            self._client.organization = self._client.project = None

    def _post(
        self, create: Any, fields: _Json, seconds: float, choices: tuple[_Json, _Json], sign: str
    ) -> httpx2.Response:
        """With the first choice of further fields, until a refusal holds the `sign`. From then on, with the second."""
        if not self._refused:
            response = post(openai, create, fields | choices[0], seconds)
            if response.status_code not in (400, 422) or sign not in response.text.lower():
                return response
            self._refused = True
        return post(openai, create, fields | choices[1], seconds)


class ChatCompletions(_Api):
    def __init__(self, endpoint: Endpoint, model: str) -> None:
        super().__init__(endpoint, model)
        self.drops_silently, self._refused = not endpoint.hosted, endpoint.hosted

    def send(self, request: Request, seconds: float) -> httpx2.Response:
        history = [part for message in request.messages for part in _chat_messages(message)]
        fields: _Json = {"model": self._model, "messages": [{"role": "system", "content": request.system}, *history]}
        if request.effort:
            fields["reasoning_effort"] = request.effort
        # Never both: llama.cpp makes no tool call once it has a response format.
        if request.tools:
            fields["tools"] = [{"type": "function", "function": _function(tool)} for tool in request.tools]
        else:
            fields["response_format"] = {"type": "json_schema", "json_schema": _answer_format(request)}
        # Ollama reads only the first name, and OpenAI's reasoning models refuse it.
        limits = {"max_tokens": request.max_tokens}, {"max_completion_tokens": request.max_tokens}
        create = self._client.chat.completions.with_raw_response.create
        return self._post(create, fields, seconds, limits, "max_completion_tokens")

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
            "max_output_tokens": request.max_tokens,
            "instructions": request.system,
            "input": [item for message in request.messages for item in _input_items(message)],
            "text": {"format": {"type": "json_schema", **_answer_format(request)}},
            "store": False,
        }
        if request.effort:
            fields["reasoning"] = {"effort": request.effort}
        if request.tools:
            fields["tools"] = [{"type": "function", "strict": False, **_function(tool)} for tool in request.tools]
        # Nothing is kept at OpenAI, so reasoning has to travel with the conversation. A model without any refuses that.
        reasoning = {"include": ["reasoning.encrypted_content"]}
        return self._post(
            self._client.responses.with_raw_response.create, fields, seconds, (reasoning, {}), "encrypted"
        )

    def read(self, body: Any) -> Reply:
        items = body["output"]
        # Commentary is what a model says on its way to the answer.
        said = [item for item in items if item["type"] == "message" and item.get("phase") != "commentary"]
        parts = said[-1]["content"] if said else []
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
        # A tool's own message can hold no image.
        images = [{"type": "image_url", "image_url": {"url": url}} for r in message.tool_results for url in _urls(r)]
        said = [{"role": "user", "content": each} for each in (images, message.text) if each]
        return [*results, *said]
    turn: _Json = {"role": "assistant", "content": message.text}
    turn |= {name: value for name, value in (message.blocks or {}).items() if name.startswith("reasoning") and value}
    if message.tool_calls:
        turn["tool_calls"] = [
            {"id": call.id, "type": "function", "function": _named_arguments(call)} for call in message.tool_calls
        ]
    return [turn]


def _input_items(message: Message) -> list[_Json]:
    if isinstance(message, Reply):
        # Without its encrypted content, a piece of reasoning is an ID that a server which stores nothing cannot find.
        return [
            item
            for item in message.blocks
            if item["type"] != "reasoning" or item.get("encrypted_content") or item.get("content")
        ]
    results = [
        {"type": "function_call_output", "call_id": r.call_id, "output": _output(r)} for r in message.tool_results
    ]
    return [*results, {"role": "user", "content": message.text}] if message.text else results


def _output(result: ToolResult) -> str | list[_Json]:
    images = [{"type": "input_image", "image_url": url, "detail": "auto"} for url in _urls(result)]
    return [{"type": "input_text", "text": result.content}, *images] if images else result.content


def _urls(result: ToolResult) -> list[str]:
    return [f"data:{image.media_type};base64,{image.data}" for image in result.images]
