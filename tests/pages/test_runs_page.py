import shlex
from contextlib import suppress

import pytest

from casebench.core.cli import main
from casebench.core.domain.spec import Limits, RunSpec
from casebench.core.providers.protocol import Reply
from casebench.core.runs.runner import execute_run
from casebench.core.store.runs import get_run, list_runs
from casebench.core.workflows import background
from casebench.core.workflows.datasets import generate_dataset
from casebench.core.workflows.runs import RunRequest
from casebench.data.errors import RunStopped
from casebench.pages.setup.transcript import conversation
from support.fake_models import MODEL, UNKNOWN_MODEL, FakeModels
from support.workbench import DEMO_RUN, button, import_and_run, text_of, visit
from support.workspaces import case_ids, require_blind

LOCAL = "http://127.0.0.1:1/v1"


@pytest.fixture
def launched(monkeypatch):
    """What the page asks for. An offline run is done here and now; a live one is not done."""
    asked = []

    def start(store, launch, *, confirmed):
        asked.append((launch, confirmed))
        if not launch.spec.live:
            execute_run(store, launch.name, launch.dataset, launch.spec, launch.mode)

    monkeypatch.setattr(background, "start", start)
    return asked


def on_tab(app, name):
    app.session_state["runs-tab"] = name
    assert not app.run().exception
    return app


def live_form(store, address=LOCAL):
    generate_dataset(store, "exam", cases=3)
    app = visit("runs")
    app.selectbox(key="new-provider").select("openai").run()
    for key, value in {"new-name": "live", "new-model": "small", "new-base_url": address}.items():
        app.text_input(key=key).input(value)
    return button(app, "Estimate").click().run()


def agreement(app):
    return [box for box in app.checkbox if box.label.startswith("Send this data")]


def test_the_first_run_is_offline_unless_chosen_otherwise(empty, launched):
    generate_dataset(empty, "exam", cases=3)
    assert "Start a run" in [link.label for link in visit("queue").page_link]
    app = visit("runs")
    app.text_input(key="new-name").input("mine")
    button(app, "Start the run").click().run()
    assert get_run(empty, "mine").spec == RunSpec()
    assert "“mine” has finished, with 3 of 3 results" in text_of(app)


def test_a_live_run_starts_only_as_it_was_estimated_and_agreed(empty, launched):
    app = live_form(empty)
    assert "3 cases will be sent to" in text_of(app)
    assert "127.0.0.1:1" in text_of(app)
    assert button(app, "Start the run").disabled
    agreement(app)[0].check().run()
    app.text_input(key="new-model").input("large")
    button(app, "Start the run").click().run()
    assert (launched, agreement(app)) == ([], [])
    button(app, "Estimate").click().run()
    assert button(app, "Start the run").disabled
    agreement(app)[0].check().run()
    button(app, "Start the run").click().run()
    spec = RunSpec(provider="openai", model="large", base_url=LOCAL)
    assert launched == [(RunRequest("live", "exam", spec), True)]


def test_an_address_elsewhere_gets_no_estimate_to_agree_to(empty, launched):
    app = live_form(empty, "https://models.invalid/v1")
    assert "must be empty or on this machine" in text_of(app)
    assert not agreement(app)


def test_the_demos_runs_are_listed_with_a_manifest_and_transcripts(demo):
    app = visit("runs")
    assert text_of(app).count("Finished") == 2
    assert "not a language model" in text_of(app)
    assert get_run(demo, DEMO_RUN).manifest.data in text_of(on_tab(app, "Manifest"))
    assert "Confidence score" in text_of(on_tab(app, "Transcripts"))
    app.session_state["blind"] = True
    assert "Confidence score" not in text_of(on_tab(app, "Transcripts"))


def test_an_imported_run_replays_and_its_command_reproduces_it(empty):
    import_and_run(empty)
    app = on_tab(visit("runs"), "Reproduce")
    assert "on imported data" in text_of(app)
    command = shlex.split(app.code[0].value)
    button(app, "Replay").click()
    on_tab(app, "Reproduce").session_state["replay-first"].join(60)
    assert "The replay matches the record" in text_of(on_tab(app, "Reproduce"))
    assert main(command[1:]) == 0
    assert get_run(empty, "first-again").manifest == get_run(empty, "first").manifest


