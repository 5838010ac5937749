"""The badges and colours of verdicts, statuses and actions."""

from casebench.core.domain.decisions import Action
from casebench.core.domain.queue import Status
from casebench.core.render.words import ACTION_WORDS, STATUS_WORDS, VERDICT_WORDS
from casebench.data.mechanisms import Severity
from casebench.data.wording import plain
from casebench.pages.shell.text import Html, Tone, badge

STATUS_TONES: dict[Status, Tone] = {
    "escalated": "amber",
    "auto_confirmed": "blue",
    "auto_dismissed": "grey",
    "decided": "green",
}
_ACTION_TONES: dict[Action, Tone] = {"approve": "green", "reject": "red", "revise": "blue", "uncertain": "grey"}
_SEVERITY_TONES: dict[Severity, Tone] = {"high": "red", "medium": "amber", "low": "blue", "none": "grey"}


def verdict_badge(verdict: bool | None, severity: Severity | None) -> Html:
    if verdict and severity and severity != "none":
        return badge(f"{plain(severity)} severity", _SEVERITY_TONES[severity])
    return badge(VERDICT_WORDS[verdict])


def status_badge(status: Status) -> Html:
    return badge(STATUS_WORDS[status], STATUS_TONES[status])


def action_badge(action: Action) -> Html:
    return badge(ACTION_WORDS[action], _ACTION_TONES[action])


def check_badge(passed: bool) -> Html:
    return badge("Passed", "green") if passed else badge("Failed", "red")
