"""Simulated faults: a seeded wrapper that spoils some findings on purpose, to show the checks at work."""

import json
import random
from dataclasses import dataclass, replace
from typing import Any, Literal, get_args

from casebench.core.agents.briefing import read_tag
from casebench.core.providers.protocol import END_TURN, TOOL_USE, Provider, Reply, Request, ToolCall
from casebench.evidence.items import ID_PREFIX

SimulatedFault = Literal["invented_citation", "wrong_number", "causal_claim", "broken_json", "tool_loop"]
FAULTS: tuple[SimulatedFault, ...] = get_args(SimulatedFault)


@dataclass(frozen=True)
class FaultyProvider:
    """`rate` is the share of findings that get a fault. The reviewer agent's turns are left alone."""

    inner: Provider
    rate: float
    seed: int = 0

    def complete(self, request: Request) -> Reply:
        reply = self.inner.complete(request)
        if request.job != "analyst":
            return reply
        dice = random.Random(f"{self.seed}/{read_tag('case', request.messages[0].text)['case_id']}/{request.trial}")
        if dice.random() >= self.rate:
            return reply
        fault = dice.choice([fault for fault in FAULTS if request.tools or fault != "tool_loop"])
        if fault == "tool_loop":
            call = ToolCall(f"loop_{len(request.messages)}", "get_metrics", {})
            return replace(reply, text="", tool_calls=(call,), stop_reason=TOOL_USE)
        if reply.stop_reason != END_TURN:
            return reply
        if fault == "broken_json":
            asked_again = len(request.messages) > 1 and bool(request.messages[-1].text)
            mends = asked_again and dice.random() < 0.5
            return reply if mends else replace(reply, text=reply.text[: len(reply.text) // 2])
        finding = json.loads(reply.text)
        _spoil(finding, fault, dice)
        return replace(reply, text=json.dumps(finding, ensure_ascii=False))


def _spoil(finding: dict[str, Any], fault: SimulatedFault, dice: random.Random) -> None:
    if fault == "invented_citation":
        finding["evidence_ids"].append(f"{ID_PREFIX}{dice.getrandbits(56):014x}")
    elif fault == "causal_claim":
        cause = dice.choice(("a corrupted lookup table", "a competitor's price cut", "an expired vendor certificate"))
        finding["summary"] += f" This was caused by {cause}."
    elif fault == "wrong_number":
        wrong_by = dice.uniform(1.3, 2)
        if quotes := [quote for quote in finding["supporting_evidence"] if type(quote["value"]) in (int, float)]:
            quote = dice.choice(quotes)
            quote["value"] = float(f"{(quote['value'] or 1) * wrong_by:.4g}")
        else:
            finding["observations"].append(f"The latest value is {wrong_by:.4f}.")
