"""Decisions: who decided what, and is the record as it was written?"""

import math

import streamlit as st

from casebench.core.review.audit import Verification, verify_chain
from casebench.core.review.decisions import Decision, list_decisions
from casebench.core.store.datasets import list_datasets
from casebench.core.store.runs import list_runs
from casebench.core.store.workspace import Store, open_store
from casebench.data import clock
from casebench.pages.widgets import words
from casebench.pages.widgets.deciding import conclusion
from casebench.pages.widgets.links import PAGE, link, linked, pager, url_number
from casebench.pages.widgets.text import Html, headline, muted, notice, paragraph, section, show, tag

PAGE_ROWS = 20


def main() -> None:
    store = open_store()
    show(tag("p", "Decisions on every run in this workspace. Each says what produced its finding.", css="origin"))
    verification = verify_chain(store)
    if not verification.ok:
        headline("The record is not as it was written.", "Restore decisions.duckdb in the workspace from a backup.")
        notice(f"{verification.problem} Only what comes before it can be relied on.", tone="red")
    decisions = _readable_decisions(store, verification)
    if verification.ok and not decisions:
        headline("Nobody has recorded a decision yet.", "Open a case from the queue, and approve, reject or revise it.")
        link("queue", "Open the queue", ":material/arrow_forward:")
    elif verification.ok:
        cases = words.count(len({decision.case_id for decision in decisions}), "case")
        headline(f"{words.count(len(decisions), 'decision')} on {cases}, and the record is intact.")
        head = paragraph("Head hash ", tag("code", verification.head))
        keep = muted(
            "Keep it somewhere else. Only a kept hash can show that the record was cut short or rewritten whole."
        )
        notice(head, keep, tone="green")
    _check_kept_head(store)
    if decisions:
        _trail(store, decisions)


def _readable_decisions(store: Store, verification: Verification) -> list[Decision]:
    try:
        return list_decisions(store)
    except (ValueError, KeyError, TypeError):
        # An entry that was tampered with may not parse, and the page has already said so.
        if verification.ok:
            raise
        return []


def _check_kept_head(store: Store) -> None:
    with st.expander("Check a head hash that you kept"):
        if kept := st.text_input("Kept head hash", placeholder="Paste it and press Enter").strip():
            problem = verify_chain(store, kept).problem
            notice(
                problem or "The record holds everything up to that hash, unchanged.", tone="red" if problem else "green"
            )


def _trail(store: Store, decisions: list[Decision]) -> None:
    sources = {dataset.name: dataset.source for dataset in list_datasets(store)}
    origins = {run.name: f"{run.spec.producer}, on {sources[run.dataset]} data" for run in list_runs(store)}
    standing = {decision.case_id: decision.seq for decision in decisions}
    pages = math.ceil(len(decisions) / PAGE_ROWS)
    page = min(url_number(PAGE), pages)
    with st.container(gap=None):
        show(section("The trail, newest first"))
        for decision in decisions[::-1][(page - 1) * PAGE_ROWS : page * PAGE_ROWS]:
            basis = decision.basis
            row = _entry(decision, origins.get(basis.run), stands=standing[decision.case_id] == decision.seq)
            target = {"run": basis.run, "case": decision.case_id, "trial": str(basis.trial)}
            linked(f"row-{decision.seq}", row, "case", f"Open the case of entry {decision.seq}", **target)
    pager(page, pages)


def _entry(decision: Decision, origin: str | None, stands: bool) -> Html:
    basis, ruling = decision.basis, decision.ruling
    place = f"Entry {decision.seq}" + ("" if stands else ", superseded")
    finding = f"Finding: {words.VERDICT_WORDS[basis.agent_verdict].lower()}" + (f", by {origin}" if origin else "")
    return tag(
        "div",
        tag("div", words.action_badge(ruling.action), tag("div", place, css="muted small")),
        tag(
            "div",
            tag("strong", words.series_words(basis.key)),
            tag("span", f" · {clock.readable(basis.as_of)}", css="muted"),
            paragraph(f"{conclusion(decision)}. {ruling.note}"),
            tag("div", f"{finding} (run {basis.run}).", css="muted small"),
        ),
        tag("div", ruling.reviewer, tag("div", words.minute(decision.decided_at), css="muted small")),
        css="row entry",
    )


if __name__ == "__main__":
    main()
