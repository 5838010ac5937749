import io
import json
import shlex
import signal
import subprocess
import sys
import threading
import time
from dataclasses import replace

import pytest

from casebench import Workspace
from casebench.core.domain.spec import RunSpec
from casebench.core.providers import live
from casebench.core.providers.protocol import MAX_OUTPUT_TOKENS, Usage
from casebench.core.render.command import run_command_line
from casebench.core.runs.estimate import estimate_run
from casebench.core.runs.runner import execute_run
from casebench.core.store.datasets import get_dataset, list_datasets
from casebench.core.store.results import outcomes
from casebench.core.store.run_totals import spent
from casebench.core.store.runs import find_run, get_run, list_runs
from casebench.data.errors import InputError, RunStopped
from support.fake_models import MODEL, UNKNOWN_MODEL, FakeModels
from support.workspaces import Watched, import_days

RUN = ("run", "--dataset", "risk", "--name", "r")
ONE_CALL = ("--architecture", "single-shot", "--review-agent", "none")
FULL_REPLY = MAX_OUTPUT_TOKENS * 10 / 1e6


@pytest.fixture(scope="module")
def _six_cases(template):
    built = template()
    import_days(built.store, alerts=(20, 25, 30, 35, 40, 55))
    return built


@pytest.fixture(autouse=True)
def _six_cases_a_price_and_short_waits(_six_cases, store, priced, monkeypatch):
    _six_cases.copy_to(store)
    monkeypatch.setattr(live.random, "uniform", lambda *_: 0.001)


@pytest.fixture
def server():
    with FakeModels() as fake:
        yield fake


def on(server, model=MODEL):
    return ("--provider", "openai", "--model", model, "--base-url", server.url("openai"))


def spec_on(server, **options):
    return RunSpec(provider="openai", model=MODEL, base_url=server.url("openai"), **options)


def billing(server, output_tokens=MAX_OUTPUT_TOKENS):
    """Makes every reply that long, and returns the server's own bill: dollars per reply."""
    bill, answer = [], server.answer

    def billed(request):
        bill.append((1000 + 10 * output_tokens) / 1e6)
        return replace(answer(request), usage=Usage(1000, output_tokens))

    server.answer = billed
    return bill


class Terminal(io.StringIO):
    def isatty(self):
        return True


def test_nothing_is_sent_or_stored_until_someone_agrees(cli, store, server, monkeypatch):
    refused = cli(*RUN, *on(server))
    assert refused.code == 2
    assert all(said in refused.err for said in (server.url("openai"), "release notes", "about $", "--yes"))
    monkeypatch.setattr(sys, "stdin", Terminal("\n"))
    assert cli(*RUN, *on(server)).code == 2
    with pytest.raises(InputError, match=r"(?s)Goes to.*confirm=True"):
        Workspace(store.folder).run("risk", "r", provider="openai", model=MODEL, base_url=server.url("openai"))
    with pytest.raises(InputError, match="nobody has confirmed"):
        execute_run(store, "r", "risk", spec_on(server))
    assert (server.requests, list_runs(store)) == ([], [])

    monkeypatch.setattr(sys, "stdin", Terminal("y\n"))
    assert f"the language model {MODEL}" in cli(*RUN, *on(server), "--limit", 1).out
    assert cli(*RUN, "--resume").code == 0


def test_the_estimate_is_near_what_is_then_sent_and_covers_only_what_is_left(store, server):
    spec = spec_on(server, trials=2, limit=2)
    estimate = estimate_run(store, "r", "risk", spec, "start")
    execute_run(store, "r", "risk", spec, confirm=True)
    assert (estimate.cases, estimate.calls) == (4, len(server.requests))
    assert estimate.input_tokens == pytest.approx(len(json.dumps(server.requests)) / 2.85, rel=0.2)
    assert estimate.cost == pytest.approx((estimate.input_tokens + 10 * estimate.output_tokens) / 1e6)
    assert [estimate_run(store, "r", "risk", spec, mode).cases for mode in ("resume", "update", "retry")] == [0] * 3


