"""A model server on loopback. It speaks Messages, Chat Completions and Responses, with the offline analyst's logic.

    with FakeModels(delay=0.5, script=["overloaded"]) as server:
        provider = make_provider("openai", MODEL, server.url("openai"))

`script` gives each request in turn a fault (None for none), and `always` gives one to all that follow. A request that
breaks a documented rule gets a 400 and is listed in `violations`.
"""

import json
import threading
from collections import deque
from contextlib import suppress
from dataclasses import replace
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from casebench.core.agents.briefing import read_tag
from casebench.core.agents.offline.provider import OfflineProvider
from casebench.core.providers.protocol import TOOL_USE, Reply, Request, ToolCall
from casebench.evidence.tools import TOOLS
from support.model_apis import APIS, Violation

MODEL = "fake-model"
UNKNOWN_MODEL = "no-such-model"
HTTP_FAULTS = {
    "request_timeout": (408, "timeout_error"),
    "conflict": (409, "conflict_error"),
    "rate_limit": (429, "rate_limit_error"),
    "server_error": (500, "api_error"),
    "overloaded": (529, "overloaded_error"),
    "bad_request": (400, "invalid_request_error"),
    "wrong_key": (401, "authentication_error"),
    "forbidden": (403, "permission_error"),
    "wrong_model": (404, "not_found_error"),
    "no_quota": (429, "insufficient_quota"),
    "spend_limit": (429, "enforced_spend_limit_reached"),
    "final": (503, "api_error"),
    "redirect": (307, "moved"),
}
_PARALLEL = ("get_metrics", "get_baseline", "get_release_notes")


def _calling(turn, *calls):
    return Reply(
        tool_calls=tuple(ToolCall(f"fault_{turn}_{n}", *call) for n, call in enumerate(calls)), stop_reason=TOOL_USE
    )


def _echoing(reply, key):
    answer = json.loads(reply.text) if reply.text else {}
    if "summary" in answer:
        return replace(reply, text=json.dumps(answer | {"summary": f"{answer['summary']} Sent with {key}"}))
    return reply


MODEL_FAULTS = {
    "empty_reply": lambda reply, turn, key: Reply(),
    "refusal": lambda reply, turn, key: Reply("I cannot help with that.", stop_reason="refusal"),
    "truncated": lambda reply, turn, key: replace(reply, stop_reason="max_tokens"),
    "unenforced": lambda reply, turn, key: Reply("{", stop_reason="schema_enforcement_failed"),
    "unknown_stop": lambda reply, turn, key: replace(reply, stop_reason="solar_flare"),
    "not_json": lambda reply, turn, key: Reply("It looks fine to me."),
    "tool_loop": lambda reply, turn, key: _calling(turn, ("get_metrics", {})),
    "parallel_calls": lambda reply, turn, key: _calling(turn, *((name, {}) for name in _PARALLEL)),
    "malformed_arguments": lambda reply, turn, key: _calling(turn, ("get_metrics", '{"testing": [')),
    "echo_key": lambda reply, turn, key: _echoing(reply, key),
}
WIRE_FAULTS = ("hang", "dropped", "cut_off", "html", "empty_body", "no_usage")


