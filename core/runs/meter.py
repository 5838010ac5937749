"""Counting what a live run spends as it spends it, and holding it under a cap."""

import json
import math
import threading
import time
from collections.abc import Callable, Hashable, Iterable
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING

from casebench.core.domain.runs import Spend
from casebench.core.domain.spec import OFFLINE, RunSpec
from casebench.core.providers.prices import Price, price_of
from casebench.core.providers.protocol import (
    ATTEMPT_SECONDS,
    MAX_OUTPUT_TOKENS,
    AgentJob,
    Prompt,
    Provider,
    ProviderFailure,
    Reply,
    Request,
    Usage,
    checked_reply,
    message_text,
    total_usage,
)
from casebench.core.runs.breaker import Breaker
from casebench.core.runs.pace import Throttle
from casebench.data.errors import InputError, RunStopped
from casebench.data.terms import option

if TYPE_CHECKING:
    from casebench.core.providers.live import Setback

Prices = dict[AgentJob, Price | None]
_FRAMING_TOKENS = 1000
"""What a server adds around the messages, such as its own instructions on tools."""
_POLL_SECONDS = 0.1


class CapReached(RunStopped):
    """The next call could take the spending past the cap."""


class Abandoned(RunStopped):
    """The run is stopping for a reason that arose elsewhere."""


def prices_of(spec: RunSpec) -> Prices:
    """Of the agents that a live provider answers."""
    models: dict[AgentJob, str | None] = {"analyst": spec.model}
    if spec.review_agent == "same":
        models["reviewer"] = spec.review_model or spec.model
    priced = spec.provider != OFFLINE and not spec.own_agent
    return {job: price_of(model, spec.base_url) if priced and model else None for job, model in models.items()}


def check_cap(spec: RunSpec, max_cost: float | None) -> None:
    if max_cost is None:
        return
    if not 0 <= max_cost < math.inf:
        raise InputError(f"{option('max_cost')} is an amount in US dollars, and cannot be {max_cost:g}.")
    if spec.live and (unpriced := [job for job, price in prices_of(spec).items() if price is None]):
        what = spec.review_model if unpriced == ["reviewer"] else spec.producer
        raise InputError(
            f"{option('max_cost')} cannot be kept: there is no price for {what}. Leave it out. A run "
            f"that you start yourself can be bounded with {option('limit')}."
        )


def committed(spend: Spend, prices: Iterable[Price | None]) -> float:
    """What counts against a cap. Tokens whose cost was not reported count at the dearest price."""
    dearest = max((_at_most(price, spend.input_tokens, spend.output_tokens) for price in prices if price), default=0.0)
    return (dearest if spend.cost is None else spend.cost) + (spend.unanswered_cost or 0.0)


def request_bytes(request: Request) -> int:
    """Everything that could be billed, schemas and IDs included, since a cap needs an upper bound."""
    parts = [request.system, json.dumps(request.answer_schema)]
    parts += [tool.name + tool.description + json.dumps(tool.input_schema) for tool in request.tools]
    for message in request.messages:
        parts.append(message_text(message))
        if isinstance(message, Prompt):
            parts += [result.call_id for result in message.tool_results]
            parts += [image.data for result in message.tool_results for image in result.images]
        else:
            parts += [call.id for call in message.tool_calls]
    return len("".join(parts).encode(errors="replace"))


def worst_case(price: Price, request: Request) -> float:
    """No token is shorter than a byte. Earlier replies count again, because their hidden thinking is sent back."""
    thinking = sum(message.usage.output_tokens for message in request.messages if isinstance(message, Reply))
    read = request_bytes(request) + thinking + _FRAMING_TOKENS
    return _at_most(price, read, request.max_tokens)


def _at_most(price: Price, read: int, written: int) -> float:
    return max(price.cost(read, written), price.cost(read, written, cache_write_tokens=read))