def test_each_trial_is_a_call_of_its_own_and_the_reviewer_has_its_own_model(cli, server):
    cli(*RUN, *on(server), "--architecture", "single-shot", "--review-model", "b", "--limit", 1, "--trials", 3, "--yes")
    assert sorted(request["model"] for request in server.requests) == ["b"] * 3 + [MODEL] * 3


def test_the_cap_holds_when_every_reply_is_as_long_as_it_can_be_and_across_resumes(cli, store, server):
    bill, server.delay = billing(server), 0.02
    stopped = cli(*RUN, *on(server), "--architecture", "single-shot", "--max-cost", 0.5, "--yes")
    assert (stopped.code, "higher --max-cost" in stopped.err) == (3, True)
    assert 0.5 - 2 * FULL_REPLY < sum(bill) <= 0.5
    assert 2 * get_run(store, "r").done < len(bill), "a case was cut short between its analyst and its reviewer"
    calls = len(bill)
    assert cli(*RUN, "--resume", "--max-cost", 0.5, "--yes").code == 3
    assert len(bill) == calls
    assert cli(*RUN, "--resume", "--max-cost", 5, "--yes").code == 0
    assert spent(store, "r").cost == pytest.approx(sum(bill))


def test_the_cap_holds_when_one_turn_is_billed_again_and_again(cli, server):
    bill, server.always = billing(server), "empty_reply"
    assert cli(*RUN, *on(server), *ONE_CALL, "--max-cost", 0.3, "--yes").code == 3
    assert cli(*RUN, "--resume", "--max-cost", 0.3, "--yes").code == 3
    assert FULL_REPLY < sum(bill) <= 0.3


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (("--model", "unlisted", "--max-cost", 1), "no price"),
        (("--review-model", "unlisted", "--max-cost", 1), "no price for unlisted"),
        (("--max-cost", "nan"), "cannot be nan"),
        (("--faults", 0.5), "only for the offline analyst"),
        (("--provider", "offline"), "name a --provider"),
        (("--prompt", "missing.md"), "few-shot"),
        (("--retry-failed",), "no run"),
        (("--provider", "anthropic", "--api", "chat"), "needs --provider openai"),
        (("--max-tokens", 0), "--max-tokens cannot be 0"),
    ],
)
def test_options_that_cannot_work_are_refused_before_any_call(cli, store, server, options, message):
    outcome = cli(*RUN, *on(server), *options, "--yes")
    assert (outcome.code, server.requests, list_runs(store)) == (2, [], [])
    assert message in outcome.err


@pytest.mark.parametrize("again", [(), ("--resume",)])
def test_a_wrong_model_stops_at_once_and_leaves_the_name_free(cli, store, server, again):
    assert cli(*RUN, *on(server, UNKNOWN_MODEL), *ONE_CALL, "--concurrency", 2, "--yes").code == 3
    assert len(server.requests) <= 2
    assert cli(*RUN, *on(server), *ONE_CALL, *again, "--yes").code == 0
    assert [(run.spec.model, run.done) for run in list_runs(store)] == [(MODEL, 6)]
    assert get_dataset(store, "risk").uses == 1


def test_an_error_that_fails_every_case_stops_the_run_with_the_servers_words(cli, store, server):
    server.objection = lambda path, body: "No such effort" if body.get("reasoning_effort") == "huge" else None
    for extent in ((), ("--limit", 1)):
        stopped = cli(*RUN, *on(server), "--effort", "huge", *extent, "--yes")
        assert (stopped.code, "HTTP 400: No such effort" in stopped.err) == (3, True)
    assert len(server.requests) <= 4 + 1
    assert cli(*RUN, *on(server), "--effort", "low", "--max-tokens", 20_000, "--api", "chat", "--yes").code == 0
    run = get_run(store, "r")
    assert (run.done, run.spec.effort, run.spec.max_tokens, run.spec.api) == (6, "low", 20_000, "chat")


