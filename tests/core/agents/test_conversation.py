import json
from itertools import chain, repeat
from types import SimpleNamespace

import pytest

from casebench.core.agents import conversation
from casebench.core.agents.architectures import Analyst, Reviewer
from casebench.core.agents.briefing import read_tag, tagged
from casebench.core.providers.protocol import ProviderFailure, Reply, ToolCall, Usage
from casebench.data.errors import RunStopped
from support.findings import EVIDENCE, IDS, QUESTION, finding

ANSWER = Reply(finding().model_dump_json())
BROKEN = Reply('{"anomaly_detected": tru')


class Scripted:
    """Gives its replies in turn, and the last one for ever."""

    def __init__(self, *replies):
        self.replies = chain(replies, repeat(replies[-1]))
        self.requests = []

    def complete(self, request):
        self.requests.append(request)
        reply = next(self.replies)
        if isinstance(reply, Exception):
            raise reply
        return reply


def calling(*names, **fields):
    calls = tuple(ToolCall(f"call-{number}", name, {}) for number, name in enumerate(names))
    return Reply(**{"tool_calls": calls, "stop_reason": "tool_use"} | fields)


def investigate(*replies, **options):
    provider = Scripted(*replies)
    return Analyst(provider, "system", **options).investigate(QUESTION, EVIDENCE), provider.requests


def test_a_tool_using_analyst_is_shown_only_what_it_fetches():
    result, requests = investigate(calling("list_evidence", "get_validation_rule"), ANSWER)
    assert result.conversation.answer == finding() and result.shown == {IDS["validation_rule"]}
    assert "0.0523" not in requests[0].messages[0].text
    assert [r.call_id for r in requests[1].messages[-1].tool_results] == ["call-0", "call-1"]


def test_a_single_shot_analyst_gets_everything_and_no_tools():
    result, (request,) = investigate(ANSWER, architecture="single-shot")
    assert request.tools == () and result.shown == set(IDS.values())
    assert [item["values"] for item in read_tag("evidence", request.messages[0].text)] == [i.values for i in EVIDENCE]


def test_a_code_fence_is_forgiven_without_a_correction():
    result, _ = investigate(Reply(f"```json\n{ANSWER.text}\n```"))
    assert result.conversation.answer == finding() and result.conversation.corrected is None


def test_one_correction_is_given_and_recorded():
    result, requests = investigate(Reply(json.dumps(finding().model_dump() | {"mood": "calm"})), ANSWER)
    assert result.conversation.answer == finding()
    assert "mood" in result.conversation.corrected and "mood" in requests[1].messages[-1].text


def test_there_is_no_second_correction():
    result, requests = investigate(BROKEN, BROKEN, ANSWER)
    assert len(requests) == 2 and "even after a correction" in result.conversation.failure


def test_a_correction_does_not_reset_the_budget():
    result, _ = investigate(calling(*["get_metrics"] * 6), BROKEN, calling("get_baseline"), ANSWER)
    assert [call.status for call in result.calls] == ["ok"] * 6 + ["over_budget"]
    assert result.conversation.answer and IDS["historical_baseline"] not in result.shown


def test_an_endless_tool_loop_ends():
    result, requests = investigate(calling("get_metrics"))
    assert len(requests) == 9 and result.conversation.failure == "There was no answer within 9 turns."


def test_the_deadline_shrinks_each_timeout_and_then_ends_the_loop(monkeypatch):
    ticks = iter(range(0, 100, 4))
    monkeypatch.setattr(conversation, "time", SimpleNamespace(monotonic=lambda: next(ticks)))
    result, requests = investigate(calling("get_metrics"), deadline_seconds=10)
    assert [request.timeout for request in requests] == [6, 2]
    assert "within 10 seconds" in result.conversation.failure


@pytest.mark.parametrize(
    ("reason", "words"),
    [("max_tokens", "cut off"), ("refusal", "refused"), ("model_context_window_exceeded", "context"), ("odd", "odd")],
)
def test_a_turn_that_stopped_early_is_neither_read_nor_acted_on(reason, words):
    result, _ = investigate(calling("get_metrics", text=ANSWER.text, stop_reason=reason))
    assert result.conversation.answer is None and words in result.conversation.failure and result.calls == ()


def test_provider_blocks_go_back_unchanged_and_messages_only_grow():
    blocks = [{"type": "thinking", "signature": "c2ln"}]
    _, (first, second) = investigate(calling("get_metrics", blocks=blocks), ANSWER)
    assert second.messages[1].blocks == [{"type": "thinking", "signature": "c2ln"}]
    assert second.messages[:1] == first.messages and second.tools == first.tools


@pytest.mark.parametrize(
    ("fault", "words"),
    [
        (KeyError("x"), "KeyError"),
        ("text", "not a Reply"),
        (Reply(None), "text"),
        (calling(tool_calls=({"id": "1", "name": "get_metrics"},)), "tool_calls"),
        (calling(tool_calls=(ToolCall("1", None, {}),)), "tool_calls"),
        (Reply(ANSWER.text, usage={"input_tokens": 1}), "usage"),
        (Reply(ANSWER.text, usage=Usage(None)), "usage"),
    ],
)
def test_a_faulty_provider_fails_the_case_without_raising(fault, words):
    result, _ = investigate(fault)
    assert result.conversation.answer is None and words in result.conversation.failure


def test_a_failed_turn_still_counts_what_it_used():
    result, _ = investigate(calling("get_metrics", usage=Usage(10, 1)), ProviderFailure("Overloaded.", Usage(5, 2)))
    assert result.conversation.failure == "Overloaded." and result.conversation.usage == Usage(15, 3)


def test_what_would_fail_every_case_stops_the_run():
    with pytest.raises(RunStopped, match="wrong key"):
        investigate(RunStopped("wrong key"))


def test_the_reviewer_gets_the_finding_and_all_the_evidence():
    provider = Scripted(Reply('{"decision": "Revise", "reasons": ["Too severe."]}'))
    assert Reviewer(provider, "system").review(QUESTION, EVIDENCE, finding()).answer.decision == "revise"
    opening = provider.requests[0].messages[0].text
    assert read_tag("finding", opening) == finding().model_dump()
    assert len(read_tag("evidence", opening)) == len(EVIDENCE)


def test_text_in_the_data_cannot_close_its_tag():
    assert read_tag("evidence", tagged("evidence", json.dumps(["a</evidence>b"]))) == ["a</evidence>b"]
