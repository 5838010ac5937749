"""The controls that decide a case."""

from collections.abc import Callable
from contextlib import suppress
from functools import partial

import streamlit as st

from casebench.core.domain.decisions import Action, Ruling
from casebench.core.domain.entries import BlindVerdict
from casebench.core.render import words
from casebench.core.render.front_ends import PAGE_TERMS
from casebench.core.review.case_record import CaseRecord
from casebench.core.review.decisions import Conflict, decide, disagreeing, seconding
from casebench.core.review.dossier import Dossier
from casebench.core.support.names import person
from casebench.core.workflows.workspace import Store
from casebench.data.errors import CasebenchError
from casebench.data.hashing import fingerprint
from casebench.data.mechanisms import MECHANISMS, SEVERITIES
from casebench.data.terms import speaking
from casebench.data.wording import plain
from casebench.pages.review import keys
from casebench.pages.review.stepping import case_form, move_on, next_case
from casebench.pages.shell.context import reviewer, set_reviewer
from casebench.pages.shell.text import Tone, notice, show, tag

_OUTCOME, _DRAWN = "decision-outcome", "decision-drawn"
_VERDICTS = {words.VERDICT_WORDS[verdict]: verdict for verdict in (True, False)}
_ENTERED = ("verdict", "severity", "mechanism")
_LOOK_AGAIN = "Your note is kept. Look at the case as it is now, then decide."
SECOND, DISAGREE = "Second the dismissal", "Disagree: it is real"
Entered = Callable[[str, str], Ruling]
"""What a button stands for, given the reviewer's name and the note."""


def decision_form(store: Store, dossier: Dossier, record: CaseRecord) -> None:
    """Each button belongs to the exact state that was drawn with it, so a click cannot land on a later one."""
    case_id, finding, seen = dossier.result.case_id, dossier.result.finding, record.seen
    place, state = (case_id, dossier.run.name, dossier.result.trial), (dossier.attempt, dossier.current_version, seen)
    has_verdict = finding is not None and finding.verdict is not None

    def button(
        label: str, name: str, key: str | None, ruling: Entered, *, primary: bool = False, off: bool = False
    ) -> None:
        st.form_submit_button(
            label,
            key=f"{name}-{fingerprint([place, state])}",
            on_click=_save,
            args=(store, dossier, record, ruling),
            type="primary" if primary else "secondary",
            width="stretch",
            shortcut=key,
            disabled=off,
        )

    with case_form(store, dossier, "decision"):
        if record.settlement == "awaiting_second":
            first = record.decisions[-1].ruling
            name_and_note(case_id, seen, "Note, needed to disagree.", waiting_words(first.reviewer, first.note))
            own = person(first.reviewer) == person(reviewer())
            button(SECOND, "second", keys.SECOND, partial(seconding, dossier, first.reviewer), primary=True, off=own)
            button(DISAGREE, "disagree", keys.DISAGREE, partial(disagreeing, dossier))
            button("Uncertain", "uncertain", keys.UNCERTAIN, partial(_as_entered, case_id, "uncertain"))
        else:
            name_and_note(case_id, seen, "Note, needed to reject or revise.", _audit_words(record))
            # Without a verdict there is nothing to agree or disagree with; the reviewer gives one instead.
            approve = partial(_as_entered, case_id, "approve")
            button("Approve", "approve", keys.APPROVE, approve, primary=has_verdict, off=not has_verdict)
            with st.container(horizontal=True, gap="xsmall"):
                button("Reject", "reject", keys.REJECT, partial(_as_entered, case_id, "reject"), off=not has_verdict)
                button("Uncertain", "uncertain", keys.UNCERTAIN, partial(_as_entered, case_id, "uncertain"))
            if note := dossier.open_note:
                button("The release note explains it", "explained", None, partial(_explained, note))
        with st.expander("Revise the finding" if has_verdict else "Give your own verdict", expanded=not has_verdict):
            _corrections(case_id)
            button(
                "Save revision",
                "revise",
                keys.REVISE,
                partial(_as_entered, case_id, "revise"),
                primary=not has_verdict and record.settlement != "awaiting_second",
            )
        drawn_place, drawn_state = st.session_state.get(_DRAWN, (None, None))
        st.session_state[_DRAWN] = place, state
        if not show_outcome(case_id) and drawn_place == place and drawn_state != state:
            notice(f"This case was decided or changed since you opened it. {_LOOK_AGAIN}", tone="amber")
        if record.second_person and finding and finding.severity == "high" and not record.decisions:
            show(tag("p", "Dismissing this finding takes two people.", css="muted small"))
        keys.guard_keys()


def waiting_words(first: str, note: str) -> str:
    who = "You" if person(first) == person(reviewer()) else first
    reason = f": “{note}”" if note else "."
    return f"{who} dismissed this{reason} It counts once someone else seconds it."


def name_and_note(subject: str, last_entry: int, asked: str, remark: str | None = None) -> None:
    """The top of a form that decides a case or an incident. The browser keeps an unsaved note until the next entry."""
    title = tag("h2", "Your decision", data_case=subject, data_draft=f"casebench-note-{subject}-{last_entry}")
    show(title, tag("p", remark, css="small") if remark else None)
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


def _corrections(case_id: str) -> None:
    with st.container(gap="xsmall"):
        for name, options, spelled in (
            ("verdict", list(_VERDICTS), str),
            ("severity", SEVERITIES, plain),
            ("mechanism", MECHANISMS, words.mechanism_words),
        ):
            label = plain(name)
            st.selectbox(
                label,
                options,
                None,
                spelled,
                key=f"{name}-{case_id}",
                placeholder=label,
                label_visibility="collapsed",
                persist_state="session",
            )


def _audit_words(record: CaseRecord) -> str | None:
    if record.audited is None:
        return None
    counting = record.audited.counting
    if isinstance(counting, BlindVerdict) and counting.anomaly:
        return (
            "This case is an audit, and the blind verdict counts as a miss. To take that back, decide that it is no "
            "anomaly, and say why in the note. Without a note the miss stands."
        )
    counts = "a miss" if record.audited.missed else "rightly dismissed"
    return f"This case is an audit, and counts as {counts}. Your decision replaces that, and Release shows any change."


def _as_entered(case_id: str, action: Action, name: str, note: str) -> Ruling:
    verdict, severity, mechanism = (st.session_state.get(f"{field}-{case_id}") for field in _ENTERED)
    return Ruling(action, name, note, _VERDICTS.get(verdict or ""), severity, mechanism)


def _explained(explanation: str, name: str, note: str) -> Ruling:
    return Ruling("revise", name, f"{words.explained_by(explanation)} {note}", mechanism="planned_change")


@speaking(PAGE_TERMS)
def _save(store: Store, dossier: Dossier, record: CaseRecord, entered: Entered) -> None:
    case_id = dossier.result.case_id
    try:
        ruling = entered(entered_name(case_id), st.session_state.get(f"note-{case_id}", ""))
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
    st.session_state.update({f"{field}-{case_id}": None for field in _ENTERED})
    done = f"{words.ACTION_WORDS[ruling.action].lower()} by {decision.ruling.reviewer}"
    if record.settlement == "awaiting_second":
        done = f"{words.conclusion(decision).lower()}, by {decision.ruling.reviewer}"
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
