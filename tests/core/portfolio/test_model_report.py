"""The report on a period says what the data and the record say."""

import hashlib
import html
import re
import shutil

import pandas as pd
import pytest

from casebench import InputError, Workspace
from casebench.core.portfolio.rules import LimitEdit
from casebench.core.runs.audits import queue_blind
from casebench.core.store.workspace import open_store
from casebench.core.workflows.models import set_limits, signed_document, signed_reports
from casebench.data.series import SeriesKey
from support.portfolio import alerts, portfolio, the_incident
from support.workspaces import day

MARKUP = "<script>alert(1)</script>"
SERIES = [("fraud", "error"), ("churn", "error"), (MARKUP, "delay")]


@pytest.fixture(scope="module")
def _built(tmp_path_factory):
    folder = tmp_path_factory.mktemp("reported")
    rows = portfolio(120, ("fraud", "error", 50, 58, 12), ("churn", "error", 85, None, 12), series=SERIES)
    rows = rows[(rows.model != MARKUP) | ~rows.timestamp.between(day(20), day(24))]
    rules = pd.DataFrame({"metric": ["error"], "owner": ["Card Risk"], "upper": [105]})
    events = pd.DataFrame(
        {"timestamp": [day(49), day(100)], "model": "fraud", "text": [f"A new feed {MARKUP}", "Later"]}
    )
    asked = alerts(("fraud", "error", 50), ("churn", "error", 85), *((MARKUP, "delay", n) for n in (60, 65, 70, 110)))
    Workspace(folder).triage(rows, rules=rules, events=events, alerts=asked)
    return folder


@pytest.fixture
def store(_built, tmp_path):
    return open_store(shutil.copytree(_built, tmp_path / "workspace"))


@pytest.fixture
def report(workspace, tmp_path):
    def words(first="2026-01-01", last="2026-03-31", **options):
        workspace.model_report("triage", first, last, output=tmp_path / "r.html", **options)
        body = (tmp_path / "r.html").read_text("utf-8").partition("<body>")[2]
        assert "<script" not in body and "http" not in body
        return html.unescape(" ".join(re.sub(r"<[^>]*>", " ", body).split()))

    return words


def test_each_model_has_its_breaches_incidents_actions_releases_and_gaps(workspace, report):
    fraud, churn = (the_incident(workspace, model).incident_id for model in ("fraud", "churn"))
    workspace.decide_incident("triage", fraud, "resolved", reviewer="A. Reviewer", note="The feed sent cents.")
    workspace.decide_incident("triage", churn, "acknowledged", reviewer="A. Reviewer", due="2099-01-01")

    text = report()

    for expected in (
        "Of 3 models, 2 went past a limit in this period, and 1 was still past one at its end. There were 2 incidents.",
        "This model had a breach of 9 days, and was back within its limits at the end of the period.",
        f"error {day(50)} {day(59)} 9 days 9 ",
        f"error {day(85)} Not in the period At least 5 days 5 ",
        "Cause The feed sent cents. Decision Resolved by A. Reviewer on",
        "Cause None is on the record. Decision Acknowledged by A. Reviewer",
        "Being worked on A. Reviewer 2099-01-01",
        f"{day(49)}, note: A new feed {MARKUP}",
        f"Every series: no values between {day(19)} and {day(25)} (6 days).",
        "No limits are set for this model",
        "claims compliance with no regulation",
        "statistics, not a language model",
        workspace.verify()["head"],
    ):
        assert expected in text
    assert re.search(r"Time to close \d+ \w+ from its first case", text) and "Later" not in text


def test_a_period_has_nothing_from_after_it_and_says_where_data_ends(report):
    january, summer = report(last="2026-01-31", model="churn"), report("2026-06-01", "2026-06-30", model="fraud")

    assert "This model had no breach of its limits. It had no incident." in january and "fraud" not in january
    assert "This model was not monitored in the period" in summer and f"no values after {day(119)}" in summer


def test_only_a_random_sample_bounds_what_the_agent_got_wrong(workspace, store, report):
    found = workspace.findings("triage")
    first, second, *_ = found[found.model == MARKUP].sort_values("as_of").case_id
    assert "the agent closed 3 as no anomaly without a person. No person has settled any" in report()

    workspace.decide("triage", first, "reject", reviewer="A. Reviewer", note="It is real.")
    queue_blind(store, "triage", [second], "A. Reviewer")
    text = report()
    assert (
        "People chose 1 closed case to review, and held 1 to be real" in text
        and "how many were wrong is not known" in text
    )
    assert "Waiting for a blind review, and so not told here 1" in text


def test_a_looser_limit_does_not_hide_that_it_was_loosened(store, report):
    set_limits(store, "triage", SeriesKey("fraud", "error"), LimitEdit(upper=200), "A. Reviewer", "It was too strict.")

    assert "Limits of error: at most 105 became at most 200. It was too strict." in report(model="fraud")


def test_a_signed_report_is_on_the_record_byte_for_byte(cli, store, workspace, tmp_path):
    period = ["--dataset", "triage", "--from", "2026-01-01", "--to", "2026-03-31", "--sign", "A. Chair", "--output"]
    assert cli("model-report", *period, tmp_path / "nowhere" / "q1.html").code == 2
    done = cli("model-report", *period, "q1.html")

    [entry], written = signed_reports(store, "triage"), (tmp_path / "q1.html").read_bytes()
    assert entry.sha256 == hashlib.sha256(written).hexdigest() and entry.sha256 in done.out
    assert signed_document(store, entry).encode() == written and b"Signed by A. Chair" in written
    assert workspace.verify()["ok"]


def test_a_broken_record_is_reported_and_takes_no_signature(store, workspace, report):
    workspace.decide_incident("triage", the_incident(workspace).incident_id, None, reviewer="A. Reviewer", note="Seen")
    with store.record.write() as cursor:
        cursor.execute("UPDATE entries SET actor = 'Someone else'")

    assert "The record of decisions failed its check" in report()
    with pytest.raises(InputError, match="Nothing can be signed"):
        report(sign="A. Chair")


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"first": "01/02/2026"}, '"01/02/2026" is not a date'),
        ({"last": "2025-01-01"}, "before it begins"),
        ({"first": "2020-01-01", "last": "2020-12-31"}, "the first value is from 2026-01-01"),
        ({"model": "frod"}, 'no model "frod". Its models are: '),
    ],
)
def test_a_mistake_is_named(report, options, message):
    with pytest.raises(InputError, match=message):
        report(**options)
