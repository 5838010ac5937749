"""The controls that decide, split and merge an incident, and the one that adds a release note."""

from collections.abc import Sequence

import streamlit as st

from casebench.core.domain.datasets import Dataset
from casebench.core.domain.decisions import INCIDENT_STATUSES, IncidentStatus
from casebench.core.domain.entries import IncidentDecision
from casebench.core.domain.incidents import Incident
from casebench.core.render import words
from casebench.core.render.front_ends import CONTROLS, PAGE_TERMS
from casebench.core.render.incidents import incident_title
from casebench.core.review.decisions import Conflict
from casebench.core.review.dossier import open_dossier
from casebench.core.review.incident_decisions import (
    IncidentRuling,
    decide_incident,
    decide_incidents,
    merge_incidents,
    split_incident,
)
from casebench.core.support.names import person
from casebench.core.workflows.triage import add_release_note
from casebench.core.workflows.workspace import Store
from casebench.data import clock
from casebench.data.errors import CasebenchError, InputError
from casebench.data.hashing import fingerprint
from casebench.data.series import Event, Scope, SeriesKey, named
from casebench.data.terms import speaking
from casebench.data.windows import FIRST_WINDOW, window_number
from casebench.data.wording import plain
from casebench.pages.review import keys
from casebench.pages.review.deciding import (
    DISAGREE,
    SECOND,
    entered_name,
    name_and_note,
    show_outcome,
    tell,
    waiting_words,
)
from casebench.pages.shell.context import reviewer, set_reviewer
from casebench.pages.shell.recording import report, show_report, write
from casebench.pages.shell.text import show, tag

_REGROUPED, _NOTED, _ALL = "incident-regrouped", "release-note-added", "incidents-decided"
_KINDS = {"note": "Only a note", "planned_change": "A planned change", "definition_change": "A change of definition"}


def incident_form(store: Store, run: str, incident: Incident, following: Incident | None) -> None:
    """Each button belongs to the exact state that was drawn with it, so a click cannot land on a later one."""
    own, last = incident.incident_id, incident.decision
    first = last if last and last.awaiting_second and "awaiting_second" in incident.reasons else None
    usual = "dismissed" if first else "resolved" if incident.status == "acknowledged" else "acknowledged"

    def button(
        label: str, status: IncidentStatus | None, key: str | None = None, cause: str = "", *, off: bool = False
    ) -> None:
        st.form_submit_button(
            label,
            key=f"{'explained' if cause and status == 'resolved' else status}-{own}-{incident.state}",
            on_click=_save,
            args=(store, run, incident, status, following, cause),
            type="primary" if key and status == usual else "secondary",
            width="stretch",
            shortcut=key,
            disabled=off,
        )

    with st.form(f"incident-{own}", enter_to_submit=False), st.container(key="cb-deciding", gap="xsmall"):
        last_entry = max((entry.seq for entry in incident.history), default=0)
        remark = waiting_words(first.actor, first.note) if first else None
        name_and_note(own, last_entry, "The cause, or your reason.", remark)
        if first:
            mine = person(first.actor) == person(reviewer())
            button(SECOND, "dismissed", keys.SECOND, f"Seconds the dismissal by {first.actor}.", off=mine)
            button(DISAGREE, "acknowledged", keys.DISAGREE)
        else:
            button("Acknowledge: it is real", "acknowledged", keys.APPROVE)
            with st.container(horizontal=True, gap="xsmall"):
                button("Resolve", "resolved", keys.REVISE)
                button("Dismiss", "dismissed", keys.REJECT)
            if note := _open_note(store, run, incident):
                button("The release note explains it", "resolved", cause=words.explained_by(note))
        with st.expander("Owner, due date and ticket"):
            st.text_input("Owner", key=f"owner-{own}", placeholder="You")
            st.date_input(CONTROLS["due"], None, key=f"due-{own}", format="YYYY-MM-DD")
            st.text_input(CONTROLS["ticket"], key=f"ticket-{own}", placeholder="https://")
        if not first:
            with st.expander("Accept it as it is"):
                st.date_input(CONTROLS["until"], None, key=f"until-{own}", format="YYYY-MM-DD")
                show(tag("p", "Without a date, this level is the new normal.", css="muted small"))
                button("Accept", "accepted", keys.ACCEPT)
        with st.container(horizontal=True, gap="xsmall"):
            button("Add only the note", None)
            if incident.status != "open":
                button("Reopen", "open")
        show_outcome(own)
        keys.guard_keys()


def _open_note(store: Store, run: str, incident: Incident) -> str | None:
    """The one that the summary on the page quotes."""
    lead = incident.lead
    if lead is None or lead.blind or not lead.status or not incident.needs_attention:
        return None
    return open_dossier(store, run, lead.case_id, lead.trial).open_note


