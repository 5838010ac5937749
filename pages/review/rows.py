"""Cases and counts as rows that lead somewhere."""

import re
from collections.abc import Mapping, Sequence
from urllib.parse import quote

import streamlit as st

from casebench.core.checks.escalation import TRIGGER_WORDS, Trigger
from casebench.core.domain.datasets import Dataset
from casebench.core.domain.decisions import ACTIONS
from casebench.core.domain.queue import TOO_SEVERE, QueueRow, Status
from casebench.core.render import words
from casebench.core.workflows.workspace import Store
from casebench.data.series import ALL, SeriesKey
from casebench.pages.shell.badges import STATUS_TONES, verdict_badge
from casebench.pages.shell.blind_mode import hides_decision, mark_as_shown
from casebench.pages.shell.links import link, linked
from casebench.pages.shell.text import Html, Tone, badge, show, tag

_REASONS_LISTED = 2
_SECOND_LINE = "line muted small"
_HIDDEN = "Open the case and give your own verdict first."


def case_rows(store: Store, run: str, dataset: Dataset, rows: Sequence[QueueRow], *, findings: bool) -> None:
    """A short list, for a narrow column."""
    mark_as_shown(store, (row.case_id for row in rows if findings and not is_hidden(row)))
    with st.container(gap=None):
        for row in rows:
            linked(
                "row", _brief_row(dataset, row, findings), "case", f"Open case {row.case_id}", run=run, case=row.case_id
            )


def case_row(run: str, dataset: Dataset, row: QueueRow, filters: Mapping[str, str]) -> None:
    """In a line of the worklist. The case opens with the queue's `filters`, so that its Next stays within them."""
    what = words.mechanism_words(row.mechanism) if row.mechanism else "No finding"
    about = [words.case_time(dataset, row.as_of), *([f"assigned to {row.assignee}"] if row.assignee else [])]
    title = tag("strong", row_name(row)), tag("span", "".join(f" · {part}" for part in about), css="muted")
    hidden = is_hidden(row)
    content = tag(
        "div",
        tag("div", _verdict(row)),
        tag("div", tag("div", *title, css="line"), tag("div", _HIDDEN if hidden else _gist(row), css=_SECOND_LINE)),
        sparkline(row.sparkline),
        tag("div") if hidden else tag("div", tag("div", _mark(row) or what, css="line"), _reason(row)),
        css="row",
    )
    show(content)
    link("case", f"Open case {row.case_id}", run=run, case=row.case_id, **filters)


def row_name(row: QueueRow) -> str:
    return words.series_words(SeriesKey(row.model, row.metric, row.segment))


def is_hidden(row: QueueRow) -> bool:
    """Whether showing the agent's finding would spoil a blind review."""
    return row.blind or hides_decision(row.reviewer)


def meter(share: float, tone: Tone = "blue") -> Html:
    return tag("div", tag("div", style=f"width:{share:.1%}") if share else None, css=f"meter {tone}")


def stack(counts: Mapping[Status, int], whole: int, side: str = "width") -> Html:
    """One bar of `whole`, in a part for each status."""
    parts = (
        tag("div", css=STATUS_TONES[status], style=f"{side}:{cases / whole:.2%}")
        for status, cases in counts.items()
        if cases
    )
    return tag("div", *parts, css=f"stack stack-{side}")


def sparkline(values: Sequence[float]) -> Html:
    """Drawn as a mask, because `st.html` drops inline SVG and a mask takes the theme's colour."""
    if not values:
        return tag("div")
    low, span = min(values), max(values) - min(values)
    heights = [28 - 24 * (value - low) / span if span else 16 for value in values]
    points = " ".join(
        f"{116 - 114 * back / max(len(values) - 1, 1):.1f},{y:.1f}" for back, y in enumerate(heights[::-1])
    )
    drawing = (
        '<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 120 32">'
        f'<polyline points="{points}" fill="none" stroke="#000" stroke-width="1.4" stroke-linejoin="round"/>'
        f'<circle cx="116" cy="{heights[-1]:.1f}" r="2.8"/></svg>'
    )
    mask = f"mask:url(data:image/svg+xml,{quote(drawing, safe='')}) center/contain no-repeat"
    return tag("div", css="spark", style=mask, role="img", aria_label=f"The last {len(values)} values")


def _brief_row(dataset: Dataset, row: QueueRow, findings: bool) -> Html:
    what = words.mechanism_words(row.mechanism) if row.mechanism else "No finding"
    about = [*([what] if findings and not is_hidden(row) else []), words.case_time(dataset, row.as_of)]
    about += [f"in a group of {row.group_size:,}"] if row.group_size > 1 else []
    lines = tag("div", tag("strong", row_name(row)), css="line"), tag("div", " · ".join(about), css=_SECOND_LINE)
    verdict = tag("div", _verdict(row)) if findings else None
    return tag(
        "div", verdict, tag("div", *lines), sparkline(row.sparkline), css="row brief" + " unrated" * (not findings)
    )


def _verdict(row: QueueRow) -> Html:
    return badge("Blind review") if is_hidden(row) else verdict_badge(row.verdict, row.severity)


def _gist(row: QueueRow) -> str:
    """The summary, with "it" for an opening mention of the series, which the line above names."""
    segment = "" if row.segment == ALL else f" in segment {row.segment}"
    for metric in (row.metric.replace("_", " "), row.metric):
        mention = re.escape(f"the {metric} of {row.model}{segment} ")
        if found := re.match(f"([^.]*, )?{mention}", row.summary, re.IGNORECASE):
            return f"{found[1] + 'it' if found[1] else 'It'} {row.summary[found.end() :]}"
    return row.summary


def _mark(row: QueueRow) -> Html | None:
    if row.evidence_changed:
        return badge(words.MARK_WORDS["evidence_changed"], "amber")
    return badge(words.MARK_WORDS["awaiting_second"], "amber") if row.awaiting_second else None


def _reason(row: QueueRow) -> Html:
    if action := next((action for action in ACTIONS if action == row.action), None):
        return tag("div", f"{words.ACTION_WORDS[action]} by {row.reviewer}", css="line muted small")
    if row.reopened:
        return tag("div", words.REOPENING_WORDS[row.reopened], css="muted small")
    # The badge already shows high severity, and a request for review says little beside another reason.
    triggers: list[Trigger] = [each for each in row.triggers if each not in ("high_severity", "review_requested")]
    if not triggers and "high_severity" in row.triggers:
        return tag("div", TOO_SEVERE, css="muted small")
    triggers = triggers or row.triggers
    reason = ", ".join(TRIGGER_WORDS[trigger] for trigger in triggers[:_REASONS_LISTED]).capitalize()
    if (more := len(triggers) - _REASONS_LISTED) > 0:
        reason += f" and {more} more"
    closed = f"{words.STATUS_WORDS[row.status]}, {words.percent(row.confidence or 0)} sure"
    return tag("div", reason or closed, css="muted small")
