"""The Models page, a model's own page, and what the pages say of a watch."""

import pytest

from casebench import Workspace
from casebench.core.workflows.demo import LENDER
from casebench.core.workflows.models import signed_reports
from casebench.core.workflows.triage import read_lender, triage
from casebench.pages.models import PAGE_ROWS
from support.portfolio import portfolio, the_incident
from support.servers import PASSWORD
from support.watching import NOTIFY, SQL, Watching
from support.workbench import button, text_of, visit

RISE = ("fraud", "error", 50, None, 12)


@pytest.fixture
def mine(empty):
    (workspace := Workspace(empty.folder)).triage(portfolio(55, RISE))
    return workspace


def on_tab(app, title):
    app.session_state["model-tab"] = title
    return app


def named(app, kind, label):
    return next(each for each in getattr(app, kind) if each.label == label)


def test_the_demos_portfolio_fills_the_grid_and_a_report(demo):
    assert "There are no models here yet" in text_of(visit("models"))
    triage(demo, LENDER, read_lender())

    text = text_of(visit("models", run="demo-tool-using"))
    assert "1 of 8 models is past a limit." in text and "not a language model" in text
    assert text.index("card_fraud") < text.index("It is past a limit: auc is 0.862") < text.index("income_estimate")

    app = visit("models", view="report")
    named(app, "text_input", "Your name").set_value("A. Chair")
    assert "The report for 2026-04-01 to 2026-06-30 Of 8 models, 3 went past" in text_of(
        button(app, "Prepare the report").click().run()
    )
    assert "All models, 2026-04-01 to 2026-06-30. Signed by A. Chair" in text_of(
        button(app, "Sign it onto the record").click().run()
    )
    assert len(signed_reports(demo, LENDER)) == 1


def test_before_a_quarter_has_ended_the_report_is_on_all_the_data(mine):
    text = text_of(button(visit("models", view="report"), "Prepare the report").click().run())

    first, last = portfolio(55)["timestamp"].agg(["min", "max"])
    assert f"The report for {str(first)[:10]} to {str(last)[:10]}" in text


def test_of_metrics_without_limits_those_with_an_incident_get_a_column(empty):
    series = [("fraud", name) for name in ("a", "b", "c", "d", "latency")]
    Workspace(empty.folder).triage(portfolio(55, ("fraud", "latency", 50, None, 12), series=series))

    assert "Model latency a b c Latest data" in text_of(visit("models"))


def test_many_models_are_paged_and_filtered_without_a_run(empty):
    series = [(f"model {number:02}", "error") for number in range(PAGE_ROWS)] + [("odd <b>one</b>", "delay")]
    Workspace(empty.folder).import_files(portfolio(4, series=series), dataset="many")

    assert "odd" not in text_of(visit("models"))
    assert "odd <b>one</b>" in text_of(visit("models", page="2"))
    assert "model 00" not in text_of(visit("models", metric="delay"))


def test_limits_and_the_owner_are_edited_under_a_name(mine):
    app = on_tab(visit("model", model="fraud"), "Owner and limits").run()
    assert "fraud has no limits set, but 1 incident is still going on." in text_of(app)

    def save(label):
        button(app, label).click()
        return text_of(on_tab(app, "Owner and limits").run())

    named(app, "number_input", "Upper limit").set_value(105)
    named(app, "text_input", "Why").set_value("Agreed in committee.")
    assert "give your name" in save("Save the limits")

    named(app, "text_input", "Your name").set_value("A. Reviewer")
    assert "fraud is past a limit: error is" in save("Save the limits")
    named(app, "text_input", "Owner").set_value("Card Risk")
    assert "Owner: Unassigned became Card Risk." in save("Save the owner")
    assert the_incident(mine).owner == "Card Risk"


def test_a_models_incidents_and_decisions_are_listed_except_in_blind_mode(mine):
    mine.decide_incident(
        "triage", the_incident(mine).incident_id, "resolved", reviewer="A. Reviewer", note="A bad feed."
    )
    app = visit("model", model="fraud")

    assert "High severity" in text_of(on_tab(app, "Incidents").run())
    assert "A bad feed." in text_of(on_tab(app, "Decisions").run())
    blind = visit("model", model="fraud", blind="1")
    assert "High severity" not in text_of(on_tab(blind, "Incidents").run())
    assert "A bad feed." not in text_of(on_tab(blind, "Decisions").run())
    assert 'has no model "frod"' in text_of(visit("model", model="frod", error_expected=True))


def test_the_pages_show_how_a_watch_is_doing_and_no_address(empty, tmp_path, monkeypatch):
    watching = Watching(Workspace(empty.folder), empty, tmp_path, monkeypatch)
    watching.setenv("OTHER_DB", f"sqlite:///{tmp_path}/{PASSWORD}.db")
    watching.write(SQL, SQL.replace("RISK", "OTHER"), NOTIFY, top='every = "1h"')
    watching.round(portfolio(55, RISE))

    overview, sources = text_of(visit("overview")), text_of(visit("models", view="sources"))
    assert "1 source of risk needs attention: SQL on OTHER_DB" in overview and "1 message could not be sent" in overview
    assert "Working 20" in sources and "Failing Never Never" in sources and "RISK_CHAT 1 waiting" in sources
    assert PASSWORD not in overview + sources

    watching.wait(days=1)
    assert "No data is being fetched for risk. The watch has not run since" in text_of(visit("overview"))
