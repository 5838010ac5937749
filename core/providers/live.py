"""What every live model shares: retries, errors that stop a run, the bill, and keeping the key out of the record."""

import logging
import random
import re
import time
from collections.abc import Callable
from dataclasses import dataclass, replace
from email.utils import parsedate_to_datetime
from types import ModuleType
from typing import Any, Protocol

import httpx2

from casebench.core.providers.context import was_dropped
from casebench.core.providers.endpoints import Endpoint
from casebench.core.providers.prices import Price
from casebench.core.providers.protocol import (
    ATTEMPT_SECONDS,
    END_TURN,
    SETBACK_LOG,
    ProviderFailure,
    Reply,
    Request,
    Usage,
    estimated_tokens,
    total_usage,
)
from casebench.data.errors import RunStopped
from casebench.data.terms import option
from casebench.data.wording import counted, encodable

ATTEMPTS = 5
"""With a first wait of a second that doubles, this rides out about a quarter of a minute of overload."""
_LOG = logging.getLogger(SETBACK_LOG)
_SHORTEST_SECRET = 8
"""A shorter key is a placeholder such as "ollama"; blanking it would damage ordinary words."""
_QUOTED_CHARACTERS = 300
_PASSING_STATUSES = (408, 409, 429)
_NO_CREDIT = re.compile("insufficient_quota|billing_|credit balance|spend_limit|budget_exceeded", re.IGNORECASE)
_NO_MODEL = re.compile("model_not_found|invalid model|model \\S+ (not found|does not exist)", re.IGNORECASE)


@dataclass(frozen=True)
class Tokens:
    """As a server counted them. `input` includes both kinds of cached token."""

    input: int
    output: int
    cached: int = 0
    cache_write: int = 0


class Dialect(Protocol):
    """One API's wire format. `read` and `tokens` may raise on a body of another shape."""

    drops_silently: bool
    """Servers that speak it are known to cut a prompt that is too long, without an error."""

    def send(self, request: Request, seconds: float) -> httpx2.Response:
        """The response, whatever its status. With none, it raises the transport's error."""
        ...

    def read(self, body: Any) -> Reply: ...

    def tokens(self, usage: Any) -> Tokens: ...


class Setback(Exception):
    """An attempt that failed, where another may succeed. An `unanswered` one may be billed for a lost reply."""

    def __init__(
        self,
        reason: str,
        usage: Usage | None = None,
        *,
        wait: float = 0,
        connected: bool = True,
        unanswered: bool = False,
    ) -> None:
        super().__init__(reason)
        self.usage = usage or Usage(cost=0.0)
        self.wait, self.connected, self.unanswered = wait, connected, unanswered


