"""The offline analyst and reviewer behind the provider protocol. The system prompt has no effect on them."""

import json

from casebench.core.agents.briefing import read_tag
from casebench.core.providers.offline.facts import read_facts
from casebench.core.providers.offline.judgement import judge
from casebench.core.providers.offline.planning import next_calls
from casebench.core.providers.offline.reviewer import audit
from casebench.core.providers.offline.writing import write_finding
from casebench.core.providers.protocol import TOOL_USE, Message, Prompt, Reply, Request, ToolCall, Usage

CHARACTERS_PER_TOKEN = 3.5
"""For JSON and English. The counts show what a language model would have been sent, and are marked as estimates."""


class OfflineProvider:
    def complete(self, request: Request) -> Reply:
        facts = read_facts(request.messages)
        if request.job == "reviewer":
            answer = audit(facts, read_tag("finding", request.messages[0].text))
        elif request.tools and (wanted := next_calls(facts)):
            calls = tuple(
                ToolCall(f"call_{number}", name, {"testing": list(testing)})
                for number, (name, testing) in enumerate(wanted, len(facts.called) + 1)
            )
            return Reply(
                tool_calls=calls, stop_reason=TOOL_USE, usage=_usage(request, _length(Reply(tool_calls=calls)))
            )
        else:
            answer = write_finding(facts, judge(facts))
        text = json.dumps(answer, ensure_ascii=False)
        return Reply(text, usage=_usage(request, len(text)))


def _usage(request: Request, written: int) -> Usage:
    read = len(request.system) + sum(map(_length, request.messages))
    read += sum(len(tool.description) for tool in request.tools)
    return Usage(round(read / CHARACTERS_PER_TOKEN), round(written / CHARACTERS_PER_TOKEN), cost=0.0, estimated=True)


def _length(message: Message) -> int:
    if isinstance(message, Prompt):
        return len(message.text) + sum(len(result.content) for result in message.tool_results)
    return len(message.text) + sum(len(call.name) + len(str(call.arguments)) for call in message.tool_calls)
