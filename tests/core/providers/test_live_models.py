"""The real SDKs, over HTTP, against a server on loopback."""

import json
import socket
import time
from dataclasses import replace
from email.utils import formatdate

import pytest

from casebench.core.agents.briefing import Question, read_tag
from casebench.core.domain.spec import RunSpec
from casebench.core.providers import endpoints
from casebench.core.providers.live import ATTEMPTS
from casebench.core.providers.protocol import Reply, Usage
from casebench.core.providers.registry import make_provider
from casebench.core.runs.pipeline import CaseInput, make_pipeline
from casebench.core.runs.runner import execute_run
from casebench.core.store.workspace import open_store
from casebench.data import clock
from casebench.data.errors import RunStopped
from casebench.data.series import SeriesKey
from support.fake_models import MODEL, UNKNOWN_MODEL, FakeModels
from support.workspaces import Watched, import_days

KEY = "sk-dummy-0123456789abcdef"
APIS = {
    "hosted Claude": ("anthropic", True),
    "hosted OpenAI": ("openai", True),
    "local OpenAI": ("openai", False),
}


@pytest.fixture(scope="module")
def assignment(tmp_path_factory):
    """An anomaly, as a single-shot analyst is asked about it."""
    store, watched = open_store(tmp_path_factory.mktemp("live") / "workspace"), Watched()
    import_days(store, alerts=(55,))
    execute_run(store, "seen", "risk", RunSpec(architecture="single-shot"), provider=watched)
    opening = watched.requests[0].messages[0].text
    case = read_tag("case", opening)
    key = SeriesKey(case["model"], case["metric"], case["segment"])
    evidence = json.dumps(read_tag("evidence", opening))
    return CaseInput(Question(case["case_id"], key, clock.from_iso(case["as_of"])), evidence, "Risk team")


class Trial:
    """One API on a fake server. A hosted API's address is replaced with the server's, so nothing leaves loopback."""

    def __init__(self, server, name, hosted, assignment):
        self.server, self.name, self.hosted, self.assignment = server, name, hosted, assignment
        self.waits = []

    def provider(self, model=MODEL, api=None, **changes):
        provider = make_provider(self.name, model, self.server.url(self.name), api)
        assert provider.endpoint.hosted == self.hosted
        return replace(provider, sleep=self.waits.append, **changes)

    def process(self, *script, always=None, provider=None, **options):
        self.server.script.extend(script)
        self.server.always = always
        return make_pipeline(RunSpec(**options), provider or self.provider()).process(self.assignment)


def start_trial(name, hosted, assignment, monkeypatch, tmp_path):
    prices = tmp_path / "prices.toml"
    prices.write_text(f'["{MODEL}"]\nas_of = 2026-12-01\ninput = 2\noutput = 10\ncached_input = 1\n')
    monkeypatch.setenv("CASEBENCH_PRICES", str(prices))
    monkeypatch.setenv(f"{name.upper()}_API_KEY" if hosted else "CASEBENCH_SERVER_KEY", KEY)
    with FakeModels(key=KEY) as server:
        if hosted:
            monkeypatch.setitem(endpoints.HOSTED, name, replace(endpoints.HOSTED[name], url=server.url(name)))
        yield Trial(server, name, hosted, assignment)
    assert server.violations == []


@pytest.fixture(params=APIS)
def each_api(request, assignment, monkeypatch, tmp_path):
    yield from start_trial(*APIS[request.param], assignment, monkeypatch, tmp_path)


@pytest.fixture(params=["anthropic", "openai"])
def each_sdk(request, assignment, monkeypatch, tmp_path):
    yield from start_trial(request.param, False, assignment, monkeypatch, tmp_path)


@pytest.mark.parametrize("architecture", ["single-shot", "tool-using"])
def test_the_analyst_and_the_reviewer_answer_over_http_as_they_do_offline(each_api, architecture):
    offline, _ = make_pipeline(RunSpec(architecture=architecture)).process(each_api.assignment)
    result, _ = each_api.process(architecture=architecture)
    assert result.finding.anomaly_detected and result.review
    assert replace(result, usage=offline.usage, latency=offline.latency) == offline
    assert len(each_api.server.requests) == result.turns + 1


