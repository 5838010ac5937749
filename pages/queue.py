"""Queue: which incident or case next?"""

import math

import streamlit as st

from casebench.core.domain.queue import Listing, QueueFilter, Status
from casebench.core.review.queue import list_queue
from casebench.core.workflows.workspace import open_store
from casebench.data.wording import counted
from casebench.pages.review.filter_bar import filter_bar, folded_filters, status_tabs
from casebench.pages.review.filters import ANY_STATUS, MINE, filter_from_url, filter_parameters, tells_finding
from casebench.pages.review.incident_list import has_incidents, incident_queue
from casebench.pages.review.rows import is_hidden
from casebench.pages.review.worklist import worklist
from casebench.pages.shell.blind_mode import mark_as_shown
from casebench.pages.shell.context import current_run_and_dataset, reviewer
from casebench.pages.shell.links import PAGE, link, pager, url_number
from casebench.pages.shell.text import badge, muted, show, tag

PAGE_ROWS = 10
"""What a laptop's screen holds. Each takes the browser about 15 ms to draw."""
_ORDER = "The most severe come first, then the most doubtful, then the oldest. Tick cases to decide or assign them."
_ANSWERS: dict[Status | None, tuple[str, str]] = {
    "escalated": ("needs a person", "need a person"),
    "auto_confirmed": ("was confirmed without a person", "were confirmed without a person"),
    "auto_dismissed": ("was dismissed without a person", "were dismissed without a person"),
    "decided": ("has been decided", "have been decided"),
    None: ("is in this run", "are in this run"),
}


def main() -> None:
    store = open_store()
    run, dataset = current_run_and_dataset(store)
    if has_incidents(run, dataset) and not filter_parameters():
        incident_queue(store, run, dataset)
        return
    wanted, page = filter_from_url(), url_number(PAGE)
    listing = list_queue(store, run.name, wanted, (page - 1) * PAGE_ROWS, PAGE_ROWS)
    pages = max(1, math.ceil(listing.total / PAGE_ROWS))
    if page > pages:
        page = pages
        listing = list_queue(store, run.name, wanted, (page - 1) * PAGE_ROWS, PAGE_ROWS)
    told = (row for row in listing.rows if not is_hidden(row) or (tells_finding(wanted) and not row.blind))
    mark_as_shown(store, (row.case_id for row in told))
    filtered = wanted != QueueFilter(wanted.status)
    noun = "matching case" if filtered else "case"
    subject = counted(listing.total, noun) if listing.total else f"No {noun}s"
    with st.container(gap="xsmall"):
        show(tag("h1", f"{subject} {_ANSWERS[wanted.status][listing.total != 1]}.", data_screen=str(page)))
        with st.container(horizontal=True, vertical_alignment="center", horizontal_alignment="distribute"):
            status_tabs(listing.statuses, wanted.status)
            if filtered:
                status = wanted.status or ANY_STATUS
                link("queue", "Clear the filters", ":material/filter_alt_off:", run=run.name, status=status)
            elif has_incidents(run, dataset):
                link("queue", "List the incidents", ":material/emergency_home:", run=run.name)
        filter_bar(store, run.name, dataset, wanted)
        with st.container(gap=None):
            if folded := folded_filters(dataset, wanted):
                show(*(badge(each, "blue") for each in folded))
            if not listing.total:
                show(tag("div", muted(_advice(listing, filtered)), css="caption"))
        worklist(store, run.name, dataset, listing.rows, filter_parameters(), _ORDER)
    pager(page, pages)


def _advice(listing: Listing, filtered: bool) -> str:
    if st.query_params.get("assigned") == MINE and not reviewer():
        return "Give your name in the sidebar to see the cases that are assigned to you."
    if elsewhere := sum(listing.statuses.values()):
        return f"All has {counted(elsewhere, 'other case')}. You can open any of them, and overrule it."
    return "Clear the filters to see more." if filtered else "Choose another run in the sidebar."


if __name__ == "__main__":
    main()
