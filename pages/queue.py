"""Queue: which case next?"""

import math

import streamlit as st

from casebench.core.checks.escalation import TRIGGER_WORDS, TRIGGERS
from casebench.core.store.queue import STATUSES, QueueFilter, Status, queue_models, queue_page, status_counts
from casebench.core.store.workspace import Store, open_store
from casebench.data.mechanisms import SEVERITIES
from casebench.pages.widgets import words
from casebench.pages.widgets.context import current_run
from casebench.pages.widgets.links import PAGE, from_url, link, pager, to_url, url_number, url_select
from casebench.pages.widgets.rows import case_rows
from casebench.pages.widgets.text import headline

PAGE_ROWS = 20
_ANSWERS: dict[Status, tuple[str, str]] = {
    "escalated": ("needs a person", "need a person"),
    "auto_confirmed": ("was confirmed without a person", "were confirmed without a person"),
    "auto_dismissed": ("was dismissed without a person", "were dismissed without a person"),
    "decided": ("has been decided", "have been decided"),
}


def main() -> None:
    store = open_store()
    run = current_run(store)
    answer = st.container()
    status = _status_tabs(store, run.name)
    wanted = _filters(store, run.name, status)
    page = url_number(PAGE)
    rows, total = queue_page(store, run.name, wanted, (page - 1) * PAGE_ROWS, PAGE_ROWS)
    pages = max(1, math.ceil(total / PAGE_ROWS))
    if page > pages:
        page = pages
        rows, total = queue_page(store, run.name, wanted, (page - 1) * PAGE_ROWS, PAGE_ROWS)
    filtered = wanted != QueueFilter(status)
    noun = "matching case" if filtered else "case"
    subject = words.count(total, noun) if total else f"No {noun}s"
    with answer:
        headline(
            f"{subject} {_ANSWERS[status][total != 1]}.",
            "The most severe come first, then the most doubtful, then the oldest."
            if total
            else "Clear the filters to see more."
            if filtered
            else "Look at another group below, or choose another run in the sidebar.",
        )
    case_rows(run.name, rows)
    pager(page, pages)
    if filtered:
        link("queue", "Clear the filters", ":material/filter_alt_off:", run=run.name, status=status)


def _status_tabs(store: Store, run: str) -> Status:
    counts = status_counts(store, run)
    status = st.session_state["url-status"] = from_url("status", STATUSES) or STATUSES[0]
    st.segmented_control(
        "Status",
        STATUSES,
        required=True,
        format_func=lambda each: f"{words.STATUS_WORDS[each]} · {counts[each]:,}",
        key="url-status",
        on_change=to_url("status"),
        label_visibility="collapsed",
    )
    return status


def _filters(store: Store, run: str, status: Status) -> QueueFilter:
    with st.container(horizontal=True):
        model = url_select("model", "Any model", queue_models(store, run))
        severity = url_select("severity", "Any severity", SEVERITIES[::-1], words.plain)
        trigger = url_select("reason", "Any reason for escalating", TRIGGERS, TRIGGER_WORDS.__getitem__)
    return QueueFilter(status, model, severity, trigger)


if __name__ == "__main__":
    main()