def test_usage_and_cost_are_the_servers_counts_with_cached_tokens_included(each_api):
    counted, offline = [], each_api.server.answer
    each_api.server.answer = lambda request: counted.append(offline(request)) or counted[-1]
    usage = each_api.process()[0].usage
    assert usage.input_tokens == sum(reply.usage.input_tokens for reply in counted)
    assert usage.output_tokens == sum(reply.usage.output_tokens for reply in counted)
    assert usage.cached_tokens > 0 and not usage.estimated
    assert usage.cost == pytest.approx((2 * usage.input_tokens - usage.cached_tokens + 10 * usage.output_tokens) / 1e6)


def test_each_api_is_asked_for_structured_output_in_the_way_that_it_can_give_it(each_api):
    each_api.process()
    analyst, reviewer = each_api.server.requests[0], each_api.server.requests[-1]
    assert len(analyst["tools"]) == 7 and "tools" not in reviewer
    if each_api.name == "anthropic":
        assert "anomaly_detected" in analyst["output_config"]["format"]["schema"]["properties"]
        assert analyst["cache_control"] == reviewer["system"][0]["cache_control"] == {"type": "ephemeral"}
    elif each_api.hosted:
        assert analyst["text"]["format"]["strict"] and analyst["store"] is False
    else:
        assert analyst["messages"][0]["content"].count('"anomaly_detected":{') == 1
        assert "decision" in reviewer["response_format"]["json_schema"]["schema"]["properties"]


def test_parallel_calls_are_all_answered_in_one_turn(each_api):
    result, _ = each_api.process("parallel_calls")
    assert [(call.turn, call.status) for call in result.calls[:3]] == [(1, "ok")] * 3
    assert result.finding


def test_an_endless_tool_loop_ends_and_escalates(each_api):
    result, _ = each_api.process(always="tool_loop", tool_budget=2)
    assert (result.failure, result.disposition) == ("There was no answer within 5 turns.", "escalated")


def test_malformed_arguments_and_answers_are_put_to_the_model_which_recovers(each_api):
    result, _ = each_api.process("malformed_arguments", "not_json")
    assert (result.calls[0].status, json.loads(result.calls[0].arguments)) == ("invalid", '{"testing": [')
    assert result.corrected and result.finding


@pytest.mark.parametrize(
    ("fault", "failure"), [("refusal", "refused to answer"), ("truncated", "cut off"), ("unknown_stop", "solar_flare")]
)
def test_a_turn_that_ends_badly_is_paid_for_and_escalates_with_no_tool_run(each_api, fault, failure):
    result, _ = each_api.process(fault)
    assert failure in result.failure and result.disposition == "escalated"
    assert result.usage.cost > 0 and not result.calls and len(each_api.server.requests) == 1


@pytest.mark.parametrize(
    "faults",
    [
        {"request_timeout": "408", "conflict": "409", "rate_limit": "429", "server_error": "500"},
        {"overloaded": "529", "dropped": "dropped", "cut_off": "dropped"},
        {"html": "not a model's reply", "empty_body": "response was empty", "empty_reply": "reply was empty"},
    ],
)
def test_passing_faults_are_retried_with_longer_waits_and_recorded(each_api, faults):
    result, transcript = each_api.process(*faults)
    assert result.finding
    assert all(word in why for word, why in zip(faults.values(), transcript.analyst[1].retried, strict=True))
    assert each_api.waits == sorted(each_api.waits) and len(each_api.waits) == len(faults)


def test_a_request_that_hangs_times_out_and_its_input_is_counted(each_sdk):
    result, transcript = each_sdk.process(always="hang", provider=each_sdk.provider(attempt_seconds=0.03))
    assert "timed out" in result.failure and result.disposition == "escalated"
    assert len(transcript.analyst[1].retried) == ATTEMPTS - 1
    assert result.usage.estimated and result.usage.cost > 0


def test_a_lasting_fault_escalates_with_no_retries_by_the_sdk(each_sdk):
    result, _ = each_sdk.process(always="overloaded")
    assert "529" in result.failure and result.disposition == "escalated"
    assert len(each_sdk.server.requests) == ATTEMPTS and result.usage.cost == 0


