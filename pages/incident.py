"""Incident: what is going wrong, what has happened since, and who is on it?"""

from collections.abc import Callable, Sequence
from functools import partial

import streamlit as st

from casebench.core.domain.datasets import Dataset
from casebench.core.domain.entries import Regrouping
from casebench.core.domain.incidents import Incident
from casebench.core.domain.runs import Run
from casebench.core.render import words
from casebench.core.render.incidents import (
    REASON_WORDS,
    attention_sentence,
    course_sentence,
    decision_words,
    incident_title,
    lead_summary,
    regrouping_words,
)
from casebench.core.render.slices import with_slice_words
from casebench.core.review.dossier import dossier_in, world_of
from casebench.core.review.incidents import default_run, incident_among, list_incidents
from casebench.core.workflows.workspace import Store, list_datasets, open_store
from casebench.data import clock
from casebench.data.series import SeriesKey
from casebench.data.wording import plain
from casebench.pages.review import keys
from casebench.pages.review.drill_down import where_it_moved
from casebench.pages.review.incident_chart import incident_figure
from casebench.pages.review.incident_forms import incident_form, regroup_form, release_note_form
from casebench.pages.review.incident_list import has_incidents, incident_badges, what_moved
from casebench.pages.shell.badges import verdict_badge
from casebench.pages.shell.blind_mode import blind_mode, mark_as_shown
from casebench.pages.shell.charts import draw
from casebench.pages.shell.context import current_run_and_dataset
from casebench.pages.shell.fragments import lazy_tabs
from casebench.pages.shell.links import fill_in_url, link, linked
from casebench.pages.shell.text import Html, badge, headline, muted, paragraph, section, show, table, tag

_MOST_CASES = 40


def main() -> None:
    store = open_store()
    run, dataset = current_run_and_dataset(store)
    if not has_incidents(run, dataset):
        why = "They are made of imported cases, by a run over all of them, and are hidden in blind mode."
        headline("There are no incidents to show here.", why)
        link("queue", "Open this run's queue", ":material/arrow_forward:", run=run.name)
        imported = (each.name for each in reversed(list_datasets(store)) if each.source == "imported" and each.cases)
        if not blind_mode() and (other := next(filter(None, (default_run(store, name) for name in imported)), None)):
            link("queue", "See the incidents of the latest imported dataset", ":material/emergency_home:", run=other)
        return
    incidents = list_incidents(store, dataset.name, run.name)
    waiting = [each for each in incidents if each.needs_attention]
    if not (wanted := st.query_params.get("incident")) and not waiting:
        headline(attention_sentence(incidents))
        link("queue", "See all incidents", ":material/arrow_forward:", run=run.name, show="all")
        return
    incident = incident_among(incidents, wanted) if wanted else waiting[0]
    previous, following = _neighbours(incidents, incident)
    mark_as_shown(store, (case.case_id for case in incident.cases if not case.blind))

    body, side = st.columns([2.2, 1], gap="medium")
    with body:
        show(_heading(incident, dataset))
        key = _chart(store, incident)
        if dataset.dimensions:
            _where_it_moved(store, run, dataset, incident)
        show(paragraph(with_slice_words(lead_summary(incident, dataset), dataset)))
    with side, st.container(key="cb-decision", gap="xsmall"):
        _steps(run.name, previous, following)
        incident_form(store, run.name, incident, following)
        show(_history(incident))
    with body, st.container(key="cb-further"):
        show(what_moved(incident, dataset))
        began = min(case.trouble.since for case in incident.cases if case.key == key)
        others = [each for each in incidents if each is not incident]
        panels: dict[str, Callable[[], None]] = {
            f"Cases ({len(incident.cases):,})": partial(_cases, run.name, incident, dataset),
            "Release notes": partial(_release_notes, store, dataset, key, began),
            "Split or merge": partial(regroup_form, store, incident, others, dataset),
        }
        lazy_tabs(panels, f"incident-tab-{incident.incident_id}")
    fill_in_url("incident", incident.incident_id)


def _neighbours(incidents: Sequence[Incident], here: Incident) -> tuple[Incident | None, Incident | None]:
    """Of those that need attention. After the last comes the first."""
    place = incidents.index(here)
    above, below = (
        [each for each in part if each.needs_attention] for part in (incidents[:place], incidents[place + 1 :])
    )
    return next(reversed(above), None), next(iter(below + above), None)


