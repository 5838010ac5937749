"""The queue's controls. Each shows what the URL says, and writes its changes there."""

from collections.abc import Mapping
from datetime import date
from typing import Any

import streamlit as st

from casebench.core.checks.escalation import TRIGGER_WORDS, TRIGGERS
from casebench.core.domain.datasets import Dataset
from casebench.core.domain.queue import MARKS, QueueFilter, Status
from casebench.core.render import words
from casebench.core.review.queue import queue_models
from casebench.core.review.record import known_reviewers
from casebench.core.workflows.workspace import Store
from casebench.data import clock
from casebench.data.mechanisms import SEVERITIES
from casebench.data.wording import plain
from casebench.pages.review.filters import ANY_STATUS, MINE, NAMED, NOBODY, url_day
from casebench.pages.shell.links import to_url, url_choice, url_select

_LONGEST_SEARCH = 200


def status_tabs(counts: Mapping[Status, int], status: Status | None) -> None:
    labels: dict[str, str] = {each: f"{words.STATUS_WORDS[each]} · {cases:,}" for each, cases in counts.items()}
    labels[ANY_STATUS] = f"All · {sum(counts.values()):,}"
    url_choice("status", "Status", labels, status or ANY_STATUS, segmented=True)


def filter_bar(store: Store, run: str, dataset: Dataset, wanted: QueueFilter) -> None:
    # A value from a link is offered even if this run lacks it, so that no filter applies unseen.
    models = list(dict.fromkeys([*queue_models(store, run), *filter(None, [wanted.model])]))
    people = {MINE: "Assigned to me", NOBODY: "Unassigned"} | {NAMED + name: name for name in known_reviewers(store)}
    if (asked := st.query_params.get("assigned", "")).startswith(NAMED):
        people[asked] = asked.removeprefix(NAMED)
    with st.container(horizontal=True, gap="xsmall"):
        search_box("q", "Search", "Search the cases", _LONGEST_SEARCH)
        url_select("model", "Any model", models)
        url_select("severity", "Any severity", SEVERITIES[::-1], plain)
        url_select("assigned", "Any assignee", list(people), people.__getitem__)
        with st.popover("More", icon=":material/filter_list:", key="more-filters"):
            url_select("reason", "Any reason for escalating", TRIGGERS, TRIGGER_WORDS.__getitem__)
            url_select("mark", "Any follow-up", MARKS, words.MARK_WORDS.__getitem__)
            if not words.has_numbered_windows(dataset):
                _day("from", "From (UTC)")
                _day("to", "To (UTC)")


def search_box(name: str, label: str, hint: str, longest: int | None = None) -> str:
    search = st.session_state[f"url-{name}"] = st.query_params.get(name, "")
    look: dict[str, Any] = {"placeholder": hint, "icon": ":material/search:", "label_visibility": "collapsed"}
    st.text_input(label, key=f"url-{name}", on_change=to_url(name), max_chars=longest, **look)
    return search


def folded_filters(dataset: Dataset, wanted: QueueFilter) -> list[str]:
    """In words, the filters in use that lie behind More."""
    first = None if wanted.since is None else words.case_time(dataset, wanted.since)
    last = None if wanted.before is None else words.case_time(dataset, wanted.before - clock.DAY)
    days = [f"{word} {day}" for word, day in (("from", first), ("to", last)) if day]
    return [
        *([TRIGGER_WORDS[wanted.trigger]] if wanted.trigger else []),
        *([words.MARK_WORDS[wanted.mark]] if wanted.mark else []),
        *([f"On {first}" if first == last else " ".join(days).capitalize()] if days else []),
    ]


def _day(name: str, label: str) -> None:
    st.session_state[f"url-{name}"] = url_day(name)
    st.date_input(label, None, date.min, date.max, key=f"url-{name}", on_change=to_url(name), format="YYYY-MM-DD")