@pytest.mark.parametrize(
    ("damage", "label", "action"),
    [
        ("DELETE FROM results WHERE position = 0", "Resume the run", "resume"),
        ("UPDATE results SET has_finding = false WHERE position = 0", "Retry failed cases", "retry"),
    ],
)
def test_a_run_is_continued_unless_it_is_by_an_own_agent(empty, launched, damage, label, action):
    generate_dataset(empty, "exam", cases=2)
    execute_run(empty, "mine", "exam", RunSpec())
    with empty.work.write() as cursor:
        cursor.execute(damage)
    app = button(visit("runs"), label).click().run()
    assert [launch.mode for launch, _ in launched] == [action]
    assert label not in [each.label for each in app.button]
    with empty.work.write() as cursor:
        cursor.execute(damage)
        cursor.execute("UPDATE runs SET spec = ?", [RunSpec(provider="mine.agent:make").model_dump_json()])
    assert "from the command line or Python only" in text_of(app.run())
    assert not {label, "Estimate"} & {each.label for each in app.button}


@pytest.mark.parametrize("text", ["<img src=x> \ud800", '{"<img src=x>": ["<img src=x>"]}', "[" * 5000 + "<img src=x>"])
def test_a_models_text_stays_text(text):
    markup = conversation("Analyst", "a model", [Reply(text, stop_reason="<img>", retried=("<img>",))]).markup
    assert "<img" not in markup
    assert "&lt;img src=x&gt;" in markup


@pytest.fixture
def live(empty, priced):
    """Runs three cases on a fake server, one call each, with the given faults."""
    generate_dataset(empty, "exam", cases=3)
    with FakeModels() as server:

        def run(*faults, model=MODEL, **limits):
            server.script.extend(faults)
            where = {"provider": "openai", "model": model, "base_url": server.url("openai")}
            spec = RunSpec(**where, architecture="single-shot", review_agent="none", effort="low")
            with suppress(RunStopped):
                execute_run(empty, "live", "exam", spec, confirm=True, concurrency=1, **limits)
            return spec

        yield run


def test_a_run_in_which_every_case_failed_says_so_and_why(live):
    live(*["truncated"] * 3)
    said = text_of(visit("runs"))
    assert "“live” failed on every case" in said and "cut off at the token limit" in said
    assert "Finished" not in said


def test_transcripts_are_searched_and_filtered_to_the_failed_ones(empty, live):
    live(None, "refusal")
    app = visit("runs")
    assert "1 failed" in text_of(app) and "Finished" not in text_of(app)
    on_tab(app, "Transcripts")
    assert "Result 1 of 3." in text_of(app)
    app.checkbox[0].check()
    assert all(said in text_of(on_tab(app, "Transcripts")) for said in ("1 of 1 found", "refused to answer"))
    app.checkbox[0].uncheck()
    for words, found in (
        ("CANNOT help", "1 of 1 found"),
        ('"anomaly_detected"', "1 of 2 found"),
        ("zebra", "No transcript"),
    ):
        app.text_input[0].input(words)
        assert found in text_of(on_tab(app, "Transcripts"))
    require_blind(empty, "Ada", case_ids(empty, "exam"))
    app.text_input[0].input("anomaly_detected")
    assert "No transcript" in text_of(on_tab(app, "Transcripts"))


def test_resume_shows_the_cost_limit_and_keeps_it(live, launched):
    live(max_cost=0.001)
    app = button(visit("runs"), "Estimate").click().run()
    assert "The whole run is limited to $0.0010. Expect a stop" in text_of(app)
    agreement(app)[0].check().run()
    button(app, "Resume the run").click().run()
    assert launched[0][0].limits.max_cost == 0.001


def test_a_wrong_model_name_is_corrected_under_the_same_name(live, launched):
    spec = live(model=UNKNOWN_MODEL, max_cost=2)
    assert "Correct its settings" in [link.label for link in visit("runs").page_link]
    app = visit("runs", view="new", like="live")
    next(box for box in app.text_input if box.label == "Model").input(MODEL)
    agreement(button(app, "Estimate").click().run())[0].check().run()
    button(app, "Start the run").click().run()
    corrected = spec.model_copy(update={"model": MODEL})
    assert launched == [(RunRequest("live", "exam", corrected, "start", Limits(max_cost=2)), True)]


def test_a_run_is_deleted_on_the_page(empty, live):
    live(model=UNKNOWN_MODEL)
    app = button(visit("runs", run="live"), "Delete the run").click().run()
    assert list_runs(empty) == [] and "Start a run" in text_of(app)


def test_a_missing_key_is_named_before_the_estimate(empty):
    generate_dataset(empty, "exam", cases=1)
    app = visit("runs").selectbox(key="new-provider").select("anthropic").run()
    assert "needs a key. Set ANTHROPIC_API_KEY" in text_of(app)
