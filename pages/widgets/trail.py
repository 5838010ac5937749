"""The record's entries, with a search and filters whose state is the URL."""

import math
from collections.abc import Mapping
from functools import partial

import streamlit as st

from casebench.core.release.audits import BLIND_SAMPLE
from casebench.core.release.certificates import CERTIFICATE
from casebench.core.release.contract import REGISTRATION
from casebench.core.release.sign_off import SIGN_OFF
from casebench.core.review.assignments import ASSIGNMENT
from casebench.core.review.blind import BLIND_REQUIRED, BLIND_VERDICT
from casebench.core.review.case_file import decision_file_html
from casebench.core.review.decisions import ACTIONS, DECISION, Decision, decision_from
from casebench.core.review.reveals import REVEAL
from casebench.core.review.settings import SECOND_PERSON, SETTING
from casebench.core.store.chain import Entry
from casebench.core.store.datasets import list_datasets
from casebench.core.store.recall import AUTO_DISMISSAL, CERTIFICATE_USED, REVOCATION
from casebench.core.store.regression import REGRESSION
from casebench.core.store.runs import list_runs
from casebench.core.store.trail import MARKS, Mark, TrailFilter, TrailRow, TrailSummary, trail_page
from casebench.core.store.workspace import Store
from casebench.data import clock
from casebench.data.wording import counted, plain
from casebench.pages.widgets import words
from casebench.pages.widgets.links import PAGE, linked, pager, to_url, url_number, url_select
from casebench.pages.widgets.text import Content, Html, Tone, badge, muted, paragraph, show, tag

PAGE_ROWS = 20
_MARKS: dict[Mark, tuple[str, Tone]] = {
    "evidence_changed": ("Evidence changed since", "amber"),
    "awaiting_second": ("Awaits a second person", "amber"),
    "truth_revealed": ("Answer was revealed", "red"),
    "blind": ("Blind", "blue"),
    "overrides": ("Overrules the agent", "blue"),
    "superseded": ("Superseded", "grey"),
}
_MOST_LISTED = 5


def trail(store: Store, summary: TrailSummary) -> None:
    page = url_number(PAGE)
    rows, total = trail_page(store, _filters(summary), page, PAGE_ROWS)
    if not rows:
        show(muted("No entry matches. Clear the search or a filter."))
        return
    sources = {dataset.name: dataset.source for dataset in list_datasets(store)}
    origins = {run.name: f"{run.spec.producer}, on {sources[run.dataset]} data" for run in list_runs(store)}
    with st.container(gap=None):
        for row in rows:
            with st.container(horizontal=True, wrap=False, key=f"cb-entry-{row.entry.seq}-{row.entry.hash}"):
                _entry(store, row, origins)
    pages = math.ceil(total / PAGE_ROWS)
    show(tag("p", f"{total:,} of the record's {summary.entries:,} entries, newest first.", css="muted small"))
    pager(min(page, pages), pages)


def _filters(summary: TrailSummary) -> TrailFilter:
    searching, *places = st.columns([2.2, 1, 1, 1.3, 1])
    search = st.session_state["url-search"] = st.query_params.get("search", "")
    searching.text_input(
        "Search the record",
        key="url-search",
        on_change=to_url("search"),
        placeholder="Search notes, series, cases and hashes",
        label_visibility="collapsed",
        icon=":material/search:",
    )
    with places[0]:
        actor = url_select("reviewer", "Any reviewer", summary.actors)
    with places[1]:
        action = url_select("action", "Any action", ACTIONS, words.ACTION_WORDS.__getitem__)
    with places[2]:
        mark = url_select("mark", "Any mark", MARKS, lambda each: _MARKS[each][0])
    with places[3]:
        kind = url_select("kind", "Any kind", summary.kinds, plain)
    return TrailFilter(kind, actor, action, mark, search)


def _entry(store: Store, row: TrailRow, origins: Mapping[str, str]) -> None:
    entry = row.entry
    try:
        decision = decision_from(entry) if entry.kind == DECISION else None
        if decision:
            label = words.action_badge(decision.ruling.action)
            content = _row(entry, label, _decision(decision, row.marks, origins.get(decision.basis.run)))
        else:
            content = _row(entry, badge(plain(entry.kind)), _other(entry))
    except (ValueError, KeyError, TypeError):
        decision, content = None, _row(entry, badge("Unreadable", "red"), "This entry is not in a form that is known.")
    if decision is None:
        show(content)
        return
    basis = decision.basis
    if basis.run in origins:
        target = {"run": basis.run, "case": decision.case_id, "trial": str(basis.trial)}
        linked(f"entry-{entry.seq}", content, "case", f"Open the case of entry {entry.seq}", **target)
    else:
        show(content)
    st.download_button(
        "Case file",
        partial(decision_file_html, store, entry.seq),
        f"case-file-entry-{entry.seq}.html",
        "text/html",
        key=f"file-{entry.seq}-{entry.hash}",
        on_click="ignore",
        type="tertiary",
        icon=":material/download:",
    )


