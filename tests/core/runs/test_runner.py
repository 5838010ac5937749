import threading

import pytest

from casebench.core.domain.result import Transcript
from casebench.core.domain.spec import RunSpec
from casebench.core.runs import inputs
from casebench.core.runs.options import choose_spec
from casebench.core.runs.runner import execute_run, run_task
from casebench.core.store.results import get_result, iter_results
from casebench.core.store.runs import get_run
from casebench.core.support.versions import VERSIONS
from casebench.core.workflows.datasets import generate_dataset
from casebench.data.errors import InputError, RunStopped
from support.workspaces import Watched, case_ids, import_days

ONE_REQUEST = RunSpec(architecture="single-shot", review_agent="none")
"""Each case and trial takes one request."""


def results(store, name):
    return [stored for page in iter_results(store, get_run(store, name)) for stored in page]


@pytest.mark.parametrize("provider", ["offline", "one that waits"])
def test_a_stopped_run_keeps_what_it_finished_and_resumes_with_the_rest(store, provider):
    generate_dataset(store, "exam", cases=9)
    spec = ONE_REQUEST.model_copy(update={"provider": provider})
    with pytest.raises(RunStopped, match="key was refused"):
        execute_run(store, "r", "exam", spec, provider=Watched(stop_at=5), concurrency=1)
    kept = get_run(store, "r").done
    assert 4 <= kept < 9
    rest = Watched()
    assert execute_run(store, "r", "exam", spec, "resume", provider=rest).finished
    assert len(rest.requests) == 9 - kept
    execute_run(store, "whole", "exam", ONE_REQUEST)
    assert [one.result.finding for one in results(store, "r")] == [
        one.result.finding for one in results(store, "whole")
    ]


def test_an_interrupted_run_says_how_to_continue(store, monkeypatch):
    import_days(store)
    monkeypatch.setattr(inputs, "_BATCH_CASES", 1)

    def interrupt(doing, done, total):
        if done:
            raise KeyboardInterrupt

    with pytest.raises(RunStopped, match=r"after 1 of 2 .*--resume"):
        execute_run(store, "r", "risk", RunSpec(), progress=interrupt)


def test_resume_leaves_a_finished_run_alone_and_update_takes_in_new_cases(store):
    import_days(store)
    execute_run(store, "r", "risk", ONE_REQUEST)
    import_days(store, alerts=(10, 65), days=70)
    watched = Watched()
    assert execute_run(store, "r", "risk", ONE_REQUEST, "resume", provider=watched).done == 2
    assert watched.requests == []
    assert execute_run(store, "r", "risk", ONE_REQUEST, "update", provider=watched).done == 4
    assert len(watched.requests) == 2


def test_late_data_redoes_only_the_cases_that_it_touches_and_other_runs_keep_their_evidence(reviewed):
    execute_run(reviewed, "second", "risk", RunSpec())
    imported = import_days(reviewed, changed={54: 0.2})
    assert (imported.new_cases, imported.changed_cases) == (0, 1)
    execute_run(reviewed, "second", "risk", RunSpec(), "update")
    first, second = results(reviewed, "first"), results(reviewed, "second")
    assert [one.attempt for one in second] == [1, 2]
    assert [a.case.evidence_version == b.case.evidence_version for a, b in zip(first, second, strict=True)] == [
        True,
        False,
    ]


def test_a_run_is_not_replaced_changed_or_run_twice_at_once(reviewed):
    with pytest.raises(InputError, match="already exists"):
        execute_run(reviewed, "first", "risk", RunSpec())
    with pytest.raises(InputError, match="tool_budget was 6, now 2"):
        execute_run(reviewed, "first", "risk", RunSpec(tool_budget=2), "resume")
    with reviewed.exclusive(run_task("first")), pytest.raises(InputError, match="already under way"):
        execute_run(reviewed, "first", "risk", RunSpec(), "resume")


@pytest.mark.parametrize("mode", ["resume", "update"])
def test_a_run_that_goes_on_under_other_code_says_so(store, monkeypatch, mode):
    import_days(store)
    with pytest.raises(RunStopped):
        execute_run(store, "r", "risk", ONE_REQUEST, provider=Watched(stop_at=2))
    monkeypatch.setitem(VERSIONS, "analyst", 99)
    run = execute_run(store, "r", "risk", ONE_REQUEST, mode)
    [later] = run.manifest.later_pins
    assert later.offline_analyst.startswith("99, model ") and later.changed_from(run.manifest.pins) == [
        "offline_analyst"
    ]


def test_retrying_the_failures_of_an_unfinished_run_does_not_pass_for_finishing_it(store):
    import_days(store)
    with pytest.raises(RunStopped):
        execute_run(store, "r", "risk", ONE_REQUEST, provider=Watched(stop_at=2))
    with pytest.raises(RunStopped, match=r"1 of its 2 results\. Continue with --resume"):
        execute_run(store, "r", "risk", ONE_REQUEST, "retry")


def test_a_continued_run_keeps_the_options_that_are_not_repeated(store):
    import_days(store)
    spec = choose_spec(store, "r", trials=2, limit=1, withheld=["recovery", "data_quality"])
    assert execute_run(store, "r", "risk", spec).done == 2
    assert choose_spec(store, "r", trials=None, withheld=["data_quality", "recovery"]) == spec


def test_cases_are_in_flight_together_for_a_provider_that_waits(store):
    import_days(store, alerts=(20, 30, 40))
    together = threading.Barrier(3, timeout=30)

    class Meeting(Watched):
        def complete(self, request):
            together.wait()
            return super().complete(request)

    execute_run(store, "r", "risk", ONE_REQUEST.model_copy(update={"provider": "slow"}), provider=Meeting())
    assert [one.result.failure for one in results(store, "r")] == [None] * 3


def test_a_failing_provider_sends_every_case_to_a_person(store):
    class Broken:
        def complete(self, request):
            raise ConnectionError("no route")

    import_days(store)
    assert execute_run(store, "r", "risk", RunSpec(), provider=Broken()).finished
    assert [(one.result.finding, one.result.disposition) for one in results(store, "r")] == [(None, "escalated")] * 2


def test_the_stored_transcript_is_what_was_sent(store):
    import_days(store, alerts=(55,))
    watched = Watched()
    execute_run(store, "r", "risk", RunSpec(), provider=watched)
    stored = Transcript.unpack(get_result(store, "r", case_ids(store)[0], transcript=True).packed_transcript)
    last = {request.job: request.messages for request in watched.requests}
    assert (stored.analyst[:-1], stored.reviewer[:-1]) == (last["analyst"], last["reviewer"])
