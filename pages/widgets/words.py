"""Plain words for the names, numbers and times that the code uses."""

from casebench.core.checks.submission import CheckName
from casebench.core.review.decisions import Action
from casebench.core.store.queue import Mark, Status
from casebench.data.mechanisms import Mechanism, Severity
from casebench.data.series import ALL, SeriesKey
from casebench.data.wording import plain
from casebench.pages.widgets.text import Html, Tone, badge

STATUS_WORDS: dict[Status, str] = {
    "escalated": "Needs a person",
    "auto_confirmed": "Auto-confirmed",
    "auto_dismissed": "Auto-dismissed",
    "decided": "Decided",
}
STATUS_TONES: dict[Status, Tone] = {
    "escalated": "amber",
    "auto_confirmed": "blue",
    "auto_dismissed": "grey",
    "decided": "green",
}
MARK_WORDS: dict[Mark, str] = {
    "awaiting_second": "Needs a second person",
    "evidence_changed": "Evidence changed",
    "uncertain": "Left uncertain",
}
ACTION_WORDS: dict[Action, str] = {
    "approve": "Approved",
    "reject": "Rejected",
    "revise": "Revised",
    "uncertain": "Marked uncertain",
}
CHECK_WORDS: dict[CheckName, str] = {
    "schema": "Well-formed answer",
    "evidence_exists": "Cited evidence exists",
    "evidence_retrieved": "Cited evidence was read",
    "numeric_consistency": "Numbers match the evidence",
    "high_severity_review": "High severity asks for review",
    "causal_wording": "No unsupported cause",
    "reviewer_compatibility": "Reviewer agent is consistent",
    "tool_call_limit": "Within the tool budget",
}
VERDICT_WORDS = {True: "Anomaly", False: "Not an anomaly", None: "No verdict"}
_ACTION_TONES: dict[Action, Tone] = {"approve": "green", "reject": "red", "revise": "blue", "uncertain": "grey"}
_SEVERITY_TONES: dict[Severity, Tone] = {"high": "red", "medium": "amber", "low": "blue", "none": "grey"}
_MECHANISM_WORDS = {"data_quality": "Data quality problem", "other": "Another cause"}


def mechanism_words(mechanism: Mechanism) -> str:
    return _MECHANISM_WORDS.get(mechanism) or plain(mechanism)


def series_words(key: SeriesKey) -> str:
    return " · ".join([key.model, key.metric.replace("_", " "), *([] if key.segment == ALL else [key.segment])])


def number(value: float) -> str:
    """Without an exponent or float noise, for all but extreme values."""
    return f"{value:,.10g}".replace("-", "−")


def percent(share: float) -> str:
    """Never rounded up to certainty, or down to impossibility."""
    return ">99%" if 0.995 <= share < 1 else "<1%" if 0 < share <= 0.005 else f"{share:.0%}"


def verdict_badge(verdict: bool | None, severity: Severity | None) -> Html:
    if verdict and severity and severity != "none":
        return badge(f"{plain(severity)} severity", _SEVERITY_TONES[severity])
    return badge(VERDICT_WORDS[verdict])


def status_badge(status: Status) -> Html:
    return badge(STATUS_WORDS[status], STATUS_TONES[status])


def action_badge(action: Action) -> Html:
    return badge(ACTION_WORDS[action], _ACTION_TONES[action])