@dataclass(frozen=True)
class LiveProvider:
    dialect: Dialect
    endpoint: Endpoint
    model: str
    price: Price | None
    sleep: Callable[[float], None] = time.sleep
    attempt_seconds: float = ATTEMPT_SECONDS
    on_setback: Callable[[Setback], None] = lambda _: None

    def complete(self, request: Request) -> Reply:
        deadline = time.monotonic() + request.timeout
        setbacks: list[Setback] = []
        while True:
            retried, spent = tuple(map(str, setbacks)), [setback.usage for setback in setbacks]
            try:
                reply = self._attempt(request, min(max(deadline - time.monotonic(), 0.001), self.attempt_seconds))
                return replace(reply, usage=total_usage([*spent, reply.usage]), retried=retried)
            except ProviderFailure as failure:
                raise ProviderFailure(str(failure), total_usage([*spent, failure.usage]), retried) from None
            except Setback as setback:
                setbacks.append(setback)
                self.on_setback(setback)
            # The jitter keeps cases that were refused together from coming back together.
            wait = max(setbacks[-1].wait, 2 ** len(retried) * random.uniform(0.75, 1))
            if len(setbacks) == ATTEMPTS or wait >= deadline - time.monotonic():
                _LOG.warning("%s That was the last attempt.", setbacks[-1])
                raise self._giving_up(setbacks)
            _LOG.warning("%s Attempt %d of %d follows.", setbacks[-1], len(setbacks) + 1, ATTEMPTS)
            self.sleep(wait)

    def _giving_up(self, setbacks: list[Setback]) -> Exception:
        last = setbacks[-1]
        if not any(setback.connected for setback in setbacks):
            return RunStopped(f"{last} Check that the server at {self.endpoint.url} is running and can be reached.")
        why = f"Gave up after {ATTEMPTS} attempts." if len(setbacks) == ATTEMPTS else "No time was left to try again."
        usage = total_usage([setback.usage for setback in setbacks])
        return ProviderFailure(f"{last} {why}", usage, tuple(map(str, setbacks[:-1])))

    def _attempt(self, request: Request, seconds: float) -> Reply:
        try:
            response = self.dialect.send(request, seconds)
        except (httpx2.ConnectError, httpx2.ConnectTimeout, httpx2.ProxyError) as error:
            raise Setback(f"No connection could be made: {self._quoted(str(error))}.", connected=False) from None
        # A request that was sent may be billed though its reply never came, so its input is counted.
        except httpx2.RequestError as error:
            timed_out = isinstance(error, httpx2.TimeoutException)
            why = (
                f"The request timed out after {counted(round(seconds, 2), 'second')}."
                if timed_out
                else "The connection was dropped."
            )
            raise Setback(why, self._estimate(request), unanswered=True) from None
        if not response.is_success:
            raise self._refusal(response)
        try:
            body = self._without_key(response.json())
            reply = self.dialect.read(body)
        except (ValueError, LookupError, TypeError, AttributeError):
            sent = f"not a model's reply: {self._quoted(response.text)}" if response.text.strip() else "empty"
            raise Setback(f"The server's response was {sent}.") from None
        usage = self._usage(request, reply, body)
        if not self.endpoint.hosted and was_dropped(request, usage, likely=self.dialect.drops_silently):
            raise ProviderFailure(
                f"The server dropped part of the evidence: it read {usage.input_tokens:,} tokens of a prompt of about "
                f"{estimated_tokens(request)[0]:,}. Give it a context of 32,768 tokens or more; in Ollama, set "
                "OLLAMA_CONTEXT_LENGTH.",
                usage,
            )
        if reply.stop_reason == "schema_enforcement_failed":
            raise Setback("The server could not hold the reply to its schema.", usage)
        if reply.stop_reason == END_TURN and not reply.text.strip():
            raise Setback("The model's reply was empty.", usage)
        return replace(reply, usage=usage)

    def _refusal(self, response: httpx2.Response) -> Exception:
        status, url, variable = response.status_code, self.endpoint.url, self.endpoint.key_variable
        said = f"HTTP {status}: {self._quoted(_error_message(response)) or response.reason_phrase}"
        if status == 401:
            # The server's words are left out, since some servers quote part of the key.
            return RunStopped(f"{url} did not accept the key (HTTP 401). Set {variable} to a valid key.")
        if status == 402 or _NO_CREDIT.search(response.text):
            return RunStopped(
                f"The account at {url} has no credit or quota left, or is at its spend limit ({said}). "
                "Raise it, then resume."
            )
        if status == 403:
            return RunStopped(f'{url} refused access to "{self.model}" ({said}). Check what {variable} may use.')
        if status == 404 or (status == 400 and _NO_MODEL.search(response.text)):
            also = "" if self.endpoint.hosted else f" and {option('base_url')}"
            if also and response.url.path.endswith("/responses"):
                also += f", and that the server speaks this {option('api')}"
            return RunStopped(f'{url} has no model "{self.model}" ({said}). Check {option("model")}{also}.')
        if 300 <= status < 400:
            return RunStopped(f"{url} redirects elsewhere (HTTP {status}). Pass that address as {option('base_url')}.")
        if (status in _PASSING_STATUSES or status >= 500) and response.headers.get("x-should-retry") != "false":
            return Setback(f"The server answered {said}.", wait=_retry_after(response))
        other_api = "responses" in said.lower() and response.url.path.endswith("/completions")
        return ProviderFailure(
            f"The server refused the request with {said}." + f" Try {option('api', 'responses')}." * other_api
        )

    def _usage(self, request: Request, reply: Reply, body: Any) -> Usage:
        try:
            used = self.dialect.tokens(body["usage"])
        except (ValueError, LookupError, TypeError, AttributeError):
            return self._estimate(request, reply)
        cost = self.price.cost(used.input, used.output, used.cached, used.cache_write) if self.price else None
        return Usage(used.input, used.output, used.cached, cost)

    def _estimate(self, request: Request, reply: Reply | None = None) -> Usage:
        read, written = estimated_tokens(request, reply)
        return Usage(read, written, cost=self.price.cost(read, written) if self.price else None, estimated=True)

    def _quoted(self, text: str) -> str:
        """A server's words, as one short printable line."""
        words = " ".join(self._without_key(text).split())
        return "".join(filter(str.isprintable, words))[:_QUOTED_CHARACTERS].rstrip(".")

    def _without_key(self, value: Any) -> Any:
        if isinstance(value, dict):
            return {self._without_key(name): self._without_key(item) for name, item in value.items()}
        if isinstance(value, list):
            return [self._without_key(item) for item in value]
        if not isinstance(value, str):
            return value
        text = encodable(value)
        return text.replace(self.endpoint.key, "[key]") if len(self.endpoint.key) >= _SHORTEST_SECRET else text


def http_client(endpoint: Endpoint) -> httpx2.Client:
    """Neither a redirect nor a proxy for a local server may take the data somewhere that the user was not shown."""
    unbounded = httpx2.Limits(max_connections=None, max_keepalive_connections=None)
    return httpx2.Client(follow_redirects=False, trust_env=not endpoint.on_this_machine, limits=unbounded)


def post(sdk: ModuleType, create: Callable[..., Any], fields: dict[str, Any], seconds: float) -> httpx2.Response:
    """`Dialect.send` for an SDK's raw call. The makers' SDKs name their errors alike, and wrap the transport's."""
    try:
        response: httpx2.Response = create(**fields, timeout=seconds).http_response
    except sdk.APIStatusError as error:
        response = error.response
    except sdk.APIConnectionError as error:
        cause = error.__cause__
        raise (cause if isinstance(cause, httpx2.RequestError) else httpx2.RequestError(type(error).__name__)) from None
    return response


def _error_message(response: httpx2.Response) -> str:
    try:
        error = response.json()["error"]
        return str(error["message"] if isinstance(error, dict) else error)
    except (ValueError, LookupError, TypeError):
        return response.text


def _retry_after(response: httpx2.Response) -> float:
    """In seconds. The header holds either seconds or a date."""
    header = response.headers.get("retry-after", "")
    if re.fullmatch(r"\d+(\.\d+)?", header):
        return float(header)
    try:
        return float(parsedate_to_datetime(header).timestamp() - time.time())
    except ValueError:
        return 0
