"""Incidents as rows that lead to their page."""

import math
from collections.abc import Callable, Sequence

import streamlit as st

from casebench.core.domain.datasets import Dataset
from casebench.core.domain.incidents import Course, Incident
from casebench.core.domain.runs import Run
from casebench.core.render import words
from casebench.core.render.incidents import REASON_WORDS, course_sentence, incident_title
from casebench.core.render.slices import location_words
from casebench.core.review.drilling import lead_locations
from casebench.core.review.incidents import list_incidents
from casebench.core.review.queue import search_words
from casebench.core.workflows.workspace import Store
from casebench.data.wording import counted, plain
from casebench.pages.review.filter_bar import search_box
from casebench.pages.review.incident_forms import bulk_form
from casebench.pages.review.rows import sparkline
from casebench.pages.shell.badges import verdict_badge
from casebench.pages.shell.blind_mode import blind_mode, mark_as_shown
from casebench.pages.shell.links import PAGE, link, linked, pager, url_choice, url_number, url_select
from casebench.pages.shell.text import Content, Html, Tone, badge, muted, section, show, table, tag

COURSE_TONES: dict[Course, Tone] = {"worsening": "red", "ongoing": "amber", "recovered": "green"}
_PAGE_ROWS = 15
_ORDER = "Live ones come first, the most severe on top. Then those that recovered, the latest first."
_SHOWN: dict[str, tuple[str, Callable[[Incident], bool]]] = {
    "attention": ("Need attention", lambda each: each.needs_attention),
    "acknowledged": ("Being worked on", lambda each: each.status == "acknowledged"),
    "accepted": ("Accepted", lambda each: each.status == "accepted"),
    "closed": ("Closed", lambda each: each.status in ("resolved", "dismissed")),
    "all": ("All", lambda _: True),
}
_ANSWERS = {
    "attention": ("needs attention", "need attention"),
    "acknowledged": ("is being worked on", "are being worked on"),
    "accepted": ("has been accepted", "have been accepted"),
    "closed": ("has been closed", "have been closed"),
    "all": ("is in this dataset", "are in this dataset"),
}


def has_incidents(run: Run, dataset: Dataset) -> bool:
    """In blind mode only cases are listed, since an incident's row gives the findings away."""
    return dataset.source == "imported" and run.spec.takes_all_cases and not blind_mode()


def incident_queue(store: Store, run: Run, dataset: Dataset) -> None:
    incidents = list_incidents(store, dataset.name, run.name)
    with st.container(gap="xsmall"):
        heading = st.empty()
        with st.container(horizontal=True, vertical_alignment="center", horizontal_alignment="distribute"):
            labels = {key: f"{name} · {sum(map(fits, incidents)):,}" for key, (name, fits) in _SHOWN.items()}
            shown = url_choice("show", "Show", labels, segmented=True)
            link("queue", "List the cases", ":material/list:", run=run.name, status="escalated")
        with st.container(horizontal=True, gap="xsmall"):
            typed = search_words(search_box("find", "Search", "Search the incidents").lower())
            model = url_select("of", "Any model", sorted({name for each in incidents for name in each.models}))
            course = url_select("course", "Any course", list(COURSE_TONES), plain)
            owner = url_select("owner", "Any owner", sorted({each.owner for each in incidents}))
    matching = [
        each
        for each in filter(_SHOWN[shown][1], incidents)
        if model in (None, *each.models) and course in (None, each.course) and owner in (None, each.owner)
        if not typed or _has_words(each, dataset, typed)
    ]
    noun = "matching incident" if typed or model or course or owner else "incident"
    subject = counted(len(matching), noun) if matching else f"No {noun}s"
    pages = max(1, math.ceil(len(matching) / _PAGE_ROWS))
    page = min(url_number(PAGE), pages)
    with heading:
        show(tag("h1", f"{subject} {_ANSWERS[shown][len(matching) != 1]}.", data_screen=str(page)))
    order = _ORDER if shown == "attention" else f"Those that need attention lead. {_ORDER}"
    listed = matching[(page - 1) * _PAGE_ROWS : page * _PAGE_ROWS]
    with st.container(gap=None):
        show(tag("div", muted(order if listed else "No incident matches."), css="caption"))
        incident_rows(store, run.name, dataset, listed)
    pager(page, pages)
    bulk_form(store, run.name, listed)


def incident_rows(
    store: Store, run: str, dataset: Dataset, incidents: Sequence[Incident], *, findings: bool = True
) -> None:
    located = lead_locations(store, run, dataset, incidents) if dataset.dimensions and findings else {}
    mark_as_shown(store, (each.lead.case_id for each in incidents if findings and not each.lead.blind))
    for incident in incidents:
        label = f"Open incident {incident.incident_id}"
        where = location_words(located.get(incident.incident_id, ()), dataset)
        linked(
            "row", _row(incident, dataset, where, findings), "incident", label, run=run, incident=incident.incident_id
        )


def incident_badges(incident: Incident) -> list[Html]:
    course = badge(plain(incident.course), COURSE_TONES[incident.course])
    if incident.lead.blind:
        return [badge("Blind review"), course]
    return [verdict_badge(True, incident.severity) if incident.severity != "none" else badge("Auto-dismissed"), course]


def _has_words(incident: Incident, dataset: Dataset, typed: Sequence[str]) -> bool:
    """In what its row shows, or in the series that the title only counts."""
    shown = [incident_title(incident), course_sentence(incident, dataset), f"{incident.severity} severity"]
    shown += [incident.course, _state(incident), incident.owner, incident.incident_id]
    text = " ".join([*shown, *(words.series_words(case.key) for case in incident.cases)]).lower().replace("_", " ")
    return all(word in text for word in typed)


def _state(incident: Incident) -> str:
    if incident.reasons:
        return REASON_WORDS[incident.reasons[0]]
    return "No work" if (incident.severity, incident.status) == ("none", "open") else plain(incident.status)


def _row(incident: Incident, dataset: Dataset, where: str, findings: bool) -> Html:
    severity, course = incident_badges(incident)
    extent = f" · {counted(len(incident.cases), 'case')}" if len(incident.cases) > 1 else ""
    title = tag("div", tag("strong", incident_title(incident)), tag("span", extent, css="muted"), css="line")
    about = tag("div", course_sentence(incident, dataset), css="line muted small")
    located = tag("div", f"In {where}", css="line small") if where else None
    standing = tag("div", course, tag("div", f"{_state(incident)} · {incident.owner}", css="line muted small"))
    return tag(
        "div",
        tag("div", severity) if findings else None,
        tag("div", title, located, about),
        sparkline(incident.lead.sparkline),
        standing,
        css="row" if findings else "row unrated",
    )


def what_moved(incident: Incident, dataset: Dataset) -> Html | None:
    rows: list[list[Content]] = []
    for key, trouble in incident.troubles.items():
        now = "Getting worse" if trouble.worsening else "Still away"
        if trouble.until is not None:
            now = f"{'The usual level' if trouble.stayed else 'Back'} since {words.case_time(dataset, trouble.until)}"
        limit = badge("Crossed its limit", "red") if trouble.past_limit else None
        rows.append([words.series_words(key), words.case_time(dataset, trouble.since), now, limit])
    return section("What moved, the first on top", table(("Series", "From", "Now", ""), rows)) if rows[1:] else None