def test_an_empty_reply_is_paid_for(each_sdk):
    once, _ = each_sdk.process(architecture="single-shot", review_agent="none")
    twice, _ = each_sdk.process("empty_reply", architecture="single-shot", review_agent="none")
    assert twice.usage.cost == pytest.approx(2 * once.usage.cost)


@pytest.mark.parametrize(("fault", "said"), [("bad_request", "HTTP 400"), ("final", "HTTP 503")])
def test_a_request_that_cannot_succeed_fails_its_case_without_a_retry(each_sdk, fault, said):
    result, _ = each_sdk.process(fault)
    assert said in result.failure and len(each_sdk.server.requests) == 1


def test_a_reply_whose_schema_was_not_enforced_is_paid_for_and_asked_for_again(each_sdk):
    result, transcript = each_sdk.process("unenforced", architecture="single-shot", review_agent="none")
    assert result.finding and not result.corrected
    assert each_sdk.server.requests[0] == each_sdk.server.requests[1]
    assert "schema" in transcript.analyst[1].retried[0]
    assert (
        result.usage.input_tokens
        == 2 * each_sdk.process(architecture="single-shot", review_agent="none")[0].usage.input_tokens
    )


def test_the_limit_and_the_effort_reach_each_api_under_its_own_names(each_api):
    def sent(body):
        limits = {name: body[name] for name in body if name.startswith("max_")}
        return limits, body.get("reasoning_effort") or body.get("reasoning", body.get("output_config", {})).get(
            "effort"
        )

    name = "max_output_tokens" if (each_api.name, each_api.hosted) == ("openai", True) else "max_tokens"
    each_api.process()
    assert [sent(body) for body in each_api.server.requests[:1]] == [({name: 16_000}, None)]
    each_api.server.requests.clear()
    spec = RunSpec(provider=each_api.name, max_tokens=30_000, effort="low")
    assert make_pipeline(spec, each_api.provider()).process(each_api.assignment)[0].review
    assert all(sent(body) == ({name: 30_000}, "low") for body in each_api.server.requests)


@pytest.fixture
def gateway(assignment, monkeypatch, tmp_path):
    yield from start_trial("openai", False, assignment, monkeypatch, tmp_path)


def test_a_model_that_takes_no_tools_on_chat_is_reached_by_responses(gateway):
    refusal = "Function tools are not supported in /v1/chat/completions. Use /v1/responses."
    gateway.server.objection = lambda path, body: refusal if "chat" in path and "tools" in body else None
    assert "Try --api responses" in gateway.process()[0].failure
    assert gateway.process(provider=gateway.provider(api="responses"))[0].review


@pytest.mark.parametrize(
    ("api", "field", "refusal"),
    [
        ("responses", "include", "Encrypted content is not supported with this model."),
        ("chat", "max_tokens", "Unsupported parameter: 'max_tokens'. Use 'max_completion_tokens' instead."),
    ],
)
def test_a_field_that_a_model_refuses_is_sent_only_once(gateway, api, field, refusal):
    gateway.server.objection = lambda path, body: refusal if field in body else None
    result, _ = gateway.process(provider=gateway.provider(api=api))
    assert result.review and result.calls
    assert [field in body for body in gateway.server.requests] == [True] + [False] * (result.turns + 1)


@pytest.mark.parametrize(
    ("counts", "architecture"), [([4096], "single-shot"), ([2050], "single-shot"), ([8100, 7900], "tool-using")]
)
def test_a_prompt_that_the_server_cut_short_gives_no_finding(each_sdk, counts, architecture):
    offline, read = each_sdk.server.answer, iter(counts)
    each_sdk.server.answer = lambda request: replace(offline(request), usage=Usage(next(read, 10**5), 100))
    each_sdk.server.caches = False
    result, _ = each_sdk.process(architecture=architecture)
    if each_sdk.name == "anthropic" and len(counts) > 1:
        assert result.finding, "servers of this API are not known to drop turns"
    else:
        assert f"it read {counts[-1]:,} tokens" in result.failure and "OLLAMA_CONTEXT_LENGTH" in result.failure
        assert result.usage.input_tokens == sum(counts)


