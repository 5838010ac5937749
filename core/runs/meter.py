"""Counting what a live run spends as it spends it, and holding it under a cap."""

import json
import math
import threading
from collections.abc import Callable, Hashable, Iterable
from dataclasses import dataclass, replace

from casebench.core.domain.runs import Spend
from casebench.core.domain.spec import OFFLINE, RunSpec
from casebench.core.providers.prices import Price, price_of
from casebench.core.providers.protocol import (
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
from casebench.data.errors import InputError, RunStopped
from casebench.data.terms import option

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
        else:
            parts += [call.id for call in message.tool_calls]
    return len("".join(parts).encode(errors="replace"))


def worst_case(price: Price, request: Request) -> float:
    """No token is shorter than a byte. Earlier replies count again, because their hidden thinking is sent back."""
    thinking = sum(message.usage.output_tokens for message in request.messages if isinstance(message, Reply))
    read = request_bytes(request) + thinking + _FRAMING_TOKENS
    return _at_most(price, read, MAX_OUTPUT_TOKENS)


def _at_most(price: Price, read: int, written: int) -> float:
    return max(price.cost(read, written), price.cost(read, written, cache_write_tokens=read))


class Meter:
    """Every live call of a run passes through it. Each case has a tab, which is open until its result is stored."""

    def __init__(self, prices: Prices, stop: threading.Event, cap: float | None = None, earlier: float = 0.0) -> None:
        self._prices, self._stop = prices, stop
        self._room = math.inf if cap is None else cap - earlier
        self._changed = threading.Condition()
        self._mine = threading.local()
        self._tabs: dict[Hashable, list[Usage]] = {}
        self._in_flight: dict[Hashable, float] = {}
        self._paused: set[Hashable] = set()
        self._under_way = 0
        self._dearest = max((price.cost(0, MAX_OUTPUT_TOKENS) for price in prices.values() if price), default=0.0)

    def begin(self, case: Hashable) -> None:
        """Near the cap fewer cases start, so that the rest of the money finishes some and is not spread over many."""
        with self._changed:
            self._wait_until(lambda: not self._under_way or self._dearest * (self._under_way + 1) <= self._room)
            self._under_way += 1
            self._tabs[case] = []
        self._mine.case = case

    def end(self) -> None:
        with self._changed:
            self._under_way -= 1
            self._changed.notify_all()

    def stored(self, cases: Iterable[Hashable]) -> None:
        with self._changed:
            for case in cases:
                del self._tabs[case]

    def unstored(self) -> Spend:
        with self._changed:
            used = total_usage([usage for tab in self._tabs.values() for usage in tab])
            at_most = sum(self._in_flight.values()) if all(self._prices.values()) or not self._in_flight else None
            return Spend(used.input_tokens, used.output_tokens, used.cost, len(self._in_flight), at_most)

    def call(self, provider: Provider, request: Request) -> Reply:
        price = self._prices.get(request.job)
        self._mine.worst = worst_case(price, request) if price else 0.0
        self._reserve()
        try:
            reply = checked_reply(provider.complete(request))
        except (CapReached, Abandoned):
            # Stopped between two attempts. What the earlier ones used is not known, so their reserve stands.
            raise
        except RunStopped:
            self._settle(Usage(cost=0.0))
            raise
        except Exception as error:
            self._settle(error.usage if isinstance(error, ProviderFailure) else Usage())
            raise
        self._settle(reply.usage)
        return reply

    def before_retry(self, seconds: float) -> None:
        self._stop.wait(seconds)
        self._reserve()

    def _reserve(self) -> None:
        case, worst = self._mine.case, self._mine.worst

        def fits() -> bool:
            return bool(sum(self._in_flight.values()) + worst <= self._room)

        with self._changed:
            self._dearest = max(self._dearest, worst)
            self._paused.add(case)
            # A call that is still out may come back cheaper than its reserve.
            self._wait_until(lambda: fits() or self._in_flight.keys() <= self._paused)
            if not fits():
                raise CapReached(
                    f"The next call could cost up to ${worst:,.4f}, which {option('max_cost')} leaves no room for."
                )
            self._paused.remove(case)
            self._in_flight[case] = self._in_flight.get(case, 0.0) + worst

    def _settle(self, usage: Usage) -> None:
        with self._changed:
            reserved = self._in_flight.pop(self._mine.case)
            self._tabs[self._mine.case].append(usage)
            self._room -= reserved if usage.cost is None else usage.cost
            self._changed.notify_all()

    def _wait_until(self, ready: Callable[[], bool]) -> None:
        while not (self._stop.is_set() or ready()):
            self._changed.wait(_POLL_SECONDS)
        if self._stop.is_set():
            raise Abandoned


def metered(provider: Provider, meter: Meter) -> Provider:
    # Not at the top: the offline path has no use for an HTTP client.
    from casebench.core.providers.live import LiveProvider

    # Every attempt at a turn can be billed, and the pause between two is where the next one is reserved.
    return _Metered(
        replace(provider, sleep=meter.before_retry) if isinstance(provider, LiveProvider) else provider, meter
    )


@dataclass(frozen=True)
class _Metered:
    inner: Provider
    meter: Meter

    def complete(self, request: Request) -> Reply:
        return self.meter.call(self.inner, request)
