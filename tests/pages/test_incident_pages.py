import pytest

from casebench import Workspace
from casebench.core.render.exports import export_bytes
from casebench.core.store.runs import get_run
from casebench.core.workflows import background
from support.portfolio import alerts, portfolio, the_incident
from support.workbench import button, text_of, visit
from support.workspaces import day, require_blind

LIVE = ("fraud", "error", 80, None, 15), ("fraud", "delay", 82, None, 15)
OVER = ("churn", "error", 50, 53, 40)
ALERTS = ("fraud", "error", 80), ("fraud", "delay", 82), ("churn", "error", 50)


@pytest.fixture(scope="module")
def _live(template):
    built = template()
    built.workspace.triage(portfolio(90, *LIVE, OVER), alerts=alerts(*ALERTS))
    return built


@pytest.fixture
def workspace(_live, empty):
    return Workspace(_live.copy_to(empty).folder)


def opened(page, **parameters):
    app = visit(page, **{"run": "triage"} | parameters)
    app.session_state["reviewer"] = "Model Risk"
    return app.run()


def linked(app, kind):
    return [link.label.split()[-1] for link in app.page_link if link.label.startswith(f"Open {kind} ")]


@pytest.mark.parametrize(("page", "more"), [("overview", " 1 of them is still going on."), ("queue", "")])
def test_incidents_are_listed_with_the_live_one_first(workspace, page, more):
    app = opened(page)
    assert f"2 incidents need attention.{more}" in text_of(app)
    assert linked(app, "incident") == [the_incident(workspace, model).incident_id for model in ("fraud", "churn")]


def test_the_queue_filters_incidents_and_still_lists_cases(workspace):
    live, over = workspace.incidents("triage").incident_id
    assert linked(opened("queue", course="recovered"), "incident") == [over]
    workspace.decide_incident("triage", live, "acknowledged", reviewer="Model Risk")
    assert linked(opened("queue"), "incident") == [over]
    assert linked(opened("queue", show="acknowledged"), "incident") == [live]
    assert "No matching incidents are being worked on." in text_of(opened("queue", show="acknowledged", of="churn"))
    assert len(linked(opened("queue", status="all"), "case")) == 3


def test_its_chart_shows_what_came_after_and_that_of_its_case_does_not(workspace):
    row = the_incident(workspace)
    app = opened("incident", incident=row.case_ids[0])
    assert app.query_params["incident"] == row.incident_id
    assert day(89) in app.get("plotly_chart")[0].proto.spec
    assert text_of(app).index(f"fraud · error {day(80)}") < text_of(app).index(f"fraud · delay {day(82)}")
    assert day(83) not in opened("case", case=row.case_ids[0]).get("plotly_chart")[0].proto.spec


def test_a_decision_needs_its_note_and_then_opens_the_next(workspace):
    live, over = workspace.incidents("triage").incident_id
    app = opened("incident")
    assert "Not saved. This needs a note that says the cause." in text_of(button(app, "Resolve").click().run())
    app.text_area(f"note-{live}").set_value("<b>Rolled</b> back")
    button(app, "Resolve").click().run()
    assert (app.query_params["incident"], the_incident(workspace).status) == (over, "resolved")
    assert "Cause: <b>Rolled</b> back" in text_of(opened("incident", incident=live))
    assert "Resolved. Cause: <b>Rolled</b> back" in text_of(opened("decisions"))


def test_the_listed_incidents_are_decided_at_once_unless_one_changed(workspace):
    def resolve(app):
        next(each for each in app.text_input if each.label.startswith("The cause")).set_value("A known outage.")
        next(each for each in app.selectbox if each.label == "Status").select("resolved")
        return text_of(button(app, "Decide 2 incidents").click().run())

    stale = opened("queue")
    workspace.triage(portfolio(95, *LIVE, OVER), alerts=alerts(("fraud", "error", 93)))
    assert "Saved 0 of 2. The incident" in resolve(stale)
    assert "Saved all 2." in resolve(opened("queue"))
    assert list(workspace.incidents("triage").status) == ["resolved"] * 2


def test_a_bad_ticket_is_named_by_its_control(workspace):
    app = opened("incident")
    app.text_input(f"ticket-{the_incident(workspace).incident_id}").set_value("RISK-7")
    assert "“Ticket link” is a link" in text_of(button(app, "Acknowledge: it is real").click().run())
    assert workspace.verify()["entries"] == 0


def test_series_are_split_off_and_merged_back(workspace):
    live = the_incident(workspace).incident_id
    app = opened("incident")

    def regroup(place, choice, label):
        app.session_state[f"incident-tab-{live}"] = "Split or merge"
        app.run().multiselect[place].select(choice)
        app.session_state[f"incident-tab-{live}"] = "Split or merge"
        app.run()
        button(app, label).click().run()
        return workspace.incidents("triage")

    before = set(workspace.incidents("triage").incident_id)
    [apart] = set(regroup(0, "fraud / delay", "Split them off").incident_id) - before
    assert set(regroup(0, apart, "Merge them").incident_id) == before


def test_a_release_note_from_the_page_reaches_the_evidence(workspace, empty):
    app = opened("incident")
    app.session_state[f"incident-tab-{the_incident(workspace).incident_id}"] = "Release notes"
    next(each for each in app.run().text_input if each.label == "What changed").set_value("A new vendor.")
    button(app, "Add the release note").click().run()
    assert b"A new vendor." in export_bytes(empty, "evidence", "triage")
    assert "Added a release note to triage" in text_of(opened("decisions"))


def test_blind_work_is_not_given_away(workspace, empty):
    over = the_incident(workspace, "churn")
    require_blind(empty, "Validation", over.case_ids)
    text = text_of(opened("incident", incident=over.incident_id))
    assert "give your own verdict first" in text
    assert "severity" not in text
    assert linked(opened("queue", blind="1"), "incident") == []


def test_a_run_that_lags_says_so_and_is_brought_up_to_date(workspace, empty, monkeypatch):
    workspace.run("triage", "trial")
    workspace.triage(portfolio(95, *LIVE, OVER), alerts=alerts(("fraud", "error", 93)))
    assert "lags its dataset, which has 1 new or changed case" in text_of(opened("queue", run="trial"))
    assert "lags" not in text_of(opened("queue"))
    started = []
    monkeypatch.setattr(background, "start", lambda _, request, **__: started.append((request.name, request.mode)))
    button(opened("runs", run="trial"), "Bring it up to date").click().run()
    assert started == [("trial", "update")]


def test_a_threshold_and_an_agent_are_chosen_for_new_cases(workspace, empty):
    workspace.run("triage", "trial", architecture="single-shot")
    app = button(opened("runs", run="trial"), "Use its agent and thresholds for new cases").click().run()
    assert "single-shot. It confirms at" in text_of(app)
    workspace.decide_incident("triage", the_incident(workspace).incident_id, "acknowledged", reviewer="Model Risk")
    button(opened("calibration", dismiss="97"), "Use these thresholds for new cases").click().run()
    spec = get_run(empty, "triage").spec
    assert (spec.architecture, spec.dismissal_confidence) == ("single-shot", 0.97)


def test_an_earlier_transcript_is_not_credited_to_the_agent_that_was_chosen_since(workspace):
    workspace.configure("triage", reviewer="Model Risk", provider="support.clumsy_agent:Agent")
    app = opened("runs")
    app.session_state["runs-tab"] = "Transcripts"
    transcript = text_of(app.run()).partition("Trial 1, attempt 1")[2]
    assert "the offline analyst" in transcript and "the offline reviewer" in transcript
    assert "your own agent" not in transcript
