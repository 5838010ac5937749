"""Plain words for what a reviewer reads, the same on the pages and in a case file."""

from casebench.core.checks.suite import CHECKS
from casebench.core.domain.datasets import Dataset
from casebench.core.domain.decisions import ACTION_WORDS as ACTION_WORDS
from casebench.core.domain.entries import Decision
from casebench.core.domain.queue import MARK_WORDS as MARK_WORDS
from casebench.core.domain.queue import REOPENING_WORDS as REOPENING_WORDS
from casebench.core.domain.queue import Status
from casebench.core.domain.runs import Run, Spend
from casebench.core.domain.spec import RunSpec
from casebench.core.runs.estimate import dollars
from casebench.data import clock
from casebench.data.mechanisms import MECHANISM_WORDS, Mechanism
from casebench.data.series import ALL, SeriesKey
from casebench.data.windows import window_name

STATUS_WORDS: dict[Status, str] = {
    "escalated": "Needs a person",
    "auto_confirmed": "Auto-confirmed",
    "auto_dismissed": "Auto-dismissed",
    "decided": "Decided",
}
DISPOSITION_WORDS = {
    "escalated": "Sent to a person",
    "auto_confirmed": STATUS_WORDS["auto_confirmed"],
    "auto_dismissed": STATUS_WORDS["auto_dismissed"],
}
"""What a run did with a case, which stays true after a person has decided it."""
CHECK_WORDS = {check.name: check.label for check in CHECKS}
VERDICT_WORDS = {True: "Anomaly", False: "Not an anomaly", None: "No verdict"}


def mechanism_words(mechanism: Mechanism) -> str:
    return MECHANISM_WORDS[mechanism]


def series_words(key: SeriesKey) -> str:
    return " · ".join([key.model, key.metric.replace("_", " "), *([] if key.segment == ALL else [key.segment])])


def number(value: float) -> str:
    """Without an exponent or float noise, for all but extreme values."""
    return f"{value:,.10g}".replace("-", "−")


def percent(share: float) -> str:
    """Never rounded up to certainty, or down to impossibility."""
    return ">99%" if 0.995 <= share < 1 else "<1%" if 0 < share <= 0.005 else f"{share:.0%}"


def has_numbered_windows(dataset: Dataset | None) -> bool:
    return dataset is not None and "window_rows" in dataset.details


def case_time(dataset: Dataset | None, moment: int) -> str:
    """A date, or the number of the window that it stands for. Without the dataset, it is taken for a date."""
    return window_name(moment) if has_numbered_windows(dataset) else clock.readable(moment)


def origin(run: Run, dataset: Dataset) -> str:
    return f"Findings by {run.producer}, {run.spec.architecture}, on {dataset.source} data ({dataset.name})."


def spend_lines(spend: Spend) -> list[str]:
    about = "about " * spend.estimated
    cost = "at an unknown cost" if spend.cost is None else f"for {about}{dollars(spend.cost)}"
    lines = [f"Used in all: {about}{spend.input_tokens:,} tokens in and {spend.output_tokens:,} out, {cost}."]
    if spend.estimated:
        lines.append("That is estimated, since the server did not count every call.")
    if spend.unanswered:
        most = spend.unanswered_cost
        more = "may be billed too" if most is None else f"cost at most {dollars(most)} more"
        lines.append(f"Calls that got no answer: {spend.unanswered:,}. They {more}.")
    return lines


def conclusion(decision: Decision) -> str:
    """What the reviewer holds to be so."""
    ruling = decision.ruling
    parts = ["Left open" if decision.anomaly is None else VERDICT_WORDS[decision.anomaly]]
    parts += [f"{ruling.severity} severity"] if ruling.severity not in (None, "none") else []
    parts += [mechanism_words(ruling.mechanism).lower()] if ruling.mechanism else []
    return ", ".join(parts)


def standing_sentence(dataset: str, spec: RunSpec) -> str:
    certified = f", under the certificate of {spec.certificate}" if spec.certificate else ""
    return (
        f'New cases of "{dataset}" go to {spec.producer}, {spec.architecture}. It confirms at a confidence of '
        f"{100 * spec.anomaly_confidence:g}%, and dismisses at {100 * spec.dismissal_confidence:g}%{certified}."
    )


def explained_by(note: str) -> str:
    """The note on a decision that accepts a release note as the explanation."""
    return f"The release note explains it: “{note}”"
