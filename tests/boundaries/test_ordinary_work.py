"""Normal and ambiguous cases."""

import json

from casebench.core.domain.entries import Decision
from casebench.core.review.decisions import list_decisions
from casebench.core.store.record import list_entries, whole_entry
from casebench.core.store.results import get_result
from support.boundaries import RUN, case_page, record, results, statuses
from support.workbench import button


def test_an_alert_goes_from_a_file_to_one_decision_that_keeps_what_was_seen(cli, store, investigated):
    anomaly = investigated[-1]
    assert statuses(store) == ["escalated", "auto_dismissed", "auto_dismissed", "escalated"]
    before = results(store, "*")

    button(case_page(anomaly), "Approve").click().run()

    assert record(store) == [("decision", "Risk desk", anomaly)]
    assert statuses(store) == ["escalated", "auto_dismissed", "auto_dismissed", "decided"]
    assert results(store, "*") == before
    [stored] = list_entries(store, Decision)
    entry = whole_entry(store, stored.seq)
    assert entry.fields["anomaly"] is True
    assert json.loads(entry.snapshot)["result"] == json.loads(get_result(store, RUN, anomaly).result.to_json())
    assert cli("audit", "verify", "--head", entry.hash).code == 0


def test_a_case_that_cannot_be_told_goes_to_a_person_and_gets_no_verdict_until_one_gives_it(cli, store, investigated):
    unclear = investigated[0]
    assert results(store, "abstained", "verdict", "disposition")[0] == (True, None, "escalated")

    button(case_page(unclear), "Uncertain").click().run()
    deciding = ("decide", RUN, unclear, "--reviewer", "Finance", "--action", "revise", "--note", "Asked the owner.")
    assert cli(*deciding, "--verdict", "no-anomaly", "--severity", "high").code == 2
    assert cli(*deciding, "--verdict", "anomaly").code == 0

    assert record(store) == [("decision", "Risk desk", unclear), ("decision", "Finance", unclear)]
    assert [decision.anomaly for decision in list_decisions(store)] == [None, True]
    assert results(store, "verdict")[0] == (None,)


def test_of_two_reviewers_who_disagree_at_once_the_later_does_not_overrule_unseen(cli, store, investigated):
    anomaly = investigated[-1]
    app = case_page(anomaly)
    assert cli("decide", RUN, anomaly, "--action", "approve", "--reviewer", "Finance").code == 0

    app.text_area[0].input("A known change.")
    button(app, "Reject").click().run()

    assert record(store) == [("decision", "Finance", anomaly)]
    assert list_decisions(store)[-1].anomaly is True
