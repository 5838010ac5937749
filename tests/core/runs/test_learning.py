"""Decisions on earlier cases change what becomes of later ones, within bounds."""

import json
from dataclasses import replace

import pytest

from casebench.core.agents.offline.provider import OfflineProvider
from casebench.core.domain.entries import SYSTEM, Certificate
from casebench.core.domain.spec import RunSpec
from casebench.core.release.certify import terms_words
from casebench.core.review.dossier import open_dossier
from casebench.core.review.reveals import record_reveal
from casebench.core.runs.certificates import scope_of, source_of
from casebench.core.runs.estimate import estimate_run
from casebench.core.runs.runner import execute_run
from casebench.core.store.attempts import cases_with_duplicates
from casebench.core.store.datasets import get_dataset
from casebench.core.store.record import write_record
from casebench.core.store.runs import get_run
from casebench.core.support.versions import VERSIONS
from casebench.data.errors import RunStopped
from support.recurring import recurring, rule, triage
from support.workspaces import Watched

GROWING = (14, 15, 16, 17)
"""Each is a record, so that the model alone never dismisses the last."""


def seen(store, findings, place=-1, run="triage"):
    return open_dossier(store, run, findings.case_id.iloc[place]).values_of("earlier_decisions")


def after(workspace, sizes, real, places=(0, 1, 2), **options):
    triage(workspace, sizes[:-1], **options)
    rule(workspace, places, real)
    return triage(workspace, sizes)


def test_a_nuisance_that_was_rejected_three_times_stops_coming(workspace, store):
    findings = after(workspace, GROWING, real=False)
    last = findings.iloc[-1]
    assert last.disposition == "auto_dismissed" and "people dismissed 3" in last.summary
    assert seen(store, findings)["notes"] == ["The nightly backup."] * 3
    assert workspace.replay("triage")["ok"]

    report = workspace.learning("triage")
    assert (report["informed"], report["spared"], report["added"], report["behind"]) == (1, 1, 0, False)
    assert report["answer"] == "Decisions have made the queue shorter."


def test_without_learning_it_keeps_coming_also_at_later_imports(workspace, store):
    findings = after(workspace, GROWING, real=False, learning=False)
    assert findings.disposition.iloc[-1] != "auto_dismissed" and seen(store, findings) == {}
    assert workspace.learning("triage")["answer"] == "This run does not learn from decisions."


def test_the_flag_turns_learning_off_for_a_run(workspace, store, cli):
    findings = after(workspace, GROWING, real=False)
    for name, flags in (("on", ()), ("off", ("--no-learning",))):
        assert cli("run", "--dataset", "triage", "--name", name, *flags).code == 0
    assert [bool(seen(store, findings, run=name)) for name in ("on", "off")] == [True, False]
    assert [get_run(store, name).manifest.memory for name in ("on", "off")] == [3, None]
    assert json.loads(cli("learning", "on", "--json").out)["informed"] == 3
    assert "Nobody has checked" in cli("learning").out


def test_one_dismissal_silences_nothing(workspace):
    assert after(workspace, GROWING, real=False, places=[2]).disposition.iloc[-1] != "auto_dismissed"


def test_a_much_larger_movement_is_not_excused_by_small_ones(workspace):
    last = after(workspace, (14, 15, 16, 40), real=False).iloc[-1]
    workspace.run("triage", "unlearned", learning=False)
    assert last.verdict and last.confidence == workspace.findings("unlearned").confidence.iloc[-1]


def test_a_movement_the_other_way_is_not_excused(workspace):
    assert after(workspace, (14, 15, 16, -15), real=False).verdict.iloc[-1]


def test_a_movement_that_an_announcement_explained_excuses_no_other(workspace):
    triage(workspace, GROWING[:3])
    rule(workspace, range(3), False, mechanism="planned_change")
    assert triage(workspace, GROWING).disposition.iloc[-1] != "auto_dismissed"


def test_what_was_confirmed_three_times_is_an_anomaly_the_fourth(workspace):
    sizes = (9, 8, 8.5, 9, 8, 8)
    assert not triage(workspace, sizes, learning=False).verdict.iloc[-1]
    rule(workspace, range(3), True)
    workspace.run("triage", "learned")
    last = workspace.findings("learned").iloc[-1]
    assert last.verdict and "people confirmed 3" in last.summary


class Dismissing:
    """It calls everything noise, and is sure."""

    def complete(self, request):
        reply = OfflineProvider().complete(request)
        changes = {"anomaly_detected": False, "severity": "none", "anomaly_type": "normal_variation", "hypotheses": []}
        changes |= {"confidence_score": 0.99, "requires_human_review": False}
        return replace(reply, text=json.dumps(json.loads(reply.text) | changes))


