"""Cases and counts as rows that lead somewhere."""

from collections.abc import Sequence
from urllib.parse import quote

import streamlit as st

from casebench.core.checks.escalation import TRIGGER_WORDS, Trigger
from casebench.core.review.decisions import ACTIONS
from casebench.core.store.queue import QueueRow
from casebench.data import clock
from casebench.data.series import SeriesKey
from casebench.pages.widgets import words
from casebench.pages.widgets.links import linked
from casebench.pages.widgets.text import Html, Tone, tag

_REASONS_LISTED = 2


def case_rows(run: str, rows: Sequence[QueueRow], *, brief: bool = False) -> None:
    with st.container(gap=None):
        for row in rows:
            linked("row", _row(row, brief), "case", f"Open case {row.case_id}", run=run, case=row.case_id)


def meter(share: float, tone: Tone = "blue") -> Html:
    return tag("div", tag("div", style=f"width:{share:.1%}") if share else None, css=f"meter {tone}")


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


def _row(row: QueueRow, brief: bool) -> Html:
    name = tag("strong", words.series_words(SeriesKey(row.model, row.metric, row.segment)))
    what = words.mechanism_words(row.mechanism) if row.mechanism else "No finding"
    when = clock.readable(row.as_of)
    if brief:
        lines = tag("div", name, css="line"), tag("div", f"{what} · {when}", css="line muted small")
    else:
        lines = (
            tag("div", name, tag("span", f" · {when}", css="muted"), css="line"),
            tag("div", row.summary, css="line muted small"),
        )
    return tag(
        "div",
        tag("div", words.verdict_badge(row.verdict, row.severity)),
        tag("div", *lines),
        sparkline(row.sparkline),
        None if brief else tag("div", tag("div", what, css="line"), _reason(row)),
        css="row brief" if brief else "row",
    )


def _reason(row: QueueRow) -> Html:
    if action := next((action for action in ACTIONS if action == row.action), None):
        return tag("div", f"{words.ACTION_WORDS[action]} by {row.reviewer}", css="line muted small")
    # The badge already shows high severity, and a request for review says little beside another reason.
    triggers: list[Trigger] = [each for each in row.triggers if each not in ("high_severity", "review_requested")]
    if not triggers and "high_severity" in row.triggers:
        return tag("div", "Too severe to close unseen", css="muted small")
    triggers = triggers or row.triggers
    reason = ", ".join(TRIGGER_WORDS[trigger] for trigger in triggers[:_REASONS_LISTED]).capitalize()
    if (more := len(triggers) - _REASONS_LISTED) > 0:
        reason += f" and {more} more"
    return tag("div", reason or f"{words.percent(row.confidence or 0)} sure, checks passed", css="muted small")
