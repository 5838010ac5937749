"""Decisions: who decided what, on which evidence, and do reviewers agree?"""

import re
from functools import partial

import streamlit as st

from casebench.core.domain.record import RecordSummary
from casebench.core.render.exports import export_bytes
from casebench.core.review.record import Verification, opinions, record_summary, verify_record
from casebench.core.review.settings import is_on, switch
from casebench.core.support.formats import Format
from casebench.core.workflows.workspace import Store, open_store
from casebench.data import clock
from casebench.data.wording import counted
from casebench.pages.review.consensus import consensus
from casebench.pages.review.entries import entry_list
from casebench.pages.shell.context import reviewer
from casebench.pages.shell.links import link, url_choice
from casebench.pages.shell.recording import show_report, write
from casebench.pages.shell.text import headline, muted, notice, section, show, tag

_VERIFIED, _KEPT, _RULE = "verified", "kept-head", "second-person"
_VIEWS = {"entries": "Entries", "agreement": "Agreement", "rules": "Rules"}
_FORMATS: dict[Format, str] = {"csv": "CSV", "jsonl": "JSON Lines", "parquet": "Parquet"}


def main() -> None:
    store = open_store()
    show(tag("p", "Decisions on every run in this workspace. Each says what produced its finding.", css="origin"))
    summary = record_summary(store)
    verification = _verdict_on_record(store, summary)
    with st.container(horizontal=True, vertical_alignment="center"):
        view = url_choice("view", "View", _VIEWS, segmented=True)
        st.space("stretch")
        st.button("Verify again", icon=":material/verified:", on_click=st.session_state.pop, args=(_VERIFIED, None))
        _check_kept_head(store, summary)
        _exports(store, possible=verification.ok and summary.decisions > 0)
    if view == "entries":
        if summary.entries:
            entry_list(store, summary)
    elif not verification.ok:
        show(muted("Figures and rules rest on the record, so they wait until it is restored."))
    elif view == "agreement":
        consensus(opinions(store))
    else:
        _rules(store)


def _verdict_on_record(store: Store, summary: RecordSummary) -> Verification:
    """Verifying reads every entry, so it is done on a visit's first look, for a new head, and on request."""
    state = (summary.head, summary.entries)
    if st.session_state.get(_VERIFIED, (None,))[0] != state:
        with st.spinner("Verifying the record"):
            st.session_state[_VERIFIED] = state, verify_record(store), clock.now()
    kept: tuple[object, Verification, int] = st.session_state[_VERIFIED]
    _, verification, when = kept
    if not verification.ok:
        headline("The record is not as it was written.", "Restore decisions.duckdb in the workspace from a backup.")
        notice(f"{verification.problem} Only what comes before it can be relied on.", tone="red")
        return verification
    if summary.decisions:
        cases = counted(summary.decided_cases, "case")
        headline(f"{counted(summary.decisions, 'decision')} on {cases}, and the record is intact.")
    else:
        headline("Nobody has recorded a decision yet.", "Open a case from the queue, and approve, reject or revise it.")
        link("queue", "Open the queue", ":material/arrow_forward:")
    if summary.entries:
        keep = "Keep this hash somewhere else: only a kept one shows that the record was cut short or rewritten whole."
        head = tag("div", "Head hash ", tag("code", verification.head))
        notice(head, tag("div", f"Verified {clock.minute(when)}. {keep}", css="muted small"), tone="green")
    return verification


def _check_kept_head(store: Store, summary: RecordSummary) -> None:
    with st.popover("Check a kept hash", icon=":material/fingerprint:"):
        kept = st.text_input("Kept head hash", placeholder="Paste it and press Enter", width=420).strip()
        if not kept:
            return
        if not re.fullmatch("[0-9a-fA-F]{64}", kept):
            notice("A hash has 64 hexadecimal digits. Paste all of it.", tone="amber")
            return
        state = (kept, summary.head, st.session_state[_VERIFIED][2])
        if st.session_state.get(_KEPT, (None,))[0] != state:
            st.session_state[_KEPT] = state, verify_record(store, kept).problem
        problem = st.session_state[_KEPT][1]
        notice(problem or "The record holds everything up to that hash, unchanged.", tone="red" if problem else "green")


def _exports(store: Store, possible: bool) -> None:
    with st.popover("Export", icon=":material/download:", disabled=not possible):
        st.caption("Every decision, whatever the filters.")
        for ending, label in _FORMATS.items():
            content = partial(export_bytes, store, "decisions", None, ending)
            st.download_button(label, content, f"decisions.{ending}", on_click="ignore", width="stretch")


def _rules(store: Store) -> None:
    def change() -> None:
        write(_RULE, partial(switch, store, "second_person", st.session_state[_RULE]))

    effect = "It holds for everyone in this workspace. A change goes on the record, under your name."
    show(section("The two-person rule", muted(effect)))
    st.session_state[_RULE] = is_on(store, "second_person")
    label = "Dismissing a high-severity finding waits for a second person"
    st.toggle(label, key=_RULE, on_change=change, disabled=not reviewer())
    show_report(_RULE)
    if not reviewer():
        notice("Give your name in the sidebar to change this.")


if __name__ == "__main__":
    main()
