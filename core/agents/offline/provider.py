"""The offline analyst and reviewer behind the provider protocol. The system prompt has no effect on them."""

import json

from casebench.core.agents.briefing import read_tag
from casebench.core.agents.offline.facts import read_facts
from casebench.core.agents.offline.judgement import judge
from casebench.core.agents.offline.planning import next_calls
from casebench.core.agents.offline.reviewer import review_finding
from casebench.core.agents.offline.writing import write_finding
from casebench.core.providers.protocol import TOOL_USE, Reply, Request, ToolCall, Usage, estimated_tokens


class OfflineProvider:
    def complete(self, request: Request) -> Reply:
        facts = read_facts(request.messages)
        if request.job == "reviewer":
            return _answer(request, review_finding(facts, read_tag("finding", request.messages[0].text)))
        judgement = judge(facts)
        if request.tools and (wanted := next_calls(facts, judgement)):
            calls = tuple(
                ToolCall(f"call_{number}", name, {"testing": list(testing)})
                for number, (name, testing) in enumerate(wanted, len(facts.called) + 1)
            )
            return _with_usage(request, Reply(tool_calls=calls, stop_reason=TOOL_USE))
        return _answer(request, write_finding(facts, judgement))


def _answer(request: Request, answer: object) -> Reply:
    return _with_usage(request, Reply(json.dumps(answer, ensure_ascii=False)))


def _with_usage(request: Request, reply: Reply) -> Reply:
    """The counts show what a language model would have been sent."""
    usage = Usage(*estimated_tokens(request, reply), cost=0.0, estimated=True)
    return Reply(reply.text, reply.tool_calls, reply.stop_reason, usage)
