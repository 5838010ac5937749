"""The server's side of each model API: the rules that a request must keep, and the shape of a reply."""

import hashlib
import json
from dataclasses import replace

from casebench.core.providers.protocol import Image, Prompt, Reply, ToolCall, ToolResult

_BOUNDS = {"minimum", "maximum", "exclusiveMinimum", "exclusiveMaximum", "minLength", "maxLength", "maxItems"}


class Violation(Exception):
    pass


def _require(condition, rule):
    if not condition:
        raise Violation(rule)


def _schemas_within(schema):
    yield schema
    named = [*schema.get("properties", {}).values(), *schema.get("$defs", {}).values()]
    for inner in [*named, *schema.get("anyOf", ()), *([schema["items"]] if "items" in schema else ())]:
        yield from _schemas_within(inner)


def _check_schema(schema, unsupported, all_required):
    for part in _schemas_within(schema):
        _require(not part.keys() & unsupported, f"unsupported schema keywords: {part.keys() & unsupported}")
        if part.get("type") == "object":
            _require(part.get("additionalProperties") is False, "objects must be closed")
            _require(not all_required or set(part["required"]) == set(part["properties"]), "all must be required")


def _check_turns(messages):
    _require(messages and isinstance(messages[0], Prompt), "the user speaks first")
    _require(isinstance(messages[-1], Prompt), "prefill is not supported")
    for before, after in zip([Prompt(), *messages], messages, strict=False):
        asked = sorted(call.id for call in getattr(before, "tool_calls", ()))
        answered = sorted(result.call_id for result in getattr(after, "tool_results", ()))
        _require(asked == answered, "every tool call must be answered in the next message")


def _add_result(messages, call_id, content):
    earlier = messages.pop().tool_results if getattr(messages[-1], "tool_results", ()) else ()
    parts = content if isinstance(content, list) else [{"type": "input_text", "text": content}]
    _require([part["type"] for part in parts] == ["input_text", *["input_image"] * (len(parts) - 1)], "unknown part")
    text, images = parts[0]["text"], tuple(_image(part["image_url"]) for part in parts[1:])
    messages.append(Prompt(tool_results=(*earlier, ToolResult(call_id, text, text.startswith('{"error"'), images))))


def _image(url):
    media_type, marked, data = url.removeprefix("data:").partition(";base64,")
    _require(marked, "an image is a data URL")
    return Image(media_type, data)


def _signature(calls):
    return hashlib.sha256(repr([(call.id, call.name) for call in calls]).encode()).hexdigest()


def _check_reasoning(signatures, calls):
    if calls:
        _require(signatures == [_signature(calls)], "a turn with tool calls must come back with its reasoning")


def _arguments(call):
    return call.arguments if isinstance(call.arguments, str) else json.dumps(call.arguments)


class Messages:
    def read(self, body):
        _require(not body.keys() & {"temperature", "top_p", "top_k"}, "sampling parameters are not supported")
        _require(body.get("max_tokens", 0) > 0, "max_tokens is required")
        _require(body.get("tool_choice", {}).get("type") not in ("any", "tool"), "a tool cannot be forced")
        _require(json.dumps(body).count('"cache_control":') <= 4, "at most four cache marks")
        _require(sum(bool(tool.get("strict")) for tool in body.get("tools", ())) < 7, "the grammar is too large")
        schemas = [tool["input_schema"] for tool in body.get("tools", ()) if tool.get("strict")]
        if answer_format := body.get("output_config", {}).get("format"):
            _require(answer_format["type"] == "json_schema", "the format must be json_schema")
            schemas.append(answer_format["schema"])
        for schema in schemas:
            _check_schema(schema, _BOUNDS | {"oneOf"}, all_required=False)
        messages = [self._message(message["role"], message["content"]) for message in body["messages"]]
        _check_turns(messages)
        return "".join(block["text"] for block in body["system"]), messages

    def _message(self, role, blocks):
        def of(kind):
            return [block for block in blocks if block["type"] == kind]

        _require(blocks and all(block["text"] for block in of("text")), "content must not be empty")
        text = "".join(block["text"] for block in of("text")[-1:])
        if role == "assistant":
            calls = tuple(ToolCall(block["id"], block["name"], block["input"]) for block in of("tool_use"))
            _check_reasoning([block["signature"] for block in of("thinking")], calls)
            return Reply(text, calls)
        results = of("tool_result")
        _require(role == "user" and blocks[: len(results)] == results, "tool results come first, from the user")
        return Prompt(text, tuple(map(self._result, results)))

    def _result(self, block):
        first, *rest = [{"text": block["content"]}] if isinstance(block["content"], str) else block["content"]
        _require(all((part["type"], part["source"]["type"]) == ("image", "base64") for part in rest), "unknown block")
        images = tuple(Image(part["source"]["media_type"], part["source"]["data"]) for part in rest)
        return ToolResult(block["tool_use_id"], first["text"], block["is_error"], images)

    def write(self, reply, body):
        content = [{"type": "thinking", "thinking": "Weighing it.", "signature": _signature(reply.tool_calls)}]
        content += [{"type": "text", "text": text} for text in ("Here it is.", reply.text)] if reply.text else []
        content += [{"type": "tool_use", "id": c.id, "name": c.name, "input": c.arguments} for c in reply.tool_calls]
        used = reply.usage
        written = used.input_tokens // 4
        usage = {
            "input_tokens": used.input_tokens - used.cached_tokens - written,
            "cache_read_input_tokens": used.cached_tokens or None,
            "cache_creation_input_tokens": written or None,
            "output_tokens": used.output_tokens,
        }
        head = {"id": "msg_1", "type": "message", "role": "assistant", "model": body["model"]}
        return head | {"content": content, "stop_reason": reply.stop_reason, "usage": usage}


