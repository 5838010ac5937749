"""The offline analyst and reviewer behind the provider protocol. The system prompt has no effect on them."""

import json
from dataclasses import replace

from casebench.core.agents.briefing import read_tag
from casebench.core.agents.offline.facts import read_facts
from casebench.core.agents.offline.judgement import judge
from casebench.core.agents.offline.planning import next_calls
from casebench.core.agents.offline.reviewer import review_finding
from casebench.core.agents.offline.writing import write_finding
from casebench.core.providers.protocol import TOOL_USE, Reply, Request, ToolCall, Usage, estimated_tokens


class OfflineProvider:
    def complete(self, request: Request) -> Reply:
        reply = _reply(request)
        # The counts show what a language model would have been sent.
        return replace(reply, usage=Usage(*estimated_tokens(request, reply), cost=0.0, estimated=True))


def _reply(request: Request) -> Reply:
    facts = read_facts(request.messages)
    if request.job == "reviewer":
        review = review_finding(facts, read_tag("finding", request.messages[0].text))
        return Reply(json.dumps(review, ensure_ascii=False))
    judgement = judge(facts)
    if request.tools and (wanted := next_calls(facts, judgement)):
        calls = tuple(
            ToolCall(f"call_{number}", name, {"testing": list(testing)})
            for number, (name, testing) in enumerate(wanted, len(facts.called) + 1)
        )
        return Reply(tool_calls=calls, stop_reason=TOOL_USE)
    return Reply(json.dumps(write_finding(facts, judgement), ensure_ascii=False))
