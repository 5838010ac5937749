import json
import threading
from dataclasses import replace

import pandas as pd
import pytest

from casebench import InputError
from casebench.core.domain.entries import Reconfiguration, ReleaseNoteAdded
from casebench.core.render.case_file import decision_file_html
from casebench.core.review.decisions import list_decisions
from casebench.core.runs.runner import run_task
from casebench.core.store.datasets import get_dataset
from casebench.core.store.record import read_record
from casebench.core.store.runs import get_run
from casebench.core.workflows.datasets import read_import
from casebench.core.workflows.standing import lag_of
from casebench.core.workflows.triage import add_release_note, read_lender, triage
from casebench.data import clock
from casebench.data.series import Event, Scope
from support.portfolio import alerts, portfolio, the_incident
from support.workspaces import day

CALM, LATER = ("churn", "delay", 60), ("churn", "delay", 85)
STEP = ("fraud", "error", 80, None, 15)
OWN_AGENT = "support.clumsy_agent:Agent"


@pytest.fixture(scope="module")
def _first(template):
    built = template()
    built.workspace.triage(portfolio(70), alerts=alerts(CALM))
    return built


@pytest.fixture
def first(_first, store):
    _first.copy_to(store)


def dispositions(workspace):
    return list(workspace.findings("triage").sort_values("as_of").disposition)


def test_a_threshold_applies_to_later_imports_and_leaves_one_queue(workspace, store, first):
    changes = workspace.configure("triage", reviewer="Model Risk", dismissal_confidence=1)
    assert changes == ["Confidence to dismiss: 0.85 to 1.0"]
    assert workspace.configure("triage", reviewer="Model Risk", dismissal_confidence=1) == []
    workspace.triage(portfolio(90), alerts=alerts(LATER))
    assert dispositions(workspace) == ["auto_dismissed", "escalated"]
    assert workspace.replay("triage")["ok"]
    with read_record(store) as record:
        assert [(each.actor, each.changes) for each in record.entries(Reconfiguration)] == [("Model Risk", changes)]


def test_a_dataset_is_configured_before_it_has_a_run(workspace):
    workspace.import_files(portfolio(70), alerts=alerts(CALM), dataset="triage")
    workspace.configure("triage", reviewer="Model Risk", dismissal_confidence=1)
    workspace.triage(portfolio(90), alerts=alerts(LATER))
    assert dispositions(workspace) == ["escalated", "escalated"]


def test_the_options_of_an_experiment_can_be_taken_over(workspace, store, first):
    workspace.run("triage", "trial", architecture="single-shot", trials=2, anomaly_confidence=0.99)
    workspace.configure("triage", reviewer="Model Risk", like="trial")
    spec = get_run(store, "triage").spec
    assert (spec.architecture, spec.anomaly_confidence, spec.trials) == ("single-shot", 0.99, 1)


def test_another_agent_needs_consent_and_each_finding_names_its_own(workspace, first):
    workspace.configure("triage", reviewer="Model Risk", provider=OWN_AGENT)
    with pytest.raises(InputError, match=r"nothing was imported or sent.*confirm=True"):
        workspace.triage(portfolio(90), alerts=alerts(LATER))
    assert len(workspace.cases("triage")) == 1
    workspace.triage(portfolio(90), alerts=alerts(LATER), confirm=True)
    earlier, later = workspace.findings("triage").sort_values("as_of").producer
    assert earlier.startswith("the offline analyst")
    assert later == f"your own agent {OWN_AGENT}"


def test_a_run_of_two_agents_is_not_certified_as_one(workspace, first):
    workspace.configure("triage", reviewer="Model Risk", architecture="single-shot")
    workspace.triage(portfolio(90), alerts=alerts(LATER), labels=pd.DataFrame({"start": [day(1)], "end": [day(2)]}))
    report = workspace.certify("triage")
    assert not report["certified"]
    assert "more than one version of the agent" in report["answer"]


@pytest.mark.parametrize(
    ("options", "message"),
    [({"trials": 2}, "trials"), ({"dismissal_confidence": 2}, "cannot be 2"), ({"certificate": "x"}, '"x"')],
)
def test_a_bad_configuration_changes_nothing(workspace, store, first, options, message):
    before = get_run(store, "triage")
    with pytest.raises(InputError, match=message):
        workspace.configure("triage", reviewer="Model Risk", **options)
    assert (get_run(store, "triage"), workspace.verify()["entries"]) == (before, 0)


def test_the_command_shows_and_changes_it(cli, first):
    assert "dismisses at 85%" in cli("configure", "triage").out
    assert "--reviewer" in cli("configure", "triage", "--dismissal-confidence", "0.9").err
    assert "dismisses at 90%" in cli("configure", "triage", "--dismissal-confidence", "0.9", "--reviewer", "Risk").out


def test_an_experiment_lags_until_it_is_brought_up_to_date(workspace, store, first):
    def lags():
        return [lag_of(store, get_run(store, name), get_dataset(store, "triage")) for name in ("triage", "trial")]

    workspace.run("triage", "trial")
    workspace.triage(portfolio(90), alerts=alerts(LATER))
    assert lags() == [0, 1]
    workspace.run("triage", "trial", new=True)
    assert lags() == [0, 0]


