"""The offline analyst and reviewer behind the provider protocol. The system prompt has no effect on them."""

import json
from dataclasses import dataclass, replace

from casebench.core.agents.briefing import read_tag
from casebench.core.agents.offline.facts import Facts, read_facts
from casebench.core.agents.offline.judgement import Judgement, judge
from casebench.core.agents.offline.model import Trees, shipped
from casebench.core.agents.offline.questions import next_questions
from casebench.core.agents.offline.reviewer import review_finding
from casebench.core.agents.offline.writing import write_finding
from casebench.core.providers.protocol import TOOL_USE, Reply, Request, ToolCall, Usage, estimated_tokens
from casebench.data.mechanisms import Mechanism

Call = tuple[str, tuple[Mechanism, ...]]

_BASELINE: Call = (
    "get_baseline",
    ("level_shift", "gradual_drift", "spike", "seasonality", "recovery", "noisy_metric", "normal_variation"),
)
_METRICS: Call = ("get_metrics", ("data_quality", "small_sample", "incomplete_evidence"))
_NOTES: Call = ("get_release_notes", ("definition_change", "planned_change", "masked_shift"))
_COMPARISONS: Call = ("get_comparisons", ("segment_failure", "metric_contradiction", "population_shock"))
_RULE: Call = ("get_validation_rule", ())
_SETTLED = 0.9


@dataclass(frozen=True)
class OfflineProvider:
    trees: Trees | None = None
    """In place of the shipped model, to measure one that was fitted without the series at hand."""

    def complete(self, request: Request) -> Reply:
        reply = _reply(request, self.trees)
        # The counts show what a language model would have been sent.
        return replace(reply, usage=Usage(*estimated_tokens(request, reply), cost=0.0, estimated=True))


def _reply(request: Request, trees: Trees | None) -> Reply:
    facts = read_facts(request.messages)
    if request.job == "reviewer":
        review = review_finding(facts, read_tag("finding", request.messages[0].text))
        return Reply(json.dumps(review, ensure_ascii=False))
    judgement = judge(facts, trees or shipped())
    fetching = [(name, {"testing": list(testing)}) for name, testing in _next_calls(facts, judgement)]
    if request.tools and (wanted := fetching + next_questions(facts)):
        calls = tuple(
            ToolCall(f"call_{number}", *call)
            for number, call in enumerate(wanted, len(facts.called) + len(facts.put) + 1)
        )
        return Reply(tool_calls=calls, stop_reason=TOOL_USE)
    return Reply(json.dumps(write_finding(facts, judgement), ensure_ascii=False))


def _next_calls(facts: Facts, judgement: Judgement) -> list[Call]:
    """The tools that its open hypotheses need, as far as the budget goes. Empty when it is time to answer."""
    left = facts.budget - len(facts.called)
    if left <= 0:
        return []
    if not facts.called:
        return [_BASELINE, _METRICS][:left]
    if judgement.obstacle:
        return []
    if judgement.mechanism == "data_quality" and judgement.probability >= _SETTLED:
        # No announcement or comparison can make faulty data sound.
        context = []
    else:
        # A series that moved most needs its notes; a calm one, a look beneath the total.
        context = [_NOTES, _COMPARISONS] if judgement.anomaly else [_COMPARISONS, _NOTES]
    past_limit = facts["triggered_checks"].get("periods_outside_limits")
    for stage in (context, [_RULE] if judgement.anomaly or past_limit else []):
        if wanted := [call for call in stage if call[0] not in facts.called]:
            return wanted[:left]
    return []