def _row(entry: Entry, label: Html, content: Content) -> Html:
    return tag(
        "div",
        tag("div", label, tag("div", f"Entry {entry.seq}", css="muted small")),
        tag("div", content),
        tag("div", entry.actor, tag("div", clock.minute(entry.recorded_at), css="muted small")),
        css="row entry",
    )


def _decision(decision: Decision, marks: tuple[Mark, ...], origin: str | None) -> Html:
    basis, ruling = decision.basis, decision.ruling
    held = ["Left open" if decision.anomaly is None else words.VERDICT_WORDS[decision.anomaly]]
    held += [f"{ruling.severity} severity"] if ruling.severity not in (None, "none") else []
    held += [words.mechanism_words(ruling.mechanism).lower()] if ruling.mechanism else []
    finding = f"Finding: {words.VERDICT_WORDS[basis.agent_verdict].lower()}" + (f", by {origin}" if origin else "")
    own = f" Blind verdict: {words.VERDICT_WORDS[decision.blind_verdict].lower()}." if decision.blind else ""
    return tag(
        "div",
        tag("strong", words.series_words(basis.key)),
        tag("span", f" · {clock.readable(basis.as_of)} ", css="muted"),
        *(badge(*_MARKS[mark]) for mark in marks),
        paragraph(f"{', '.join(held)}. {ruling.note}"),
        tag("div", f"{finding} (run {basis.run}).{own}", css="muted small"),
    )


def _other(entry: Entry) -> str:
    """Any kind without words of its own is shown field by field."""
    fields = entry.fields
    if (entry.kind, entry.subject) == (SETTING, SECOND_PERSON):
        return f"Turned the two-person rule {'on' if fields['on'] else 'off'}."
    if (entry.kind, entry.subject) == (SETTING, AUTO_DISMISSAL):
        return f"Switched auto-dismissal {'on' if fields['on'] else 'off'}."
    if entry.kind == CERTIFICATE:
        return (
            f"Certified run {entry.subject} to dismiss at a confidence of {fields['threshold']:.0%}, missing at most "
            f"{100 * fields['alpha']:g}% of anomalies, on {fields['source']}."
        )
    if entry.kind == CERTIFICATE_USED:
        return f"Run {entry.subject} uses the certificate of {fields['of']} (entry {fields['entry']})."
    if entry.kind == REVOCATION:
        wrong = f"{fields['misses']:,} of {fields['audited']:,} audited dismissals were wrong"
        return f"Revoked the certificate of {fields['of']} (entry {fields['entry']}): {wrong}."
    if entry.kind == BLIND_SAMPLE:
        # What the sample is for would tell a reviewer what the agent said.
        return f"Drew {counted(len(fields['cases']), 'case')} of run {entry.subject} at random, for blind review."
    if entry.kind == BLIND_REQUIRED:
        return f"Case {entry.subject} is to be reviewed blind."
    if entry.kind == ASSIGNMENT:
        return f"Assigned case {entry.subject} to {fields['assignee'] or 'nobody'}."
    if entry.kind == BLIND_VERDICT:
        # The verdict itself would sway a second blind reviewer. It shows with the decision that follows.
        return f"Gave their own verdict on case {entry.subject}."
    if entry.kind == REGRESSION:
        verb, place = ("Added", "to") if fields["member"] else ("Removed", "from")
        return f"{verb} case {entry.subject} {place} the regression set of {fields['dataset']}."
    if entry.kind == REGISTRATION:
        return f"Registered the release contract {fields['name']} ({entry.subject[:16]})."
    if entry.kind == SIGN_OFF:
        return f"Signed off the run {entry.subject} under the contract {fields['contract']}. Scope: {fields['scope']}"
    if entry.kind == REVEAL:
        cases = f"the dataset {fields['dataset']}" if fields["dataset"] else f"case {_value(fields['case_ids'])}"
        return f"Looked at the answer to {cases}."
    return " ".join([f"On {entry.subject}.", *(f"{plain(k)}: {_value(v)}." for k, v in fields.items())])


def _value(value: object) -> str:
    if isinstance(value, list):
        more = len(value) - _MOST_LISTED
        return ", ".join(map(_value, value[:_MOST_LISTED])) + (f" and {more:,} more" if more > 0 else "")
    if isinstance(value, bool):
        return "yes" if value else "no"
    return "none" if value in (None, "") else str(value)