def test_a_job_waits_for_the_one_that_holds_the_run(workspace, store, first):
    job = threading.Thread(target=workspace.triage, args=(portfolio(90),), kwargs={"alerts": alerts(LATER)})
    with store.exclusive(run_task("triage")):
        job.start()
        while job.is_alive() and len(workspace.cases("triage")) < 2:
            job.join(0.05)
        job.join(0.3)
        assert job.is_alive()
    job.join()
    assert len(workspace.findings("triage")) == 2


def test_a_release_note_has_the_cases_that_it_bears_on_looked_at_again(workspace, store):
    workspace.triage(portfolio(90, STEP), alerts=alerts(CALM, ("fraud", "error", 84)))
    assert the_incident(workspace).needs_attention
    note = Event(clock.from_iso(day(80)), "Version 2 goes live.", Scope("fraud", "error"), "planned_change", 15.0)
    assert add_release_note(store, "triage", note, "Model Risk").changed_cases == 1
    assert workspace.findings("triage").set_index("model").mechanism["fraud"] == "planned_change"
    with read_record(store) as record:
        assert [each.event for each in record.entries(ReleaseNoteAdded)] == [note]


def test_further_files_need_no_metrics_file(cli, workspace, tmp_path):
    workspace.triage(portfolio(90, STEP), alerts=alerts(("fraud", "error", 84)))
    (tmp_path / "rules.csv").write_text("model,metric,owner\nfraud,,Fraud Strategy\n")
    (tmp_path / "labels.csv").write_text(f"model,start,end\nfraud,{day(80)},{day(89)}\n")
    (tmp_path / "events.csv").write_text(f"timestamp,model,text\n{day(79)},fraud,A new feed.\n")
    for role in ("rules", "labels", "events"):
        assert cli("triage", f"--{role}", f"{role}.csv").code == 0
    assert the_incident(workspace).owner == "Fraud Strategy"
    assert json.loads(cli("export", "truth", "triage", "--format", "jsonl").out)["anomaly"] is True
    assert "A new feed." in cli("export", "evidence", "triage").out
    assert 'no dataset "other"' in cli("triage", "--rules", "rules.csv", "--dataset", "other").err


def test_json_lists_what_needs_attention_as_it_is_exported_and_fail_on_follows_it(cli, workspace, tmp_path):
    portfolio(90, STEP).to_csv(tmp_path / "m.csv", index=False)
    outcome = cli("triage", "m.csv", "--json", "--fail-on", "high")
    report = json.loads(outcome.out)
    exported = map(json.loads, cli("export", "incidents", "triage", "--format", "jsonl").out.splitlines())
    assert (outcome.code, report["new_cases"]) == (1, len(workspace.cases("triage")))
    assert report["attention"] == [row for row in exported if row["needs_attention"]] != []
    workspace.decide_incident("triage", report["attention"][0]["incident_id"], "acknowledged", reviewer="Model Risk")
    outcome = cli("triage", "m.csv", "--json", "--fail-on", "high")
    assert (outcome.code, json.loads(outcome.out)["new_cases"]) == (0, 0)


def test_the_demos_lender_has_live_and_recovered_incidents_that_span_series(store):
    found = triage(store, "lender", read_lender()).attention
    wide = {each.models[0]: each.course for each in found if len(each.troubles) > 2}
    assert wide == {"card_fraud": "worsening", "loan_origination": "recovered"}
    assert {each.models[0] for each in found[:2]} == {"card_fraud", "mortgage_default"}


def test_a_change_that_gave_no_result_and_is_taken_back_leaves_no_trace_in_the_run(workspace, store, first):
    before = get_run(store, "triage")
    for provider in (OWN_AGENT, "offline"):
        workspace.configure("triage", reviewer="Model Risk", provider=provider)
        assert get_run(store, "triage").producer.startswith(before.producer)
    assert (get_run(store, "triage"), workspace.verify()["entries"]) == (before, 2)


def test_a_standing_run_on_some_cases_says_so_until_that_is_lifted(workspace):
    workspace.import_files(portfolio(90), alerts=alerts(CALM, LATER), dataset="triage")
    workspace.run("triage", "triage", limit=1)
    with pytest.warns(UserWarning, match="only some cases.*like='triage'"):
        workspace.triage(portfolio(90), alerts=alerts(CALM))
    workspace.configure("triage", reviewer="Model Risk", like="triage")
    workspace.triage(portfolio(90), alerts=alerts(CALM))
    assert len(workspace.findings("triage")) == 2


def test_a_dataset_of_numbered_windows_takes_a_release_note(workspace, store):
    windows = replace(read_import([portfolio(90, STEP)], {}), window_rows=200)
    triage(store, "log", windows)
    note = Event(clock.from_iso(day(80)), "A new feed.", Scope("fraud"))
    imported = add_release_note(store, "log", note, "Model Risk")
    assert (imported.changed_cases > 0, imported.dataset.details["window_rows"]) == (True, 200)


def test_an_own_agent_that_cannot_be_loaded_is_refused_at_once(workspace, store, first):
    with pytest.raises(InputError, match="no_such_module"):
        workspace.configure("triage", reviewer="Model Risk", provider="no_such_module:Agent")
    assert not get_run(store, "triage").spec.live


def test_a_decisions_case_file_names_the_agent_that_wrote_its_finding(workspace, store, first):
    workspace.configure("triage", reviewer="Model Risk", provider=OWN_AGENT)
    workspace.decide("triage", workspace.cases("triage").case_id[0], "approve", reviewer="Model Risk")
    document = decision_file_html(store, list_decisions(store)[0].seq)
    assert "the offline analyst" in document and OWN_AGENT not in document