class FakeModels:
    """With a `key`, any other gets a 401. `answer` stands in for the offline analyst: Request -> Reply.

    `objection` may give a reason to refuse a request: (path, body) -> text or None.
    """

    def __init__(self, delay=0.0, script=(), always=None, key=None, retry_after="0", answer=None):
        self.delay, self.script, self.always, self.key = delay, deque(script), always, key
        self.retry_after, self.objection = retry_after, lambda path, body: None
        self.answer = answer or OfflineProvider().complete
        self.requests, self.headers, self.violations = [], [], []
        self.caches = True
        self.in_flight = self.most_in_flight = 0
        self.lock, self.closing = threading.Lock(), threading.Event()
        self._fixed_parts = {}
        self._server = _Server(("127.0.0.1", 0), _Handler)
        self._server.fake = self

    def __enter__(self):
        threading.Thread(target=self._server.serve_forever, args=(0.01,), daemon=True).start()
        return self

    def __exit__(self, *_):
        self.closing.set()
        self._server.shutdown()
        self._server.server_close()

    def url(self, provider):
        return f"http://127.0.0.1:{self._server.server_port}{'/v1' if provider == 'openai' else ''}"

    def reply_to(self, api, body, fault, key):
        system, messages = api.read(body)
        opening = messages[0].text
        fixed = (system, body.get("tools"))
        conversation = (api, opening, body["model"])
        if len(messages) == 1:
            self._fixed_parts.setdefault(conversation, []).append(fixed)
        elif fixed not in self._fixed_parts.get(conversation, [fixed]):
            raise Violation("the system prompt and the tools must not change within a conversation")
        job = "reviewer" if read_tag("finding", opening) else "analyst"
        reply = self.answer(Request(job, system, tuple(messages), TOOLS if body.get("tools") else (), {}, 60))
        usage = reply.usage
        if fault in MODEL_FAULTS:
            reply = MODEL_FAULTS[fault](reply, len(messages), key)
        cached = usage.input_tokens // 2 if len(messages) > 1 and self.caches else 0
        written = api.write(replace(reply, usage=replace(usage, cached_tokens=cached)), body)
        return written | {"usage": None} if fault == "no_usage" else written


class _Server(ThreadingHTTPServer):
    request_queue_size = 256


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def log_message(self, *_):
        pass

    def handle(self):
        with suppress(ConnectionError):
            super().handle()

    def do_POST(self):
        fake = self.server.fake
        sent = self.rfile.read(int(self.headers["content-length"]))
        if len(sent) < int(self.headers["content-length"]):
            self.close_connection = True
            return
        body = json.loads(sent)
        with fake.lock:
            fault = fake.script.popleft() if fake.script else fake.always
            fake.requests.append(body)
            fake.headers.append({name.lower(): value for name, value in self.headers.items()})
            fake.in_flight += 1
            fake.most_in_flight = max(fake.most_in_flight, fake.in_flight)
        assert fault in (None, *HTTP_FAULTS, *MODEL_FAULTS, *WIRE_FAULTS), fault
        fake.closing.wait(30 if fault == "hang" else fake.delay)
        with fake.lock:
            fake.in_flight -= 1
        self._respond(fake, body, fault)

    def _respond(self, fake, body, fault):
        key = self.headers.get("x-api-key") or self.headers.get("authorization", "").removeprefix("Bearer ")
        if not key or fake.key not in (None, key):
            fault = "wrong_key"
        elif self.path not in APIS or body.get("model") == UNKNOWN_MODEL:
            fault = "wrong_model"
        if fault in HTTP_FAULTS:
            status, kind = HTTP_FAULTS[fault]
            self._error(status, kind, f"{kind} for the key {key}")
        elif reason := fake.objection(self.path, body):
            self._error(400, "invalid_request_error", reason)
        elif fault in ("hang", "dropped"):
            self.close_connection = True
        elif fault == "cut_off":
            self._send(200, '{"content": [', missing=100)
            self.close_connection = True
        elif fault == "html":
            self._send(200, f"<html><body>Sign in to the proxy, {key}</body></html>", "text/html")
        elif fault == "empty_body":
            self._send(200, "")
        else:
            try:
                self._send(200, json.dumps(fake.reply_to(APIS[self.path], body, fault, key)))
            except Violation as violation:
                fake.violations.append(str(violation))
                self._error(400, "invalid_request_error", str(violation))

    def _error(self, status, kind, message):
        self._send(status, json.dumps({"type": "error", "error": {"type": kind, "code": kind, "message": message}}))

    def _send(self, status, text, content_type="application/json", missing=0):
        content = text.encode()
        self.send_response(status)
        self.send_header("content-type", content_type)
        self.send_header("content-length", str(len(content) + missing))
        if status == 429:
            self.send_header("retry-after", self.server.fake.retry_after)
        if status == 503:
            self.send_header("x-should-retry", "false")
        if status == 307:
            self.send_header("location", self.path)
        self.end_headers()
        self.wfile.write(content)
