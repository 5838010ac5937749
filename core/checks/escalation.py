"""Which cases a person must see, and what they are handed."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Literal, get_args

from casebench.core.agents.finding import Finding
from casebench.core.checks.citations import all_cited
from casebench.core.checks.submission import CheckResult, Submission
from casebench.data import clock
from casebench.data.windows import window_name
from casebench.evidence.analysis.rule_baseline import RULE_SIGMAS
from casebench.evidence.items import Evidence

Trigger = Literal[
    "no_finding",
    "high_severity",
    "low_confidence",
    "abstained",
    "weak_evidence",
    "unsupported_claim",
    "reviewer_objected",
    "failed_check",
    "tool_limit",
    "review_requested",
    "past_limit",
    "confirmed_before",
]
TRIGGERS: tuple[Trigger, ...] = get_args(Trigger)
Disposition = Literal["escalated", "auto_confirmed", "auto_dismissed"]

TRIGGER_WORDS: dict[Trigger, str] = {
    "no_finding": "No finding",
    "high_severity": "High severity",
    "low_confidence": "Low confidence",
    "abstained": "Analyst abstained",
    "weak_evidence": "Weak evidence",
    "unsupported_claim": "Possibly unsupported claim",
    "reviewer_objected": "Reviewer agent objected",
    "failed_check": "Failed a check",
    "tool_limit": "Ran out of tool calls",
    "review_requested": "Analyst asked for review",
    "past_limit": "Past the owner's limit",
    "confirmed_before": "As large as a confirmed one",
}
_ANNOUNCED = ("definition_change", "planned_change")


@dataclass(frozen=True)
class Policy:
    """The least confidence at which a verdict stands alone. A wrong dismissal costs more, so it needs more."""

    anomaly_confidence: float = 0.6
    dismissal_confidence: float = 0.85


@dataclass(frozen=True)
class Handoff:
    """What is known, the evidence for it, what is left to settle, and whose model it is."""

    known: str
    evidence_ids: tuple[str, ...]
    unresolved: tuple[str, ...]
    owner: str


def triggers(
    submission: Submission, checks: Sequence[CheckResult], policy: Policy, withheld: Evidence = ()
) -> tuple[Trigger, ...]:
    """Every reason for a person to see the case, in the order of `TRIGGERS`."""
    finding, review = submission.finding, submission.review
    failed = {check.name for check in checks if not check.passed}
    fired: dict[Trigger, bool] = {
        "no_finding": finding is None,
        "reviewer_objected": review.decision != "approve" if review else submission.review_failure is not None,
        "failed_check": bool(failed),
        "tool_limit": "tool_call_limit" in failed,
    }
    if finding is not None:
        needed = policy.anomaly_confidence if finding.anomaly_detected else policy.dismissal_confidence
        fired |= {
            "high_severity": finding.severity == "high",
            "low_confidence": not finding.abstained and finding.confidence_score < needed,
            "abstained": finding.abstained,
            "weak_evidence": finding.evidence_sufficiency in ("insufficient", "limited"),
            "unsupported_claim": finding.unsupported_claim_risk == "high" or "causal_wording" in failed,
            "review_requested": finding.requires_human_review,
        }
        fired |= _floors(finding, (*submission.evidence, *withheld))
    return tuple(trigger for trigger in TRIGGERS if fired.get(trigger))


def _floors(finding: Finding, evidence: Evidence) -> dict[Trigger, bool]:
    """Dismissals that go to a person at any confidence, whatever the analyst was shown."""
    if finding.verdict is not False:
        return {}
    values = {item.kind: item.values for item in evidence}
    return {
        "past_limit": values.get("triggered_checks", {}).get("limit_breached", False)
        and not _explained(finding, values),
        "confirmed_before": values.get("earlier_decisions", {}).get("as_large_as_confirmed", False),
    }


def _explained(finding: Finding, values: Mapping[str, Mapping[str, Any]]) -> bool:
    """Naming an announcement or a season is no way round the limit, unless the evidence shows one."""
    if finding.anomaly_type in _ANNOUNCED:
        return bool(
            values.get("release_notes", {}).get("notes_listed") or values.get("note_search", {}).get("note_texts")
        )
    seasonal = finding.anomaly_type == "seasonality" and values.get("seasonality", {}).get("baseline_adjusted_for")
    return bool(seasonal) and abs(values.get("historical_baseline", {}).get("latest_z", RULE_SIGMAS)) < RULE_SIGMAS


def disposition(finding: Finding | None, triggers: Sequence[Trigger]) -> Disposition:
    """A case without a verdict is escalated whatever the triggers say, so that no error can dismiss one."""
    if triggers or finding is None or finding.abstained:
        return "escalated"
    return "auto_confirmed" if finding.anomaly_detected else "auto_dismissed"


def handoff(submission: Submission, checks: Sequence[CheckResult], triggers: Sequence[Trigger], owner: str) -> Handoff:
    """It lists only evidence that exists. Without a finding, what is known comes from the evidence itself."""
    finding = submission.finding
    own = [item.evidence_id for item in submission.evidence]
    unresolved = [check.reason for check in checks if not check.passed]
    if "reviewer_objected" in triggers:
        unresolved += _objections(submission)
    if finding is None:
        return Handoff(_measured(submission), tuple(own), tuple(unresolved), owner)
    doubts = _doubts(finding)
    unresolved += [doubts[trigger] for trigger in triggers if trigger in doubts]
    rivals = [h for h in finding.hypotheses if h.status != "eliminated" and h.mechanism != finding.anomaly_type]
    if triggers and rivals:
        unresolved.append(f"Not ruled out: {', '.join(h.mechanism.replace('_', ' ') for h in rivals)}.")
    cited = [name for name in all_cited(submission, finding) if name in own]
    return Handoff(finding.summary, tuple(cited or own), tuple(dict.fromkeys(unresolved)), owner)


def _doubts(finding: Finding) -> dict[Trigger, str]:
    doubts: dict[Trigger, str] = {
        "high_severity": "The severity is high, so a person has to confirm it.",
        "low_confidence": f"The analyst is only {finding.confidence_score:.0%} sure of its verdict.",
        "abstained": f"The analyst gave no verdict. {finding.abstention_reason or ''}".strip(),
        "weak_evidence": f"The analyst rates the evidence as {finding.evidence_sufficiency}.",
        "review_requested": "The analyst asked for a person to review this.",
        "past_limit": "The analyst would dismiss a value that is past the owner's limit.",
        "confirmed_before": "The analyst would dismiss a movement as large as one that was confirmed here.",
    }
    if finding.unsupported_claim_risk == "high":
        doubts["unsupported_claim"] = "The analyst sees a high risk that a claim of its own is unsupported."
    return doubts


def _objections(submission: Submission) -> list[str]:
    if submission.review is None:
        return [f"The reviewer agent did not answer. {submission.review_failure or ''}".strip()]
    return [f"Reviewer agent: {reason}" for reason in submission.review.reasons if reason.strip()]


def _measured(submission: Submission) -> str:
    values = {item.kind: item.values for item in submission.evidence}
    question = submission.question
    model, metric, segment = question.key
    snapshot = values.get("metric_snapshot", {})
    when = f"in {window_name(question.as_of)}" if "window" in snapshot else f"at {clock.readable(question.as_of)}"
    known = f"No verdict on {metric} of {model} (segment {segment}) {when}."
    if (latest := snapshot.get("value")) is None:
        return known
    expected = values.get("historical_baseline", {}).get("expected_value")
    return f"{known} The latest value is {latest}" + ("." if expected is None else f", where {expected} was expected.")
