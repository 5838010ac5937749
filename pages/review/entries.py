"""The record's entries, with a search and filters whose state is the URL."""

import math
from collections.abc import Callable, Mapping
from functools import partial

import streamlit as st

from casebench.core.domain.datasets import Dataset
from casebench.core.domain.decisions import ACTIONS
from casebench.core.domain.entries import Decision, IncidentDecision
from casebench.core.domain.record import ENTRY_MARKS, EntryFilter, EntryMark, ListedEntry, RecordSummary, StoredEntry
from casebench.core.render import words
from casebench.core.render.case_file import decision_file_html
from casebench.core.render.entries import cases_of, entry_words
from casebench.core.render.titles import case_titles
from casebench.core.review.record import entries_page
from casebench.core.workflows.workspace import Store, list_datasets, list_runs
from casebench.data import clock
from casebench.data.wording import counted, plain
from casebench.pages.review.filter_bar import search_box
from casebench.pages.shell.badges import action_badge
from casebench.pages.shell.blind_mode import hides_decision, mark_as_shown
from casebench.pages.shell.links import PAGE, linked, pager, url_number, url_select
from casebench.pages.shell.text import Content, Html, Tone, badge, muted, paragraph, show, tag

PAGE_ROWS = 20
_MARKS: dict[EntryMark, tuple[str, Tone]] = {
    "evidence_changed": ("Evidence changed since", "amber"),
    "awaiting_second": ("Awaits a second person", "amber"),
    "truth_revealed": ("Answer was revealed", "red"),
    "blind": ("Blind", "blue"),
    "overrides": ("Overrules the agent", "blue"),
    "superseded": ("Superseded", "grey"),
}


def entry_list(store: Store, summary: RecordSummary) -> None:
    page = url_number(PAGE)
    rows, total = entries_page(store, _filters(summary), page, PAGE_ROWS)
    if not rows:
        show(muted("No entry matches. Clear the search or a filter."))
        return
    datasets = {dataset.name: dataset for dataset in list_datasets(store)}
    origins = {run.name: f"{run.producer}, on {datasets[run.dataset].source} data" for run in list_runs(store)}
    decisions = [row.entry for row in rows if row.entry.kind == Decision.kind]
    mark_as_shown(store, (entry.subject for entry in decisions if not hides_decision(entry.actor)))
    titles = case_titles(store, {case_id for row in rows for case_id in cases_of(row.entry)})
    with st.container(gap=None):
        for row in rows:
            with st.container(horizontal=True, wrap=False, key=f"cb-entry-{row.entry.seq}-{row.entry.hash}"):
                _entry(store, row, origins, datasets, titles)
    pages = math.ceil(total / PAGE_ROWS)
    show(tag("p", f"{total:,} of the record's {counted(summary.entries, 'entry')}, newest first.", css="muted small"))
    pager(min(page, pages), pages)


def case_file_button(document: Callable[[], str], name: str, icon: str, key: str | None = None) -> None:
    st.download_button("Case file", document, name, "text/html", key, on_click="ignore", type="tertiary", icon=icon)


def _filters(summary: RecordSummary) -> EntryFilter:
    searching, *places = st.columns([2.2, 1, 1, 1.3, 1])
    with searching:
        search = search_box("search", "Search the record", "Search notes, series, cases and hashes")
    with places[0]:
        actor = url_select("reviewer", "Any reviewer", summary.actors)
    with places[1]:
        action = url_select("action", "Any action", ACTIONS, words.ACTION_WORDS.__getitem__)
    with places[2]:
        mark = url_select("mark", "Any mark", ENTRY_MARKS, lambda each: _MARKS[each][0])
    with places[3]:
        kind = url_select("kind", "Any kind", summary.kinds, plain)
    return EntryFilter(kind, actor, action, mark, search)


def _entry(
    store: Store,
    row: ListedEntry,
    origins: Mapping[str, str],
    datasets: Mapping[str, Dataset],
    titles: Mapping[str, str],
) -> None:
    entry = row.entry
    if entry.kind in (Decision.kind, IncidentDecision.kind) and hides_decision(entry.actor):
        show(_row(entry, badge(plain(entry.kind)), "Other people's decisions are hidden in blind mode."))
        return
    try:
        decision = Decision.read(entry) if entry.kind == Decision.kind else None
        if decision:
            said = _decision(decision, row.marks, origins.get(decision.basis.run), datasets.get(decision.basis.dataset))
            content = _row(entry, action_badge(decision.ruling.action), said)
        else:
            content = _row(entry, badge(plain(entry.kind)), entry_words(entry, titles))
    except (ValueError, KeyError, TypeError):
        decision, content = None, _row(entry, badge("Unreadable", "red"), "This entry is not in a form that is known.")
    if decision and decision.basis.run in origins:
        target = {"run": decision.basis.run, "case": decision.case_id, "trial": str(decision.basis.trial)}
        linked(f"entry-{entry.seq}", content, "case", f"Open the case of entry {entry.seq}", **target)
    else:
        show(content)
    if decision:
        document, key = partial(decision_file_html, store, entry.seq), f"file-{entry.seq}-{entry.hash}"
        case_file_button(document, f"case-file-entry-{entry.seq}.html", ":material/download:", key)


def _row(entry: StoredEntry, label: Html, content: Content) -> Html:
    return tag(
        "div",
        tag("div", label, tag("div", f"Entry {entry.seq}", css="muted small")),
        tag("div", content),
        tag("div", entry.actor, tag("div", clock.minute(entry.recorded_at), css="muted small")),
        css="row entry",
    )


def _decision(decision: Decision, marks: tuple[EntryMark, ...], origin: str | None, dataset: Dataset | None) -> Html:
    basis, ruling = decision.basis, decision.ruling
    finding = f"Finding: {words.VERDICT_WORDS[basis.agent_verdict].lower()}" + (f", by {origin}" if origin else "")
    own = f" Blind verdict: {words.VERDICT_WORDS[decision.blind_verdict].lower()}." if decision.blind else ""
    return tag(
        "div",
        tag("strong", words.series_words(basis.key)),
        tag("span", f" · {words.case_time(dataset, basis.as_of)} ", css="muted"),
        *(badge(*_MARKS[mark]) for mark in marks),
        paragraph(f"{words.conclusion(decision)}. {ruling.note}"),
        tag("div", f"{finding} (run {basis.run}).{own}", css="muted small"),
    )
