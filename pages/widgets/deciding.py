"""The decision controls, and decisions in words."""

from collections.abc import Sequence

import streamlit as st

from casebench.core.review.decisions import Action, Decision, Ruling, decide
from casebench.core.review.dossier import Dossier
from casebench.core.store.workspace import Store
from casebench.data.errors import CasebenchError
from casebench.data.mechanisms import MECHANISMS, SEVERITIES
from casebench.pages.widgets import words
from casebench.pages.widgets.context import reviewer, set_reviewer
from casebench.pages.widgets.text import Html, Tone, notice, paragraph, section, show, tag

_OUTCOME = "decision-outcome"
_VERDICTS = {words.VERDICT_WORDS[verdict]: verdict for verdict in (True, False)}
_ENTERED = ("verdict", "severity", "mechanism")


def decision_form(store: Store, dossier: Dossier) -> None:
    """Each button carries the dossier that was drawn with it, so a click cannot land on a later one."""
    case_id = dossier.case.case.case_id
    shown = f"{case_id}-{dossier.run.name}-{dossier.result.trial}-{dossier.attempt}"

    def button(label: str, action: Action) -> None:
        st.form_submit_button(
            label,
            key=f"{action}-{shown}",
            on_click=_save,
            args=(store, dossier, action),
            type="primary" if action == "approve" else "secondary",
            width="stretch",
            # Without a verdict there is nothing to agree or disagree with; the reviewer gives one instead.
            disabled=action in ("approve", "reject") and not has_verdict,
        )

    has_verdict = dossier.result.finding is not None and dossier.result.finding.verdict is not None
    with st.form(f"decision-{case_id}", enter_to_submit=False), st.container(gap="xsmall"):
        show(section("Your decision"))
        if not reviewer():
            st.text_input(
                "Name", key=f"name-{case_id}", placeholder="Your name, asked once", label_visibility="collapsed"
            )
        hint = "Note (needed to reject or revise)"
        st.text_area("Note", key=f"note-{case_id}", placeholder=hint, height=68, label_visibility="collapsed")
        with st.container(horizontal=True, gap="xsmall"):
            button("Approve", "approve")
            button("Reject", "reject")
            button("Uncertain", "uncertain")
        with st.expander("Revise the finding" if has_verdict else "Give your own verdict", expanded=not has_verdict):
            _corrections(case_id)
            button("Save revision", "revise")
        about, message, tone = st.session_state.pop(_OUTCOME, (None, "", "grey"))
        if about == case_id:
            notice(message, tone=tone)


def conclusion(decision: Decision) -> str:
    """What the reviewer holds to be so."""
    ruling = decision.ruling
    parts = ["Left open" if decision.anomaly is None else words.VERDICT_WORDS[decision.anomaly]]
    parts += [f"{ruling.severity} severity"] if ruling.severity not in (None, "none") else []
    parts += [words.mechanism_words(ruling.mechanism).lower()] if ruling.mechanism else []
    return ", ".join(parts)


def history(decisions: Sequence[Decision], dossier: Dossier) -> Html:
    """A case's decisions, the one that stands first."""
    entries = []
    for decision in reversed(decisions):
        basis, ruling = decision.basis, decision.ruling
        remarks = [conclusion(decision), words.minute(decision.decided_at)]
        remarks += [f"on run {basis.run}"] if basis.run != dossier.run.name else []
        if basis.evidence_version != dossier.case.evidence_version:
            remarks.append("made on other evidence than this")
        elif (basis.run, basis.trial) == (dossier.run.name, dossier.result.trial) and basis.attempt != dossier.attempt:
            remarks.append("made on an earlier finding")
        entries += [
            paragraph(words.action_badge(ruling.action), f"by {ruling.reviewer}"),
            paragraph(ruling.note) if ruling.note else None,
            tag("p", " · ".join(remarks), css="muted small"),
        ]
    return section("On the record", *entries)


def _corrections(case_id: str) -> None:
    with st.container(gap="xsmall"):
        for name, options, spelled in (
            ("verdict", list(_VERDICTS), str),
            ("severity", SEVERITIES, words.plain),
            ("mechanism", MECHANISMS, words.mechanism_words),
        ):
            label = words.plain(name)
            st.selectbox(
                label, options, None, spelled, key=f"{name}-{case_id}", placeholder=label, label_visibility="collapsed"
            )


def _save(store: Store, dossier: Dossier, action: Action) -> None:
    state, case_id = st.session_state, dossier.case.case.case_id
    name = reviewer() or state.get(f"name-{case_id}", "")
    verdict, severity, mechanism = (state.get(f"{field}-{case_id}") for field in _ENTERED)
    ruling = Ruling(action, name, state.get(f"note-{case_id}", ""), _VERDICTS.get(verdict or ""), severity, mechanism)
    outcome: tuple[str, Tone]
    try:
        decision = decide(store, dossier, ruling)
    except CasebenchError as error:
        outcome = f"Not saved. {error}", "red"
    else:
        set_reviewer(decision.ruling.reviewer)
        outcome = f"Saved as entry {decision.seq} of the record.", "green"
    state[_OUTCOME] = (case_id, *outcome)
