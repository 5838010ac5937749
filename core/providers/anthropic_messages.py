"""Claude, through Anthropic's Messages API."""

from typing import Any

import anthropic
import httpx2

from casebench.core.providers.endpoints import Endpoint
from casebench.core.providers.live import Dialect, Tokens, http_client, post
from casebench.core.providers.protocol import Api, Message, Reply, Request, ToolCall, ToolResult

_CACHED = {"type": "ephemeral"}


def dialect(endpoint: Endpoint, model: str, _: Api | None) -> Dialect:
    return Messages(endpoint, model)


class Messages:
    drops_silently = False

    def __init__(self, endpoint: Endpoint, model: str) -> None:
        self._model = model
        self._client = anthropic.Anthropic(
            api_key=endpoint.key, base_url=endpoint.url, max_retries=0, http_client=http_client(endpoint)
        )

    def send(self, request: Request, seconds: float) -> httpx2.Response:
        schema = anthropic.transform_schema(request.answer_schema)
        fields: dict[str, Any] = {
            "model": self._model,
            "max_tokens": request.max_tokens,
            # This mark caches the tools and the system prompt, which every case shares.
            "system": [{"type": "text", "text": request.system, "cache_control": _CACHED}],
            "messages": [_message(message) for message in request.messages],
            "output_config": {"format": {"type": "json_schema", "schema": schema}},
        }
        if request.effort:
            fields["output_config"]["effort"] = request.effort
        if request.tools:
            # Not strict: with the answer's format they can exceed the grammar's limit, and the executor validates.
            fields["tools"] = [
                {"name": tool.name, "description": tool.description, "input_schema": tool.input_schema}
                for tool in request.tools
            ]
            # This one caches the conversation so far, which pays only where more turns will follow.
            fields["cache_control"] = _CACHED
        return post(anthropic, self._client.messages.with_raw_response.create, fields, seconds)

    def read(self, body: Any) -> Reply:
        blocks = body["content"]
        # Any earlier text is what the model said on its way to the answer.
        text = next((block["text"] for block in reversed(blocks) if block["type"] == "text"), "")
        calls = (ToolCall(str(b["id"]), str(b["name"]), b.get("input")) for b in blocks if b["type"] == "tool_use")
        return Reply(text, tuple(calls), str(body["stop_reason"]), blocks=blocks)

    def tokens(self, usage: Any) -> Tokens:
        cached = int(usage.get("cache_read_input_tokens") or 0)
        written = int(usage.get("cache_creation_input_tokens") or 0)
        return Tokens(int(usage["input_tokens"]) + cached + written, int(usage["output_tokens"]), cached, written)


def _message(message: Message) -> dict[str, Any]:
    if isinstance(message, Reply):
        return {"role": "assistant", "content": message.blocks}
    text = [{"type": "text", "text": message.text}] if message.text else []
    results = [
        {"type": "tool_result", "tool_use_id": result.call_id, "content": _content(result), "is_error": result.is_error}
        for result in message.tool_results
    ]
    return {"role": "user", "content": [*results, *text]}


def _content(result: ToolResult) -> str | list[dict[str, Any]]:
    sources = ({"type": "base64", "media_type": image.media_type, "data": image.data} for image in result.images)
    images = [{"type": "image", "source": source} for source in sources]
    return [{"type": "text", "text": result.content}, *images] if images else result.content
