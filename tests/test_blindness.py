"""Nothing that an agent is sent depends on the truth, or on what came after the case's time."""

from dataclasses import replace

import pytest

from casebench.core.domain.spec import RunSpec
from casebench.core.review.dossier import open_dossier
from casebench.core.runs.runner import execute_run
from casebench.core.store.cases import list_truth
from casebench.core.store.workspace import open_store
from casebench.core.workflows import datasets
from casebench.core.workflows.triage import read_sample
from casebench.data import clock
from casebench.data.series import Event, Scope, Series, SeriesKey
from casebench.data.sources import Alert
from support.recurring import recurring, rule, triage
from support.workspaces import Watched, day, import_days

AS_OF = clock.from_iso("2025-11-24")


def messages(store, dataset):
    """Every request, whole, to both agents under both architectures. Only the time left is set aside."""
    watched = Watched()
    for architecture in ("tool-using", "single-shot"):
        execute_run(store, architecture, dataset, RunSpec(architecture=architecture), provider=watched)
    assert {request.job for request in watched.requests} == {"analyst", "reviewer"}
    return [repr(replace(request, timeout=0)).encode() for request in watched.requests]


@pytest.fixture
def other(tmp_path):
    return open_store(tmp_path / "other")


def test_another_truth_leaves_every_message_the_same(store, other, monkeypatch):
    datasets.generate_dataset(store, "exam", cases=30)
    plant = datasets.plant

    def misplanted(*arguments):
        planted = plant(*arguments)
        truths = [item.truth for item in planted]
        return [
            replace(item, truth=replace(truth, case_id=item.case.case_id, anomaly=not item.truth.anomaly))
            for item, truth in zip(planted, truths[7:] + truths[:7], strict=True)
        ]

    monkeypatch.setattr(datasets, "plant", misplanted)
    datasets.generate_dataset(other, "exam", cases=30)
    assert not set(list_truth(store, "exam")) & set(list_truth(other, "exam"))
    assert messages(store, "exam") == messages(other, "exam")


def test_other_labels_leave_every_message_the_same(store, other):
    import_days(store, extras={"labels": f"start,end\n{day(50)},{day(59)}"})
    import_days(other, extras={"labels": f"start,end\n{day(25)},{day(35)}"})
    assert [[truth.anomaly for truth in list_truth(one, "risk")] for one in (store, other)] == [
        [False, True],
        [True, False],
    ]
    assert messages(store, "risk") == messages(other, "risk")


def test_data_events_and_series_from_after_the_case_leave_every_message_the_same(store, other):
    whole = replace(read_sample(), alerts=(Alert(AS_OF, Scope()),))
    known = replace(
        whole,
        series=tuple(series.until(AS_OF) for series in whole.series),
        events=tuple(event for event in whole.events if event.time <= AS_OF),
    )
    first = whole.series[0]
    later = first.take(first.times > AS_OF)
    assert len(later) > 3
    model, metric, _ = first.key
    keys = (SeriesKey("newcomer", metric), SeriesKey(model, "new_metric"), SeriesKey(model, metric, "new_segment"))
    longer = replace(
        whole,
        series=(*whole.series, *(Series(key, later.times, later.values) for key in keys)),
        events=(*whole.events, Event(AS_OF + 1, "The definition changed.", kind="definition_change")),
    )
    datasets.import_reading(store, "d", known)
    datasets.import_reading(other, "d", known)
    appended = datasets.import_reading(other, "d", longer)
    assert (appended.new_cases, appended.changed_cases) == (0, 0)
    assert messages(store, "d") == messages(other, "d")


def test_a_value_from_before_the_case_does_change_the_messages(store, other):
    import_days(store)
    import_days(other, changed={54: 0.2})
    assert messages(store, "risk") != messages(other, "risk")


def sent_on(store, case_id, run):
    watched = Watched()
    execute_run(store, run, "triage", RunSpec(), provider=watched)
    return [
        repr(replace(each, timeout=0))
        for each in watched.requests
        if case_id in each.messages[0].text.split("</case>")[0]
    ]


@pytest.mark.parametrize(("decided", "seen"), [(0, True), (1, False), (2, False), (3, False)])
def test_a_case_sees_an_earlier_decision_and_not_its_own_its_incidents_or_a_later_one(store, workspace, decided, seen):
    metrics, alerts = recurring((14, 15, 15, 16), days=(100, 150, 151, 200))
    workspace.triage(metrics, alerts=alerts)
    cases = workspace.cases("triage").case_id
    assert sorted(map(len, workspace.incidents("triage").case_ids)) == [1, 1, 2]
    before = sent_on(store, cases[2], "before")

    rule(workspace, [decided], False, note="A secret.")

    after = sent_on(store, cases[2], "after")
    assert before and (after != before) == ("A secret." in str(after)) == seen


def test_a_case_no_longer_sees_a_decision_once_their_incidents_are_merged(store, workspace):
    cases = triage(workspace, (14, 15)).case_id
    before = sent_on(store, cases[1], "before")
    rule(workspace, [0], False, note="A secret.")
    triage(workspace, (14, 15))
    assert open_dossier(store, "triage", cases[1]).values_of("earlier_decisions")

    workspace.merge_incidents("triage", *cases, reviewer="Risk")

    assert sent_on(store, cases[1], "after") == before
    triage(workspace, (14, 15))
    assert not open_dossier(store, "triage", cases[1]).values_of("earlier_decisions")