class ChatCompletions:
    def read(self, body):
        _require(len(body.keys() & {"max_tokens", "max_completion_tokens"}) == 1, "one limit on the answer is needed")
        _require(not (body.get("tools") and body.get("response_format")), "response_format suppresses tool calls")
        if "response_format" in body:
            _check_schema(body["response_format"]["json_schema"]["schema"], {"default", "oneOf"}, all_required=True)
        system, *turns = body["messages"]
        _require(system["role"] == "system", "the system prompt comes first")
        messages = []
        for turn in turns:
            if turn["role"] == "tool":
                _require(isinstance(turn["content"], str), "a tool's message holds only text")
                _add_result(messages, turn["tool_call_id"], turn["content"])
            elif isinstance(turn["content"], list):
                first, *rest = messages.pop().tool_results
                images = tuple(_image(part["image_url"]["url"]) for part in turn["content"])
                messages.append(Prompt(tool_results=(replace(first, images=images), *rest)))
            elif turn["role"] == "assistant":
                messages.append(Reply(turn["content"], tuple(map(self._call, turn.get("tool_calls", ())))))
            else:
                messages.append(Prompt(turn["content"]))
        _check_turns(messages)
        return system["content"], messages

    def _call(self, call):
        try:
            return ToolCall(call["id"], call["function"]["name"], json.loads(call["function"]["arguments"]))
        except ValueError:
            raise Violation("the arguments of earlier tool calls must be JSON") from None

    def write(self, reply, body):
        refused = reply.stop_reason == "refusal"
        message = {"role": "assistant", "content": None, "refusal" if refused else "content": reply.text or None}
        if reply.tool_calls:
            message["tool_calls"] = [
                {"id": call.id, "type": "function", "function": {"name": call.name, "arguments": _arguments(call)}}
                for call in reply.tool_calls
            ]
        reasons = {"end_turn": "stop", "refusal": "stop", "tool_use": "tool_calls", "max_tokens": "length"}
        choice = {"index": 0, "message": message, "finish_reason": reasons.get(reply.stop_reason, reply.stop_reason)}
        usage = {
            "prompt_tokens": reply.usage.input_tokens,
            "completion_tokens": reply.usage.output_tokens,
            "prompt_tokens_details": {"cached_tokens": reply.usage.cached_tokens},
        }
        return {
            "id": "chat_1",
            "object": "chat.completion",
            "model": body["model"],
            "choices": [choice],
            "usage": usage,
        }


class Responses:
    def read(self, body):
        _require(not body.keys() & {"max_tokens", "messages", "response_format"}, "unknown parameter")
        _require(all("name" in tool for tool in body.get("tools", ())), "a tool's name is at its top level")
        _check_schema(body["text"]["format"]["schema"], {"default", "oneOf"}, all_required=True)
        messages, signatures = [], []
        for item in body["input"]:
            kind = item.get("type", "message")
            if kind == "function_call_output":
                if isinstance(messages[-1], Reply) and "include" in body:
                    _check_reasoning(signatures[-1:], messages[-1].tool_calls)
                _add_result(messages, item["call_id"], item["output"])
            elif item.get("role") == "user":
                messages.append(Prompt(item["content"]))
            else:
                turn = messages.pop() if isinstance(messages[-1], Reply) else Reply()
                _require(kind != "reasoning" or "encrypted_content" in item, "the item was not stored")
                signatures += [item["encrypted_content"]] if kind == "reasoning" else []
                call = [ToolCall(item["call_id"], item["name"], item["arguments"])] if kind == "function_call" else []
                messages.append(Reply(tool_calls=(*turn.tool_calls, *call)))
        _check_turns(messages)
        return body["instructions"], messages

    def write(self, reply, body):
        encrypted = {"encrypted_content": _signature(reply.tool_calls)} if "include" in body else {}
        output = [{"type": "reasoning", "id": "rs_1", "summary": [], **encrypted}]
        if reply.text:
            refused = reply.stop_reason == "refusal"
            part = (
                {"type": "refusal", "refusal": reply.text} if refused else {"type": "output_text", "text": reply.text}
            )
            output.append({"type": "message", "role": "assistant", "content": [part]})
        output += [
            {"type": "function_call", "call_id": call.id, "name": call.name, "arguments": _arguments(call)}
            for call in reply.tool_calls
        ]
        ending = {"status": "completed", "incomplete_details": None}
        if reply.stop_reason not in ("end_turn", "tool_use", "refusal"):
            reason = "max_output_tokens" if reply.stop_reason == "max_tokens" else reply.stop_reason
            ending = {"status": "incomplete", "incomplete_details": {"reason": reason}}
        usage = {
            "input_tokens": reply.usage.input_tokens,
            "output_tokens": reply.usage.output_tokens,
            "input_tokens_details": {"cached_tokens": reply.usage.cached_tokens, "cache_write_tokens": 0},
        }
        return {"id": "resp_1", "object": "response", "model": body["model"], "output": output, "usage": usage} | ending


APIS = {"/v1/messages": Messages(), "/v1/chat/completions": ChatCompletions(), "/v1/responses": Responses()}