def test_retry_after_is_honoured_but_never_beyond_the_deadline(each_sdk):
    for header in ("40", formatdate(time.time() + 100, usegmt=True), "soon"):
        each_sdk.server.retry_after = header
        assert each_sdk.process("rate_limit", review_agent="none", architecture="single-shot")[0].finding
    each_sdk.server.retry_after = "86400"
    assert "No time was left" in each_sdk.process("rate_limit")[0].failure
    assert each_sdk.waits == [40, pytest.approx(100, abs=30), pytest.approx(1, abs=0.25)]


def test_tokens_that_a_server_does_not_report_are_estimated_and_an_unknown_price_stays_unknown(each_sdk):
    usage = each_sdk.process(always="no_usage", provider=each_sdk.provider("unpriced"))[0].usage
    assert usage.estimated and usage.input_tokens > usage.output_tokens > 0 and usage.cost is None


def test_half_a_surrogate_pair_does_not_break_the_conversation(each_sdk):
    each_sdk.server.answer = lambda request: Reply("\ud83d")
    result, transcript = each_sdk.process()
    assert "did not fit the schema" in result.failure and transcript.analyst[1].text == "?"


@pytest.mark.parametrize(
    ("fault", "model", "message"),
    [
        ("wrong_key", MODEL, "did not accept the key.*Set CASEBENCH_SERVER_KEY"),
        (None, UNKNOWN_MODEL, f'has no model "{UNKNOWN_MODEL}".*Check --model'),
        ("forbidden", MODEL, "refused access"),
        ("no_quota", MODEL, "no credit or quota"),
        ("spend_limit", MODEL, "spend limit.*enforced_spend_limit_reached"),
        ("redirect", MODEL, "redirects elsewhere"),
    ],
)
def test_what_would_fail_every_case_stops_the_run_at_once(each_sdk, fault, model, message):
    with pytest.raises(RunStopped, match=message) as stopped:
        each_sdk.process(fault, provider=each_sdk.provider(model))
    assert len(each_sdk.server.requests) == 1 and KEY not in str(stopped.value)


@pytest.mark.parametrize("name", ["anthropic", "openai"])
def test_a_server_that_is_not_running_stops_the_run(name, assignment):
    with socket.socket() as reserved:
        reserved.bind(("127.0.0.1", 0))
        provider = make_provider(name, MODEL, f"http://127.0.0.1:{reserved.getsockname()[1]}")
        with pytest.raises(RunStopped, match="is running"):
            make_pipeline(RunSpec(), replace(provider, sleep=lambda _: None)).process(assignment)


def test_a_makers_credentials_are_not_sent_to_another_server(each_sdk, monkeypatch):
    monkeypatch.delenv("CASEBENCH_SERVER_KEY")
    for variable in (
        "ANTHROPIC_API_KEY",
        "ANTHROPIC_AUTH_TOKEN",
        "OPENAI_API_KEY",
        "OPENAI_ADMIN_KEY",
        "OPENAI_ORG_ID",
    ):
        monkeypatch.setenv(variable, KEY)
    each_sdk.server.key = None
    assert each_sdk.process()[0].finding
    assert KEY not in str(each_sdk.server.headers)


def test_a_key_that_the_server_repeats_reaches_no_file_export_or_log(each_sdk, store, cli, tmp_path, caplog):
    caplog.set_level("INFO")
    import_days(store)
    each_sdk.server.script.extend(["html", "overloaded", "bad_request"])
    each_sdk.server.always = "echo_key"
    execute_run(store, "echo", "risk", RunSpec(), provider=each_sdk.provider())
    exports = [cli("export", kind, "echo").out for kind in ("findings", "transcripts")]
    assert all("Sent with [key]" in text for text in exports) and "for the key [key]" in exports[1]
    files = [path.read_bytes() for path in tmp_path.rglob("*") if path.is_file()]
    assert KEY not in "".join([*exports, caplog.text, repr(each_sdk.provider())])
    assert not any(KEY.encode() in content for content in files)
