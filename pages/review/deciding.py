"""The decision controls, and decisions in words."""

from collections.abc import Sequence
from contextlib import suppress

import streamlit as st

from casebench.core.domain.datasets import Dataset
from casebench.core.domain.decisions import Action, Ruling
from casebench.core.domain.entries import Decision
from casebench.core.render import words
from casebench.core.render.front_ends import PAGE_TERMS
from casebench.core.review.case_record import CaseRecord
from casebench.core.review.decisions import Conflict, decide
from casebench.core.review.dossier import Dossier
from casebench.core.workflows.workspace import Store
from casebench.data import clock
from casebench.data.errors import CasebenchError
from casebench.data.hashing import fingerprint
from casebench.data.mechanisms import MECHANISMS, SEVERITIES
from casebench.data.terms import speaking
from casebench.data.wording import plain
from casebench.pages.review import keys
from casebench.pages.review.stepping import move_on, next_case
from casebench.pages.shell.badges import action_badge
from casebench.pages.shell.context import reviewer, set_reviewer
from casebench.pages.shell.text import Html, Tone, badge, notice, paragraph, section, show, table, tag

_OUTCOME, _DRAWN = "decision-outcome", "decision-drawn"
_VERDICTS = {words.VERDICT_WORDS[verdict]: verdict for verdict in (True, False)}
_ENTERED = ("verdict", "severity", "mechanism")
_LOOK_AGAIN = "Your note is kept. Look at the case as it is now, then decide."


def decision_form(store: Store, dossier: Dossier, record: CaseRecord) -> None:
    """Each button belongs to the exact state that was drawn with it, so a click cannot land on a later one."""
    case_id, finding, seen = dossier.result.case_id, dossier.result.finding, record.seen
    place, state = (case_id, dossier.run.name, dossier.result.trial), (dossier.attempt, dossier.current_version, seen)
    has_verdict = finding is not None and finding.verdict is not None

    def button(label: str, action: Action, key: str | None, explanation: str | None = None) -> None:
        st.form_submit_button(
            label,
            key=f"{'explained' if explanation else action}-{fingerprint([place, state])}",
            on_click=_save,
            args=(store, dossier, action, record, explanation),
            type="primary" if key and action == ("approve" if has_verdict else "revise") else "secondary",
            width="stretch",
            shortcut=key,
            # Without a verdict there is nothing to agree or disagree with; the reviewer gives one instead.
            disabled=action in ("approve", "reject") and not has_verdict,
        )

    with st.form(f"decision-{case_id}", enter_to_submit=False), st.container(key="cb-deciding", gap="xsmall"):
        name_and_note(case_id, "Note, needed to reject or revise.")
        button("Approve", "approve", keys.APPROVE)
        with st.container(horizontal=True, gap="xsmall"):
            button("Reject", "reject", keys.REJECT)
            button("Uncertain", "uncertain", keys.UNCERTAIN)
        if note := dossier.open_note:
            button("The release note explains it", "revise", None, note)
        with st.expander("Revise the finding" if has_verdict else "Give your own verdict", expanded=not has_verdict):
            _corrections(case_id)
            button("Save revision", "revise", keys.REVISE)
        drawn_place, drawn_state = st.session_state.get(_DRAWN, (None, None))
        st.session_state[_DRAWN] = place, state
        if not show_outcome(case_id) and drawn_place == place and drawn_state != state:
            notice(f"This case was decided or changed since you opened it. {_LOOK_AGAIN}", tone="amber")
        if record.second_person and finding and finding.severity == "high" and not record.decisions:
            show(tag("p", "Dismissing this finding takes two people.", css="muted small"))
        keys.guard_keys()


def name_and_note(subject: str, asked: str) -> None:
    """The top of a form that decides a case or an incident."""
    show(tag("h2", "Your decision", data_case=subject))
    name_box(subject)
    hint = f"{asked} Press {keys.NOTE} to write and Esc to leave."
    st.text_area("Note", key=f"note-{subject}", placeholder=hint, height=68, label_visibility="collapsed")


def name_box(case_id: str) -> None:
    if not reviewer():
        st.text_input("Name", key=f"name-{case_id}", placeholder="Your name, asked once", label_visibility="collapsed")


def entered_name(case_id: str) -> str:
    return reviewer() or str(st.session_state.get(f"name-{case_id}", "")).strip()


def tell(case_id: str, message: str, tone: Tone) -> None:
    """From a callback: what `show_outcome` says when that case is drawn next."""
    st.session_state[_OUTCOME] = case_id, message, tone


