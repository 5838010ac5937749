"""The overview's bars. Each is a link to the cases that it counts."""

import streamlit as st

from casebench.core.checks.escalation import TRIGGER_WORDS
from casebench.core.domain.datasets import Dataset
from casebench.core.domain.queue import STATUSES, CalendarUnit, Period, Tally
from casebench.core.render import words
from casebench.data import clock
from casebench.data.windows import FIRST_WINDOW, window_number
from casebench.pages.review.filters import ANY_STATUS, day_parameters
from casebench.pages.review.rows import meter, stack
from casebench.pages.shell.badges import STATUS_TONES
from casebench.pages.shell.links import linked
from casebench.pages.shell.text import Html, section, show, tag

_MOST_MODELS = 8
_TALLEST = 0.86
"""Of the chart's height. The rest is for the figure on top of the bar."""


def by_reason(run: str, counts: Tally) -> None:
    most = max(counts.triggers.values(), default=1)
    with st.container(gap=None):
        show(section("Why they escalated", tag("p", "A case can have several reasons.", css="muted small")))
        for trigger, cases in counts.triggers.items():
            bar = _bar(TRIGGER_WORDS[trigger], meter(cases / most, "amber"), cases)
            linked("bar", bar, "queue", f"{TRIGGER_WORDS[trigger]}: {cases}", run=run, reason=trigger)


def by_model(run: str, counts: Tally) -> None:
    listed = list(counts.models.items())[:_MOST_MODELS]
    most = max(sum(statuses.values()) for _, statuses in listed)
    title = "By model" if len(listed) == len(counts.models) else f"By model: {len(listed)} of {len(counts.models):,}"
    with st.container(gap=None):
        show(section(title, tag("p", "Those with the most waiting cases come first.", css="muted small")))
        for place, (model, statuses) in enumerate(listed):
            cases, waiting = sum(statuses.values()), statuses["escalated"]
            with st.container(key=f"cb-model-{place}", horizontal=True, gap=None):
                bar = _bar(model, stack(statuses, most), cases)
                linked("bar", bar, "queue", f"This model's cases: {cases}", run=run, status=ANY_STATUS, model=model)
                with st.container(width=105):
                    figure = tag("div", f"{waiting:,} waiting", css=f"waiting {'amber' if waiting else 'grey'}")
                    linked("bar", figure, "queue", f"Of these, waiting: {waiting}", run=run, model=model)


def over_time(run: str, dataset: Dataset, counts: Tally) -> None:
    numbered = words.has_numbered_windows(dataset)
    totals = [sum(period.statuses.values()) for period in counts.periods]
    title = "By window" if numbered else f"By {counts.unit}"
    title += ", the latest" if sum(totals) < sum(counts.statuses.values()) else ""
    keys = (tag("span", words.STATUS_WORDS[each], css=f"key {STATUS_TONES[each]}") for each in STATUSES)
    with st.container(gap=None):
        show(section(title, tag("p", *keys, css="muted small")))
        with st.container(key="cb-periods", horizontal=True, gap=None):
            above = ""
            for period, cases in zip(counts.periods, totals, strict=True):
                # A calendar's week or month can begin before the log's first window.
                since = max(period.since, FIRST_WINDOW) if numbered and period.before > FIRST_WINDOW else period.since
                name, within = _window_words(since, period.before) if numbered else _period_words(period, counts.unit)
                height = f"height:{_TALLEST * cases / max(totals):.1%}"
                bar = tag("div", stack(period.statuses, cases, "height"), style=height)
                label = tag("div", name if within == above else f"{name}\n{within}", css="muted")
                column = tag("div", tag("div", tag("div", f"{cases:,}"), bar), label, css="period")
                days = day_parameters(since, period.before)
                linked("period", column, "queue", f"{name} {within}: {cases}", run=run, status=ANY_STATUS, **days)
                above = within


def _bar(label: str, drawing: Html, cases: int) -> Html:
    return tag("div", tag("div", label, css="line"), drawing, tag("div", f"{cases:,}"), css="bar")


def _window_words(since: int, before: int) -> tuple[str, str]:
    first, last = window_number(since), window_number(before - 1)
    return str(first), f"to {last}" if last > first else ""


def _period_words(period: Period, unit: CalendarUnit) -> tuple[str, str]:
    """Its own name, and that of the longer period in which it starts."""
    start = clock.to_datetime(period.since)
    if unit in ("day", "week"):
        return str(start.day), f"{start:%b ’%y}"
    if unit == "year":
        return str(start.year), ""
    return f"{start:%b}" if unit == "month" else f"Q{(start.month + 2) // 3}", str(start.year)