def test_refusals_that_begin_halfway_stop_the_run_and_go_to_a_person(cli, store, server):
    server.script.append(None)
    server.always = "bad_request"
    assert cli(*RUN, *on(server), *ONE_CALL, "--concurrency", 1, "--yes").code == 3
    assert outcomes(store, get_run(store, "r"))["has_finding"].dropna().tolist() == [True, False, False, False]
    server.always = None
    assert "commonest cause: The server refused the request with HTTP 400" in cli(*RUN, "--resume", "--yes").err


def test_a_few_refused_cases_do_not_stop_those_that_are_answered(cli, store, server):
    answer, all_sent = server.answer, threading.Event()
    server.script.extend(["bad_request"] * 3)
    server.answer = lambda request: all_sent.wait(0.3) or answer(request)
    assert "failed on 3 of 6" in cli(*RUN, *on(server), *ONE_CALL, "--concurrency", 4, "--yes").err
    assert get_run(store, "r").finished


def test_a_server_that_stays_down_stops_the_run(cli, store, server):
    server.always = "server_error"
    stopped = cli(*RUN, *on(server), *ONE_CALL, "--trials", 5, "--yes")
    assert (stopped.code, "HTTP 500" in stopped.err) == (3, True)
    assert 8 <= get_run(store, "r").done <= 9


@pytest.mark.parametrize(("timeout", "most"), [(1, 2), (300, 4)])
def test_a_local_server_starts_with_two_cases_and_gets_more_only_if_it_keeps_up(cli, server, timeout, most):
    server.delay = 0.3
    cli(*RUN, *on(server), *ONE_CALL, "--timeout", timeout, "--yes")
    assert server.most_in_flight == most


def test_a_request_that_timed_out_counts_against_the_cap_as_if_it_was_billed_in_full(cli, store, server, caplog):
    billing(server, 100)
    server.script.extend(["hang", None, "dropped"])
    stopped = cli(
        *RUN, *on(server), *ONE_CALL, "--concurrency", 1, "--timeout", 1, "--max-cost", 3 * FULL_REPLY, "--yes"
    )
    total = spent(store, "r")
    assert (stopped.code, len(server.requests), get_run(store, "r").done) == (3, 3, 1)
    assert (total.unanswered, total.estimated) == (2, True)
    assert 2 * FULL_REPLY < total.cost + total.unanswered_cost <= 3 * FULL_REPLY
    assert all(said in stopped.err for said in ("Used in all: about", "That is estimated", "got no answer: 2"))
    assert "timed out after 1 second. Attempt 2 of 5 follows." in caplog.text
    assert cli(*RUN, "--resume", "--max-cost", 3 * FULL_REPLY, "--yes").code == 3
    assert len(server.requests) == 3
    assert "had a cost limit of $0.48" in cli(*RUN, "--resume").err


def test_the_estimate_allows_for_the_cache_and_for_a_models_longer_answers(store, tmp_path, server):
    spec = spec_on(server, trials=20)
    plain = estimate_run(store, "r", "risk", spec)
    with (tmp_path / "prices.toml").open("a") as prices:
        prices.write("\ncached_input = 0.05\ncache_write = 1.25")
    cached, answers = estimate_run(store, "r", "risk", spec), plain.output_tokens * 10 / 1e6
    assert 0.05 < (cached.cost - answers) / (plain.cost - answers) < 0.5
    assert plain.output_tokens > 1600 * plain.cases


def test_a_stop_from_the_provider_does_not_wait_for_calls_in_flight(store):
    release, both = threading.Event(), threading.Barrier(2, timeout=30)

    class Stuck(Watched):
        def complete(self, request):
            if both.wait():
                raise RunStopped("The key was refused.")
            release.wait(30)
            return super().complete(request)

    with pytest.raises(RunStopped, match="key was refused"):
        execute_run(store, "r", "risk", RunSpec(provider="a:b"), provider=Stuck(), concurrency=2)
    assert spent(store, "r").unanswered == 1
    release.set()