def show_outcome(case_id: str) -> bool:
    about, message, tone = st.session_state.pop(_OUTCOME, (None, "", "grey"))
    if about == case_id:
        notice(tag("span", message, css="small"), tone=tone)
    return bool(about == case_id)


def history(decisions: Sequence[Decision], dossier: Dossier) -> Html:
    """A case's decisions, the one that stands first."""
    entries = []
    for decision in reversed(decisions):
        ruling, waits = decision.ruling, decision.awaiting_second and decision is decisions[-1]
        changed = decision.basis.evidence_version != (dossier.current_version or dossier.case.evidence_version)
        entries += [
            paragraph(action_badge(ruling.action), f"by {ruling.reviewer}"),
            paragraph(ruling.note) if ruling.note else None,
            paragraph("It waits for a second person to dismiss it too.") if waits else None,
            paragraph(badge("Evidence has changed since", "amber")) if changed else None,
            tag("p", " · ".join(_remarks(decision, dossier)), css="muted small"),
        ]
    return section("On the record", *entries)


def series_history(decisions: Sequence[Decision], dataset: Dataset) -> Html:
    """The decisions that stand on a series' other cases."""
    rows = [
        (
            words.case_time(dataset, decision.basis.as_of),
            words.conclusion(decision) + (", awaiting a second person" if decision.awaiting_second else ""),
            decision.ruling.reviewer,
            decision.ruling.note or "–",
        )
        for decision in reversed(decisions)
    ]
    if not rows:
        return paragraph("No other case on this series has been decided.")
    return table(("Case of", "Decided as", "By", "Note"), rows)


def _remarks(decision: Decision, dossier: Dossier) -> list[str]:
    basis = decision.basis
    remarks = [words.conclusion(decision), clock.minute(decision.recorded_at)]
    if basis.run != dossier.run.name:
        remarks.append(f"on run {basis.run}")
    elif basis.trial == dossier.result.trial and basis.attempt != dossier.attempt:
        remarks.append("made on an earlier finding")
    if decision.blind:
        remarks.append(f"blind verdict: {words.VERDICT_WORDS[decision.blind_verdict].lower()}")
    if decision.truth_revealed:
        remarks.append("made after seeing the truth")
    return remarks


def _corrections(case_id: str) -> None:
    with st.container(gap="xsmall"):
        for name, options, spelled in (
            ("verdict", list(_VERDICTS), str),
            ("severity", SEVERITIES, plain),
            ("mechanism", MECHANISMS, words.mechanism_words),
        ):
            label = plain(name)
            st.selectbox(
                label, options, None, spelled, key=f"{name}-{case_id}", placeholder=label, label_visibility="collapsed"
            )


@speaking(PAGE_TERMS)
def _save(store: Store, dossier: Dossier, action: Action, record: CaseRecord, explanation: str | None) -> None:
    state, case_id = st.session_state, dossier.result.case_id
    verdict, severity, mechanism = (state.get(f"{field}-{case_id}") for field in _ENTERED)
    note = state.get(f"note-{case_id}", "")
    ruling = Ruling(action, entered_name(case_id), note, _VERDICTS.get(verdict or ""), severity, mechanism)
    if explanation:
        ruling = Ruling(
            action, ruling.reviewer, f"{words.explained_by(explanation)} {note}", mechanism="planned_change"
        )
    try:
        # Deciding a blind case moves it to its true place in the queue, far from its neighbours.
        following = next_case(store, dossier) if record.blind_required else None
        decision = decide(store, dossier, ruling, seen=record.seen)
    except Conflict as conflict:
        tell(case_id, f"Not saved. {conflict} {_LOOK_AGAIN}", "amber")
        return
    except CasebenchError as error:
        tell(case_id, f"Not saved. {error}", "red")
        return
    set_reviewer(decision.ruling.reviewer)
    done = f"{words.ACTION_WORDS[action].lower()} by {decision.ruling.reviewer}"
    saved = f"Saved as entry {decision.seq}: {words.series_words(decision.basis.key)}, {done}."
    saved += " It waits for a second person." if decision.awaiting_second else ""
    tell(case_id, saved, "green")
    # The decision is stored, and must be reported as stored even if the queue cannot be read.
    with suppress(CasebenchError):
        if following := following or next_case(store, dossier):
            move_on(dossier, following)
            tell(following, saved, "green")
        else:
            tell(case_id, f"{saved} That was the last case in this queue.", "green")
