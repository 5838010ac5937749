"""Work stops half way, and the inputs are different by the time it goes on."""

import pytest

from casebench.core.domain.queue import QueueFilter
from casebench.core.review.decisions import list_decisions
from casebench.core.store.cases import list_cases
from casebench.core.store.runs import get_run
from support.boundaries import ALERTS, RUN, RUNNING, agent, case_page, import_alerts, record, results
from support.workbench import button
from support.workspaces import queue_page

RESUMING = (*RUNNING, "--resume", "--yes", "--concurrency", 1)


@pytest.fixture
def interrupted(cli, store, cases):
    """The two results that a run stored before it stopped."""
    assert cli(*RUNNING, *agent("Tiring"), "--concurrency", 1).code == 3
    assert results(store, "case_id") == [(case_id,) for case_id in cases[:2]]
    return results(store, "*")


def versions(store):
    return [(stored.case.case_id, stored.evidence_version) for stored in list_cases(store, "risk")]


def test_a_stopped_run_refuses_a_changed_spec_and_finishes_with_its_own(cli, store, cases, interrupted):
    stopped = get_run(store, RUN)
    for change in (("--dismissal-confidence", 0.5), ("--provider", "offline"), ("--tool-budget", 1)):
        assert cli(*RESUMING, *change).code == 2
    assert (get_run(store, RUN), results(store, "*")) == (stopped, interrupted)

    assert cli(*RESUMING).code == 0
    assert get_run(store, RUN).spec == stopped.spec
    assert results(store, "*")[:2] == interrupted
    assert results(store, "case_id", "attempt") == [(case_id, 1) for case_id in cases]


def test_a_stopped_run_finishes_on_the_evidence_it_began_with_and_takes_in_new_data_when_asked(cli, store, interrupted):
    began = versions(store)
    import_alerts(cli, alerts=(*ALERTS, 58), changed={54: 0.2})
    now = versions(store)
    assert (now[:3], len(now)) == (began[:3], 5)
    assert now[3] != began[3]

    assert cli(*RESUMING).code == 0
    assert results(store, "case_id", "evidence_version") == began

    assert cli(*RUNNING, "--new", "--yes").code == 0
    assert results(store, "case_id", "evidence_version") == now
    assert results(store, "case_id", "evidence_version", table="earlier_results") == [began[3]]
    assert results(store, "*")[:2] == interrupted


def test_a_reviewer_who_comes_back_to_changed_data_must_look_again(cli, store, investigated):
    anomaly = investigated[-1]
    app = case_page(anomaly)
    import_alerts(cli, changed={54: 0.2})
    button(app, "Approve").click().run()
    assert record(store) == []

    assert cli(*RUNNING, "--new").code == 0
    button(app.run(), "Approve").click().run()
    [decision] = list_decisions(store)
    assert (decision.case_id, decision.basis.evidence_version) == versions(store)[-1]

    import_alerts(cli, changed={54: 0.3})
    [marked], _ = queue_page(store, RUN, QueueFilter(None, mark="evidence_changed"))
    assert marked.case_id == anomaly
    assert list_decisions(store) == [decision]