@pytest.mark.parametrize(("last", "expected"), [(14, ["confirmed_before"]), (6, [])])
def test_no_agent_dismisses_a_movement_as_large_as_a_confirmed_one(workspace, store, last, expected):
    triage(workspace, (14, last))
    rule(workspace, [0], True)
    spec = RunSpec(architecture="single-shot", review_agent="none")
    execute_run(store, "own", "triage", spec, provider=Dismissing())
    assert list(workspace.findings("own").triggers.iloc[-1]) == expected


def test_waiting_cases_learn_at_the_next_triage_and_unlearn_a_changed_decision(workspace, store):
    before = triage(workspace, GROWING)
    rule(workspace, range(3), False)
    assert workspace.learning("triage")["behind"]

    learned = triage(workspace, GROWING)
    assert learned.disposition.iloc[-1] == "auto_dismissed"
    assert learned[:3].equals(before[:3].assign(escalated=learned.escalated[:3]))
    assert triage(workspace, GROWING).equals(learned)

    for case_id in learned.case_id[:3]:
        workspace.decide("triage", case_id, "uncertain", reviewer="Risk")
    assert triage(workspace, GROWING).summary.equals(before.summary)
    assert cases_with_duplicates(store, get_run(store, "triage")) == []
    assert workspace.replay("triage")["ok"]


def test_a_resumed_run_goes_on_with_the_memory_that_it_pinned(workspace, store):
    findings, spec = triage(workspace, GROWING), RunSpec(architecture="single-shot", review_agent="none")
    rule(workspace, [0], False)
    with pytest.raises(RunStopped):
        execute_run(store, "slow", "triage", spec, provider=Watched(stop_at=2))
    rule(workspace, [1, 2], False)
    execute_run(store, "slow", "triage", spec, "resume")
    assert seen(store, findings, run="slow")["case_ids"] == [findings.case_id[0]]


def test_a_decision_after_a_look_at_the_label_or_one_that_waits_teaches_nothing(workspace, store, cli):
    findings = triage(workspace, (30, 15, 16))
    record_reveal(store, "Risk", [findings.case_id[1]])
    assert cli("settings", "--second-person", "on", "--reviewer", "Risk").code == 0
    rule(workspace, [0, 1], False)
    assert seen(store, triage(workspace, (30, 15, 16))) == {}


def test_a_live_run_says_that_notes_are_sent(workspace, store):
    triage(workspace, GROWING)
    live = RunSpec(provider="openai", model="m", base_url="http://127.0.0.1:9")
    assert "go with their notes" in estimate_run(store, "live", "triage", live).what_is_sent
    without = live.model_copy(update={"learning": False})
    assert "decisions are never sent" in estimate_run(store, "live", "triage", without).what_is_sent


def certified(store, memory):
    run, dataset = get_run(store, "triage"), get_dataset(store, "triage")
    claim = run.name, run.spec, run.manifest.pins, source_of(dataset), scope_of(run, dataset), "human decisions"
    with write_record(store) as record:
        return record.append(Certificate(SYSTEM, run.name, *claim, 0.2, 0.8, 30, 0, 0.5, 0.1, None, memory))


@pytest.mark.parametrize(("covered", "verdicts"), [(0, ["confirmed"]), (1, ["confirmed", "dismissed"])])
def test_a_certificate_admits_only_the_dismissals_that_it_covers_and_every_confirmation(
    workspace, store, covered, verdicts
):
    findings = triage(workspace, GROWING)
    rule(workspace, [0, 1], False)
    rule(workspace, [2], True)
    terms = certified(store, covered)
    workspace.run("triage", "under", certificate="triage")
    assert sorted(seen(store, findings, run="under")["verdicts"]) == verdicts
    assert ("up to entry 1 of" if covered else "no earlier decisions") in terms_words(terms)[-1]


def test_a_standing_run_goes_on_when_an_upgrade_ends_its_certificate(workspace, store, cli, monkeypatch, tmp_path):
    triage(workspace, GROWING[:2])
    certified(store, 0)
    workspace.configure("triage", reviewer="Risk", certificate="triage")
    monkeypatch.setitem(VERSIONS, "analyst", 99)
    for name, table in zip(("m.csv", "a.csv"), recurring(GROWING), strict=True):
        table.to_csv(tmp_path / name, index=False)

    done = cli("triage", "m.csv", "--alerts", "a.csv")

    assert done.code == 0 and "is out of date: offline analyst changed" in done.out + done.err
    run = get_run(store, "triage")
    assert (run.done, run.spec.certificate, run.spec.dismissal_confidence) == (4, None, 0.85)
