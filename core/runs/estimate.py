"""What a run would send, where to, and at about what cost. Nothing is sent or stored to find out."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import NamedTuple

from casebench.core.agents.offline.provider import OfflineProvider
from casebench.core.domain.spec import DEFAULT_CONCURRENCY, RunSpec
from casebench.core.providers.prices import Price
from casebench.core.providers.protocol import CHARACTERS_PER_TOKEN, AgentJob, Reply, Request
from casebench.core.providers.registry import destination
from casebench.core.runs.inputs import inputs_for
from casebench.core.runs.meter import prices_of, request_bytes
from casebench.core.runs.pipeline import make_pipeline
from casebench.core.runs.plan import Mode, make_plan, still_to_do
from casebench.core.store.workspace import Store
from casebench.data.terms import passing
from casebench.data.wording import counted
from casebench.evidence.kinds.earlier_decisions import KIND as EARLIER_DECISIONS

_SAMPLE = 40
"""Cases differ little in size, and this many are rendered in a blink."""
_ANSWER_TOKENS = {"analyst": 1600, "reviewer": 300}
"""Model-written findings took 1,200 to 1,950. A review's length is a guess."""


@dataclass(frozen=True)
class Forecast:
    """`cases` counts a case once per trial. `cost` is in US dollars, and None if the price is unknown."""

    cases: int
    calls: int
    input_tokens: int
    output_tokens: int
    cost: float | None
    destination: str
    what_is_sent: str
    unit: str = "investigation"
    """What one of the `cases` is called."""

    @property
    def lines(self) -> list[str]:
        """What a person reads before agreeing."""
        cost = "unknown, as there is no price for it" if self.cost is None else f"about {dollars(self.cost)}"
        return [
            f"Goes to: {self.destination}",
            f"What is sent: {self.what_is_sent}",
            f"Size: {counted(self.cases, self.unit)}, in about {counted(self.calls, 'call')} with "
            f"an estimated {self.input_tokens:,} tokens in and {self.output_tokens:,} out.",
            f"Estimated cost: {cost}. A model that thinks at length or calls more tools uses more.",
        ]


def estimate_run(store: Store, name: str, dataset: str, spec: RunSpec, mode: Mode = "start") -> Forecast:
    """The offline analyst plays the model's part in a sample of what is left, and the messages are measured."""
    plan = make_plan(store, name, dataset, spec, mode)
    todo = still_to_do(store, plan)
    sample = todo[:: -(-len(todo) // _SAMPLE) or 1]
    inputs = inputs_for(store, plan)
    rehearsal = Rehearsal()
    pipeline = make_pipeline(spec, rehearsal, prompts=plan.prompts)
    for _, task in inputs.of(sample):
        pipeline.process(task)

    scale, prices = len(todo) / max(1, len(sample)), prices_of(spec)
    costs = [call.cost(price) for call in rehearsal.calls if (price := prices[call.job])]
    # The cases that start together each write the system prompt to the cache, and only later ones read it.
    cold = min(len(todo), DEFAULT_CONCURRENCY)
    firsts = {call.job: call for call in reversed(rehearsal.calls)}.values()
    warming = sum(
        call._replace(cached=0).cost(price) - call.cost(price) for call in firsts if (price := prices[call.job])
    )
    priced = all(prices.values()) or not spec.live
    return Forecast(
        cases=len(todo),
        calls=round(scale * len(rehearsal.calls)),
        input_tokens=round(scale * sum(call.read for call in rehearsal.calls)),
        output_tokens=round(scale * sum(call.written for call in rehearsal.calls)),
        cost=scale * sum(costs) + cold * warming if priced else None,
        destination=destination(spec.provider, spec.base_url),
        what_is_sent=_what_is_sent(spec, inputs.memory is not None, inputs.drills),
    )


def combined(estimates: Sequence[Forecast]) -> Forecast:
    costs = [each.cost for each in estimates if each.cost is not None]
    return Forecast(
        sum(each.cases for each in estimates),
        sum(each.calls for each in estimates),
        sum(each.input_tokens for each in estimates),
        sum(each.output_tokens for each in estimates),
        sum(costs) if len(costs) == len(estimates) else None,
        "; ".join(dict.fromkeys(each.destination for each in estimates)),
        " ".join(dict.fromkeys(each.what_is_sent for each in estimates)),
    )


def dollars(amount: float) -> str:
    return f"${amount:,.4f}" if 0 < amount < 0.1 else f"${amount:,.2f}"


class RehearsedCall(NamedTuple):
    """In tokens. `read` includes `cached`."""

    job: AgentJob
    read: int
    written: int
    cached: int

    def cost(self, price: Price) -> float:
        return price.cost(self.read, self.written, self.cached, self.read - self.cached)


@dataclass
class Rehearsal:
    """The offline analyst in a model's place. It writes less than a model, so its answers count at a model's length."""

    calls: list[RehearsedCall] = field(default_factory=list)

    def complete(self, request: Request) -> Reply:
        reply = OfflineProvider().complete(request)
        # What the turn before had read is cached, and on a first turn all that the cases share.
        read, cached = (_tokens(replace(request, messages=each)) for each in (request.messages, request.messages[:-2]))
        written = max(reply.usage.output_tokens, 0 if reply.tool_calls else _ANSWER_TOKENS[request.job])
        self.calls.append(RehearsedCall(request.job, read, min(written, request.max_tokens), cached))
        return reply


def _tokens(request: Request) -> int:
    return round(request_bytes(request) / CHARACTERS_PER_TOKEN)


def _what_is_sent(spec: RunSpec, learns: bool, drills: bool) -> str:
    if not spec.live:
        return "Nothing leaves this machine."
    decisions = "Labels and decisions are never sent."
    if learns and EARLIER_DECISIONS.name not in spec.withheld:
        decisions = (
            f"Decisions on similar earlier cases go with their notes, unless you {passing('learning', False)}. "
            "Labels and reviewers' names are never sent."
        )
    withheld = f" Withheld: {', '.join(spec.withheld).replace('_', ' ')}." if spec.withheld else ""
    asked = "Drilling down adds the names and figures of slices, older values and older release notes. " * drills
    return (
        "The prompt; each case's model, metric, segment and time; and its evidence: recent values, statistics, "
        f"release notes, owners, limits and comparisons with other series. {asked}{decisions}{withheld}"
    )