def regroup_form(store: Store, incident: Incident, others: Sequence[Incident], dataset: Dataset) -> None:
    def split(name: str) -> None:
        leaving = st.session_state[f"split-{incident.state}"]
        split_incident(store, incident, [case.case_id for case in incident.cases if named(case.key) in leaving], name)

    def merge(name: str) -> None:
        chosen = [each for each in others if each.incident_id in st.session_state[f"merge-{incident.state}"]]
        st.query_params["incident"] = merge_incidents(store, [incident, *chosen], name)

    show_report(_REGROUPED)
    if len(series := dict.fromkeys(named(case.key) for case in incident.cases)) > 1:
        leaving = st.multiselect("Series that are another problem", list(series), key=f"split-{incident.state}")
        done = "They are now an incident of their own."
        st.button("Split them off", on_click=write, args=(_REGROUPED, split, done), disabled=not leaving)
    nearest = sorted(others, key=lambda each: abs(each.opened_at - incident.opened_at))
    names = {e.incident_id: f"{incident_title(e)}, {words.case_time(dataset, e.opened_at)}" for e in nearest}
    label = "Incidents that are the same problem"
    chosen = st.multiselect(label, list(names), format_func=names.__getitem__, key=f"merge-{incident.state}")
    st.button("Merge them", on_click=write, args=(_REGROUPED, merge, "Merged."), disabled=not chosen)


def release_note_form(store: Store, dataset: Dataset, key: SeriesKey, began: int) -> None:
    """The note's time is filled in with the start of the movement, which is where an explanation has to lie."""
    place, windows = fingerprint([dataset.name, *key, began]), words.has_numbered_windows(dataset)

    def add(name: str) -> None:
        text, when, kind, change, wide = (
            st.session_state[f"{part}-{place}"] for part in ("text", "when", "kind", "change", "wide")
        )
        scope = Scope(key.model) if wide else Scope(*key)
        moment = FIRST_WINDOW + when * clock.DAY if windows else clock.from_iso(when.isoformat())
        add_release_note(store, dataset.name, Event(moment, text.strip(), scope, kind, change), name)

    show_report(_NOTED)
    with st.form(f"release-note-{place}", border=False, enter_to_submit=False):
        st.text_input("What changed", key=f"text-{place}", max_chars=2000)
        with st.container(horizontal=True):
            if windows:
                st.number_input("From window", value=window_number(began), key=f"when-{place}")
            else:
                st.datetime_input("When (UTC)", clock.to_datetime(began).replace(tzinfo=None), key=f"when-{place}")
            st.selectbox("Kind", list(_KINDS), format_func=_KINDS.__getitem__, key=f"kind-{place}")
            st.number_input("Expected change in the metric", value=None, format="%g", key=f"change-{place}")
        st.checkbox("It concerns the whole model, not only this series", key=f"wide-{place}")
        done = "The note is on the record, and the cases that it bears on have new evidence."
        st.form_submit_button("Add the release note", on_click=write, args=(_NOTED, add, done))


@speaking(PAGE_TERMS)
def _save(
    store: Store, run: str, incident: Incident, status: IncidentStatus | None, following: Incident | None, cause: str
) -> None:
    own = incident.incident_id
    note, owner, due, ticket, until = (
        st.session_state.get(f"{name}-{own}") for name in ("note", "owner", "due", "ticket", "until")
    )
    dates = due if status == "acknowledged" else None, ticket, until if status == "accepted" else None
    try:
        entry = decide_incident(
            store, incident, IncidentRuling(status, entered_name(own), f"{cause} {note or ''}", owner, *dates), run
        )
    except CasebenchError as error:
        tell(own, f"Not saved. {error}", "amber" if isinstance(error, Conflict) else "red")
        return
    set_reviewer(entry.actor)
    st.session_state[f"note-{own}"] = ""
    saved = f"Saved as entry {entry.seq}: {incident_title(incident)}, {status or 'a note'}."
    if entry.awaiting_second:
        saved += " It waits for a second person."
    if following and status not in (None, "open"):
        st.query_params["incident"] = own = following.incident_id
    tell(own, saved, "green")


def bulk_form(store: Store, run: str, listed: Sequence[Incident]) -> None:
    """For the rows on screen, as they were drawn."""
    drawn = fingerprint([each.state for each in listed])

    def decide(name: str) -> None:
        ruling = IncidentRuling(st.session_state[f"all-status-{drawn}"], name, st.session_state[f"all-note-{drawn}"])
        saved: list[IncidentDecision] = []
        if ruling.status != "dismissed" and any("awaiting_second" in each.reasons for each in listed):
            raise InputError(
                "One of these waits for a second person. Open it first, to second its dismissal or to disagree."
            )
        try:
            saved.extend(decide_incidents(store, listed, ruling, run))
        except CasebenchError as error:
            report(_ALL, f"Saved {len(saved)} of {len(listed)}. {error}", tone="red")
            return
        waiting = sum(entry.awaiting_second for entry in saved)
        report(
            _ALL, f"Saved all {len(saved)}.", f" A second person must dismiss {waiting} of them." if waiting else None
        )

    show_report(_ALL)
    if len(listed) < 2:
        return
    with (
        st.expander(f"Decide these {len(listed)} at once"),
        st.form(f"all-{drawn}", border=False, enter_to_submit=False),
        st.container(horizontal=True, vertical_alignment="bottom"),
    ):
        statuses = [status for status in INCIDENT_STATUSES if status != "open"]
        st.selectbox("Status", statuses, format_func=plain, key=f"all-status-{drawn}", width=180)
        st.text_input("The cause, or your reason", key=f"all-note-{drawn}")
        st.form_submit_button(f"Decide {len(listed)} incidents", on_click=write, args=(_ALL, decide))