@pytest.mark.parametrize("number", [signal.SIGKILL, signal.SIGTERM, signal.SIGINT])
@pytest.mark.slow
def test_a_killed_run_resumes_with_what_is_missing_and_keeps_its_totals(cli, store, server, number):
    bill = billing(server, 100)
    # Two cases finish, and the third hangs on its reviewer.
    server.script.extend([None] * 5 + ["hang"])
    options = (*on(server), "--architecture", "single-shot", "--concurrency", "1", "--yes")
    with subprocess.Popen([sys.executable, "-m", "casebench.core.cli", *RUN, *options]) as process:
        try:
            while process.poll() is None and not (len(server.requests) == 6 and find_run(store, "r").done == 2):
                time.sleep(0.05)
            process.send_signal(number)
            assert process.wait(20) == (-number if number == signal.SIGKILL else 3)
        finally:
            process.kill()
    before = outcomes(store, get_run(store, "r"))["stored_at"][:2].tolist()

    assert "changed spec" in cli(*RUN, "--resume", "--prompt", "zero-shot", "--yes").err
    assert cli(*RUN, "--resume", "--yes").code == 0
    assert len(server.requests) == 6 + 2 * 4
    assert outcomes(store, get_run(store, "r"))["stored_at"][:2].tolist() == before
    total, killed = spent(store, "r"), number == signal.SIGKILL
    assert total.cost == pytest.approx(sum(bill[1:] if killed else bill))
    assert (total.unanswered, total.unanswered_cost > FULL_REPLY) == ((0, False) if killed else (1, True))


def test_only_failed_cases_are_retried_and_their_attempts_stay_on_record(cli, store, server):
    bill = billing(server, 100)
    server.script.extend(["refusal", None, "refusal"])
    first = cli(*RUN, *on(server), "--architecture", "single-shot", "--concurrency", 1, "--yes")
    assert "failed on 2 of 6" in first.err
    calls = len(bill)
    assert "failed on" not in cli(*RUN, "--retry-failed", "--yes").err
    assert len(bill) == calls + 4
    attempts = [json.loads(line) for line in cli("export", "attempts", "r", "--format", "jsonl").out.splitlines()]
    assert [row["attempt"] for row in attempts] == [1, 2, 1, 2, 1, 1, 1, 1]
    replaced = [(bool(row["failure"]), bool(row["review_failure"])) for row in attempts if row["replaced"]]
    assert replaced == [(True, False), (False, True)]
    assert sum(row["cost"] for row in attempts) == pytest.approx(sum(bill)) == spent(store, "r").cost


def test_the_prompt_study_asks_once_and_keeps_one_cap_over_all_its_runs(cli, store, server):
    bill = billing(server, 1000)
    study = ("study", "prompts", "--cases", 1, *on(server))
    refused = cli(*study)
    assert (refused.code, "8 investigations" in refused.err) == (2, True)
    assert ([dataset.name for dataset in list_datasets(store)], bill) == (["risk"], [])
    assert cli(*study, "--max-cost", 0.25, "--yes").code == 3
    assert len(list_runs(store)) > 2
    assert sum(bill) <= 0.25
    assert len(json.loads(cli(*study, "--yes", "--json").out)["conditions"]) == 8
    assert len({(run.prompts.analyst, run.spec.architecture) for run in list_runs(store)}) == 8


def test_a_grid_file_cannot_load_code(cli, tmp_path):
    (tmp_path / "grid.toml").write_text('[conditions]\nmine = { provider = "my_agent:make" }')
    assert "cannot load code" in cli("study", "grid.toml", "--yes").err


def test_the_command_of_a_run_gives_the_same_spec(cli, store, server):
    spec = spec_on(
        server,
        prompt="few-shot",
        review_model="b",
        withheld=("data_quality", "recovery"),
        limit=1,
        api="responses",
        effort="low",
        max_tokens=9000,
    )
    assert cli(*shlex.split(run_command_line(store.folder, "again", "risk", spec))[1:], "--yes").code == 0
    assert get_run(store, "again").spec == spec


def test_an_own_agent_is_not_called_a_language_model():
    assert RunSpec(provider="mine:make", model="large").producer == "your own agent mine:make"
