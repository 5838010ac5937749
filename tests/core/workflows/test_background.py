import time

import pytest

from casebench.core.domain.runs import Totals
from casebench.core.domain.spec import RunSpec
from casebench.core.runs.runner import run_task
from casebench.core.store.run_totals import run_totals
from casebench.core.store.runs import find_run, get_run, list_runs
from casebench.core.workflows import background
from casebench.core.workflows.background import RunStatus
from casebench.core.workflows.runs import RunRequest
from casebench.data.errors import InputError

LOCAL = {"provider": "openai", "model": "m", "base_url": "http://127.0.0.1:1/v1"}


@pytest.fixture
def no_process(monkeypatch):
    monkeypatch.setattr(background, "_spawn", lambda *_: pytest.fail("A process was started."))


def status(store, name):
    return background.status(store, get_run(store, name), run_totals(store).get(name, Totals()))


def test_a_name_that_looks_like_options_or_shell_is_only_a_name(reviewed):
    name, spec = "--resume; $(echo x) 'a'", RunSpec(withheld=("release_notes",), trials=2)
    background.start(reviewed, RunRequest(name, "risk", spec))
    deadline = time.monotonic() + 60
    while status(reviewed, name).state == "running" and time.monotonic() < deadline:
        time.sleep(0.05)
    assert status(reviewed, name) == RunStatus("finished")
    assert (get_run(reviewed, name).spec, get_run(reviewed, name).done) == (spec, 4)


def test_a_command_that_refuses_gives_its_reason(reviewed):
    with pytest.raises(InputError, match='regression set of "risk" is empty'):
        background.start(reviewed, RunRequest("second", "risk", RunSpec(regression=True)))
    assert find_run(reviewed, "second") is None


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"provider": "mine.agent:make"}, "own agent"),
        ({"prompt": "notes.md"}, "own prompt file"),
        ({"base_url": "https://models.invalid/v1"}, "on this machine"),
        ({"base_url": "http://localhost.models.invalid"}, "on this machine"),
        ({"base_url": "http://127.0.0.1:80@models.invalid"}, "on this machine"),
    ],
)
@pytest.mark.parametrize("action", ["start", "resume", "retry"])
def test_what_is_for_the_command_line_is_neither_estimated_nor_run(reviewed, no_process, change, message, action):
    launch = RunRequest("second", "risk", RunSpec(**LOCAL).model_copy(update=change), action)
    with pytest.raises(InputError, match=message):
        background.estimate(reviewed, launch)
    with pytest.raises(InputError, match=message):
        background.start(reviewed, launch, confirmed=True)


def test_a_stored_own_agent_cannot_be_resumed_under_harmless_settings(reviewed, no_process):
    with reviewed.work.write() as cursor:
        cursor.execute("UPDATE runs SET spec = ?", [RunSpec(provider="mine.agent:make").model_dump_json()])
    with pytest.raises(InputError, match="own agent"):
        background.start(reviewed, RunRequest("first", "risk", RunSpec(), "resume"))


@pytest.mark.parametrize("address", [None, "http://localhost:11434/v1", "http://[::1]:8080", "https://127.0.0.1/"])
def test_the_providers_own_address_and_loopback_are_allowed(address):
    assert background.refusal(RunSpec(**LOCAL | {"base_url": address})) is None


def test_a_live_run_needs_confirming(reviewed, no_process):
    with pytest.raises(InputError, match="confirmed"):
        background.start(reviewed, RunRequest("second", "risk", RunSpec(**LOCAL)))
    assert len(list_runs(reviewed)) == 1


def test_a_run_in_a_terminal_is_seen_and_neither_cancelled_nor_doubled(reviewed, no_process):
    with reviewed.exclusive(run_task("first")):
        background.cancel(reviewed, "first")
        assert status(reviewed, "first") == RunStatus("running", cancellable=False)
        with pytest.raises(InputError, match="already under way"):
            background.start(reviewed, RunRequest("first", "risk", RunSpec(), "resume"))
    assert status(reviewed, "first") == RunStatus("finished")


def test_watching_a_background_run_never_touches_the_lock_that_it_is_about_to_take(reviewed, monkeypatch):
    probed, is_busy = [], reviewed.is_busy
    monkeypatch.setattr(reviewed, "is_busy", lambda task: probed.append(task) or is_busy(task))
    with reviewed.exclusive(background._task("first")):
        assert status(reviewed, "first") == RunStatus("running", cancellable=True)
    assert run_task("first") not in probed
