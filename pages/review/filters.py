"""The queue's filters, as they stand in the URL. A value that makes no sense is ignored."""

from datetime import date

import streamlit as st

from casebench.core.checks.escalation import TRIGGERS
from casebench.core.domain.queue import MARKS, STATUSES, UNASSIGNED, QueueFilter
from casebench.data import clock
from casebench.data.mechanisms import SEVERITIES
from casebench.pages.shell.context import reviewer
from casebench.pages.shell.links import from_url

ANY_STATUS = "all"
MINE, NOBODY = "mine", "nobody"
NAMED = "to:"
"""Comes before a name, so that nobody's name can be mistaken for the two words above."""
_PARAMETERS = ("status", "q", "model", "severity", "reason", "assigned", "mark", "from", "to")
# Names are stored stripped, so nothing is assigned to this one.
_NAMELESS = " "


def filter_parameters() -> dict[str, str]:
    """For links that should keep the filters."""
    return {name: value for name in _PARAMETERS if (value := st.query_params.get(name))}


def filter_from_url() -> QueueFilter:
    given = filter_parameters()
    first, last = url_day("from"), url_day("to")
    return QueueFilter(
        status=None if given.get("status") == ANY_STATUS else from_url("status", STATUSES) or "escalated",
        model=given.get("model"),
        severity=from_url("severity", SEVERITIES),
        trigger=from_url("reason", TRIGGERS),
        search=given.get("q", "").strip() or None,
        assignee=_assignee(given.get("assigned", "")),
        mark=from_url("mark", MARKS),
        since=clock.from_iso(first.isoformat()) if first else None,
        before=clock.from_iso(last.isoformat()) + clock.DAY if last else None,
    )


def tells_finding(wanted: QueueFilter) -> bool:
    """Whether a case's being listed under it says what the agent found."""
    return wanted.status in ("auto_confirmed", "auto_dismissed") or bool(wanted.severity or wanted.trigger)


def day_parameters(since: int, before: int) -> dict[str, str]:
    """The filter for the whole days from `since` up to `before`."""
    days = (clock.to_datetime(moment).date().isoformat() for moment in (since, before - 1))
    return dict(zip(("from", "to"), days, strict=True))


def url_day(name: str) -> date | None:
    try:
        return date.fromisoformat(st.query_params.get(name, ""))
    except ValueError:
        return None


def _assignee(choice: str) -> str | None:
    if choice.startswith(NAMED):
        return choice.removeprefix(NAMED)
    return {MINE: reviewer() or _NAMELESS, NOBODY: UNASSIGNED}.get(choice)