class Meter:
    """Every live call of a run passes through it. Each case has a tab, which is open until its result is stored."""

    def __init__(
        self,
        prices: Prices,
        stop: threading.Event,
        cap: float | None = None,
        earlier: float = 0.0,
        max_tokens: int = MAX_OUTPUT_TOKENS,
        pace: Throttle | None = None,
    ) -> None:
        self.breaker = Breaker()
        self._prices, self._stop, self._pace = prices, stop, pace
        self._room = math.inf if cap is None else cap - earlier
        self._changed = threading.Condition()
        self._mine = threading.local()
        self._tabs: dict[Hashable, list[Usage]] = {}
        self._in_flight: dict[Hashable, float] = {}
        self._lost: list[float] = []
        self._under_way = 0
        self._dearest = max((price.cost(0, max_tokens) for price in prices.values() if price), default=0.0)

    def begin(self, case: Hashable) -> None:
        """Near the cap fewer cases start, so that the rest of the money finishes some and is not spread over many.

        After a row of failures none starts. The cases under way then show whether the server answers any.
        """

        def may_start() -> bool:
            if self.breaker.tripped or (self._pace and self._under_way >= self._pace.at_once):
                return False
            return self._dearest * (self._under_way + 1) <= self._room

        with self._changed:
            self._wait_until(lambda: not self._under_way or may_start())
            if self.breaker.tripped:
                raise self.breaker.stopped()
            self._under_way += 1
            self._tabs[case] = []
        self._mine.case, self._mine.failure = case, None

    def end(self) -> None:
        with self._changed:
            if not self._stop.is_set():
                self.breaker.hear(self._mine.failure)
            self._under_way -= 1
            self._changed.notify_all()

    def stored(self, cases: Iterable[Hashable]) -> None:
        with self._changed:
            for case in cases:
                del self._tabs[case]

    def unstored(self) -> Spend:
        with self._changed:
            used = total_usage([usage for tab in self._tabs.values() for usage in tab])
            unanswered = [*self._lost, *self._in_flight.values()]
            at_most = sum(unanswered) if all(self._prices.values()) or not unanswered else None
            return Spend(used.input_tokens, used.output_tokens, used.cost, len(unanswered), at_most, used.estimated)

    def call(self, provider: Provider, request: Request, *, by_sdk: bool) -> Reply:
        """An own agent's failure concerns its case alone. One that came `by_sdk` may concern them all."""
        price = self._prices.get(request.job)
        self._mine.worst, self._mine.attempts = worst_case(price, request) if price else 0.0, []
        self._reserve()
        try:
            reply = checked_reply(provider.complete(request))
        except RunStopped:
            self._settle(total_usage(self._mine.attempts))
            raise
        except Exception as error:
            failure = error if isinstance(error, ProviderFailure) else ProviderFailure(repr(error), Usage())
            self._mine.failure = failure if by_sdk else None
            self._settle(failure.usage)
            raise
        with self._changed:
            if self._pace:
                self._pace.answered(time.monotonic() - self._mine.sent_at)
        self._settle(reply.usage)
        return reply

    def set_back(self, setback: "Setback") -> None:
        """A reply that never came may have been as long as allowed, so all of its reserve counts against the cap."""
        with self._changed:
            reserved, cost = self._in_flight.pop(self._mine.case), setback.usage.cost or 0.0
            self._mine.attempts.append(setback.usage)
            self._tabs[self._mine.case].append(setback.usage)
            self._lost += [reserved - cost] if setback.unanswered else []
            self._room -= reserved if setback.unanswered else cost
            if self._pace and setback.unanswered:
                self._pace.unanswered()
            self._changed.notify_all()

    def before_retry(self, seconds: float) -> None:
        self._stop.wait(seconds)
        self._reserve()

    def _reserve(self) -> None:
        worst = self._mine.worst

        def fits() -> bool:
            return bool(sum(self._in_flight.values()) + worst <= self._room)

        with self._changed:
            self._dearest = max(self._dearest, worst)
            # A call that is still out may come back cheaper than its reserve.
            self._wait_until(lambda: fits() or not self._in_flight)
            if not fits():
                raise CapReached(
                    f"The next call could cost up to ${worst:,.4f}, which {option('max_cost')} leaves no room for."
                )
            self._in_flight[self._mine.case] = worst
        self._mine.sent_at = time.monotonic()

    def _settle(self, usage: Usage) -> None:
        """`usage` is that of the whole turn, and takes the place of its failed attempts on the tab."""
        with self._changed:
            reserved, tab = self._in_flight.pop(self._mine.case, 0.0), self._tabs[self._mine.case]
            tab[len(tab) - len(self._mine.attempts) :] = [usage]
            counted = total_usage(self._mine.attempts).cost or 0.0
            self._room -= reserved if usage.cost is None else usage.cost - counted
            self._changed.notify_all()

    def _wait_until(self, ready: Callable[[], bool]) -> None:
        while not (self._stop.is_set() or ready()):
            self._changed.wait(_POLL_SECONDS)
        if self._stop.is_set():
            raise Abandoned


def metered(provider: Provider, meter: Meter, seconds: float = ATTEMPT_SECONDS) -> Provider:
    # Not at the top: the offline path has no use for an HTTP client.
    from casebench.core.providers.live import LiveProvider

    if not isinstance(provider, LiveProvider):
        return _Metered(provider, meter, by_sdk=False)
    # Every attempt at a turn can be billed, and the pause between two is where the next one is reserved.
    watched = replace(provider, sleep=meter.before_retry, on_setback=meter.set_back, attempt_seconds=seconds)
    return _Metered(watched, meter, by_sdk=True)


@dataclass(frozen=True)
class _Metered:
    inner: Provider
    meter: Meter
    by_sdk: bool

    def complete(self, request: Request) -> Reply:
        return self.meter.call(self.inner, request, by_sdk=self.by_sdk)