def _heading(incident: Incident, dataset: Dataset) -> Html:
    about = paragraph(tag("strong", incident_title(incident)), tag("span", f" · Owner: {incident.owner}", css="muted"))
    reasons = (badge(REASON_WORDS[reason], "amber") for reason in incident.reasons)
    status = badge(plain(incident.status), "blue") if incident.status != "open" else None
    marks = paragraph(*incident_badges(incident), status, *reasons)
    return tag("header", about, tag("h1", course_sentence(incident, dataset)), marks, data_case=incident.incident_id)


def _chart(store: Store, incident: Incident) -> SeriesKey:
    series = list(dict.fromkeys([incident.lead.key, *incident.troubles, *(case.key for case in incident.cases)]))
    own, top = incident.incident_id, st.container()
    with st.container(horizontal=True, vertical_alignment="center"):
        key = series[0]
        if len(series) > 1:
            key = st.selectbox(
                "Series", series, 0, words.series_words, key=f"series-{own}", label_visibility="collapsed"
            )
        whole = incident.recovered_at is None or st.toggle("Up to the latest data", key=f"whole-{own}")
    with top:
        figure = incident_figure(incident, world_of(store, incident.dataset, key), key, whole)
        draw(figure, "The series up to its latest data, with the incident shaded", 270, f"chart-{own}")
    return key


def _where_it_moved(store: Store, run: Run, dataset: Dataset, incident: Incident) -> None:
    lead = incident.lead
    dossier = dossier_in(store, run, lead.case_id, lead.trial) if lead.status and not lead.blind else None
    where_it_moved(store, dataset, lead.case_id, dossier, dated=True)


def _steps(run: str, previous: Incident | None, following: Incident | None) -> None:
    with st.container(horizontal=True, horizontal_alignment="distribute", vertical_alignment="center", gap=None):
        link("queue", "Queue", ":material/arrow_back:", run=run)
        for label, key, target in (("Previous", keys.PREVIOUS, previous), ("Next", keys.NEXT, following)):
            go = partial(st.query_params.update, incident=target.incident_id if target else "")
            st.button(label, type="tertiary", shortcut=key, on_click=go, disabled=target is None)


def _history(incident: Incident) -> Html | None:
    entries = [
        part
        for entry in reversed(incident.history)
        for part in (
            paragraph(regrouping_words(entry) if isinstance(entry, Regrouping) else decision_words(entry)),
            tag("p", f"{entry.actor} · {clock.minute(entry.recorded_at)}", css="muted small"),
        )
    ]
    ticket = incident.last_named("ticket")
    opens = paragraph(tag("a", "Open the ticket", href=ticket, target="_blank", rel="noreferrer")) if ticket else None
    return section("On the record", opens, *entries) if entries else None


def _cases(run: str, incident: Incident, dataset: Dataset) -> None:
    with st.container(gap=None):
        for case in incident.cases[::-1][:_MOST_CASES]:
            when = tag("span", f" · {words.case_time(dataset, case.as_of)}", css="muted")
            lines = (
                tag("div", tag("strong", words.series_words(case.key)), when, css="line"),
                tag("div", case.origin, css="line muted small"),
            )
            verdict = badge("Blind review") if case.blind else verdict_badge(case.verdict, case.stated_severity)
            status = tag("div", words.STATUS_WORDS[case.status] if case.status else "Not investigated", css="small")
            row = tag("div", tag("div", verdict), tag("div", *lines), status, css="row brief")
            if case.status:
                linked("row", row, "case", f"Open case {case.case_id}", run=run, case=case.case_id)
            else:
                show(row)
    if len(incident.cases) > _MOST_CASES:
        show(muted(f"These are the latest {_MOST_CASES}."))


def _release_notes(store: Store, dataset: Dataset, key: SeriesKey, began: int) -> None:
    notes = [note for note in world_of(store, dataset.name, key).events if note.scope.model in (None, key.model)]
    rows = [[words.case_time(dataset, note.time), plain(note.kind), note.text] for note in notes[::-1][:10]]
    show(table(("When", "Kind", "Note"), rows) if rows else muted("There is no release note on this model."))
    release_note_form(store, dataset, key, began)


if __name__ == "__main__":
    main()
