from dataclasses import replace

import pytest

from casebench.core.agents.finding import Review
from casebench.core.checks.escalation import TRIGGER_WORDS, TRIGGERS, Policy, disposition, handoff, triggers
from casebench.core.checks.suite import run_checks
from casebench.data.windows import FIRST_WINDOW
from casebench.evidence.items import EvidenceItem
from casebench.evidence.tools.executor import LoggedCall
from support.findings import EVIDENCE, IDS, INVENTED, QUESTION, abstention, dismissal, finding, submission

DEFAULT = Policy()


def knowing(answer, kind, **values):
    item = EvidenceItem("EV-0", kind, "", values, "", "")
    return submission(answer, evidence=(*EVIDENCE, item))


FIRING = [
    (knowing(dismissal(confidence_score=1.0), "triggered_checks", limit_breached=True), ("past_limit",)),
    (knowing(dismissal(confidence_score=1.0), "earlier_decisions", as_large_as_confirmed=True), ("confirmed_before",)),
    (submission(None, failure="Timed out."), ("no_finding", "failed_check")),
    (submission(finding(severity="high", requires_human_review=True)), ("high_severity", "review_requested")),
    (submission(finding(confidence_score=0.59)), ("low_confidence",)),
    (submission(dismissal(confidence_score=0.84)), ("low_confidence",)),
    (submission(abstention(confidence_score=0.1)), ("abstained",)),
    (submission(finding(evidence_sufficiency="limited")), ("weak_evidence",)),
    (submission(finding(evidence_sufficiency="insufficient")), ("weak_evidence",)),
    (submission(finding(unsupported_claim_risk="high")), ("unsupported_claim",)),
    (submission(finding(summary="An outage caused it.")), ("unsupported_claim", "failed_check")),
    (submission(finding(), review=Review(decision="revise", reasons=["Too severe."])), ("reviewer_objected",)),
    (submission(finding(), review_failure="Timed out."), ("reviewer_objected",)),
    (submission(dismissal(summary="It is 7.2%.")), ("failed_check",)),
    (submission(finding(), calls=(LoggedCall(7, "get_metrics", "{}", "over_budget"),)), ("failed_check", "tool_limit")),
    (submission(finding(requires_human_review=True)), ("review_requested",)),
]


def fired(given, policy=DEFAULT):
    return triggers(given, run_checks(given), policy)


def handed(given):
    return handoff(given, run_checks(given), fired(given), "Risk team")


@pytest.mark.parametrize(("given", "expected"), FIRING)
def test_each_trigger_escalates_and_leaves_something_to_resolve(given, expected):
    assert fired(given) == expected
    assert disposition(given.finding, expected) == "escalated"
    assert handed(given).unresolved


def test_every_trigger_is_tested_and_has_words():
    assert {trigger for _, expected in FIRING for trigger in expected} == set(TRIGGERS) == set(TRIGGER_WORDS)


@pytest.mark.parametrize(
    ("answer", "expected"),
    [
        (finding(confidence_score=0.6, unsupported_claim_risk="medium"), "auto_confirmed"),
        (dismissal(confidence_score=0.85, evidence_sufficiency="adequate"), "auto_dismissed"),
    ],
)
def test_no_trigger_fires_just_inside_its_bound(answer, expected):
    calls = (LoggedCall(1, "get_metrics", "{}", "ok"),)
    assert fired(submission(answer, review=Review(decision="approve", reasons=[]), calls=calls)) == ()
    assert disposition(answer, ()) == expected


def test_a_floor_holds_when_its_evidence_was_withheld_and_only_under_a_dismissal():
    breach = knowing(dismissal(), "triggered_checks", limit_breached=True).evidence[-1:]
    assert triggers(submission(dismissal()), (), DEFAULT, breach) == ("past_limit",)
    assert triggers(submission(finding()), (), DEFAULT, breach) == ()


@pytest.mark.parametrize(("notes", "expected"), [(0, ("past_limit",)), (1, ())])
def test_naming_an_announcement_lifts_the_limits_floor_only_if_there_is_a_note(notes, expected):
    given = knowing(dismissal(anomaly_type="planned_change"), "triggered_checks", limit_breached=True)
    listed = EvidenceItem("EV-1", "release_notes", "", {"notes_listed": notes}, "", "")
    assert triggers(given, (), DEFAULT, (listed,)) == expected


@pytest.mark.parametrize(
    ("cycle", "away", "expected"), [("week", 1.0, ()), ("week", 4.0, ("past_limit",)), (None, 1.0, ("past_limit",))]
)
def test_naming_a_season_lifts_it_only_if_the_season_accounts_for_the_value(cycle, away, expected):
    given = knowing(dismissal(anomaly_type="seasonality"), "triggered_checks", limit_breached=True)
    shown = {"seasonality": {"baseline_adjusted_for": cycle}, "historical_baseline": {"latest_z": away}}
    assert triggers(given, (), DEFAULT, [EvidenceItem("EV-1", k, "", v, "", "") for k, v in shown.items()]) == expected


def test_both_confidence_thresholds_can_be_set():
    assert fired(submission(finding()), Policy(anomaly_confidence=0.95)) == ("low_confidence",)
    assert fired(submission(dismissal(confidence_score=0.7)), Policy(dismissal_confidence=0.7)) == ()


def test_a_case_without_a_verdict_is_never_closed():
    assert disposition(None, ()) == disposition(abstention(anomaly_detected=False), ()) == "escalated"


def test_a_handoff_lists_real_evidence_and_what_is_open():
    rival = {"mechanism": "gradual_drift", "probability": 0.2, "status": "open", "evidence_ids": []}
    answer = finding(evidence_ids=[INVENTED], observations=[], summary="It moved.", hypotheses=[rival])
    result = handed(submission(answer))
    assert (result.known, result.evidence_ids, result.owner) == ("It moved.", (IDS["metric_snapshot"],), "Risk team")
    assert INVENTED in result.unresolved[0] and result.unresolved[-1] == "Not ruled out: gradual drift."


def test_a_handoff_without_a_finding_reports_the_measurements_and_the_failure():
    result = handed(submission(None, failure="Timed out."))
    assert "0.0523, where 0.04 was expected" in result.known
    assert result.evidence_ids == tuple(IDS.values()) and "Timed out." in result.unresolved[0]


def test_a_handoff_names_a_numbered_window_and_no_date():
    snapshot = replace(EVIDENCE[0], values=EVIDENCE[0].values | {"window": 0})
    result = handed(submission(None, evidence=(snapshot,), question=replace(QUESTION, as_of=FIRST_WINDOW)))
    assert "in window 0." in result.known and "2000" not in result.known
