"""A page of the queue, whose rows can be ticked and then decided or assigned together."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from functools import partial
from itertools import groupby

import streamlit as st
from streamlit.delta_generator import DeltaGenerator

from casebench.core.domain.datasets import Dataset
from casebench.core.domain.decisions import Action, Ruling
from casebench.core.domain.queue import QueueRow
from casebench.core.render import words
from casebench.core.review.assignments import assign
from casebench.core.review.queue import decide_rows
from casebench.core.review.record import known_reviewers
from casebench.core.workflows.workspace import Store
from casebench.data.errors import InputError
from casebench.data.wording import counted
from casebench.pages.review.rows import case_row, is_hidden, row_name
from casebench.pages.shell.context import reviewer
from casebench.pages.shell.fragments import fragment
from casebench.pages.shell.recording import has_report, report, show_report, write
from casebench.pages.shell.text import Content, bullets, paragraph, show, tag

_BULK, _STALE, _NOTE, _ASSIGNEE = "bulk", "bulk-stale", "bulk-note", "bulk-assignee"
_TICKS = "bulk-ticks"
_ACTIONS: dict[Action, str] = {"approve": "Approve", "reject": "Reject", "uncertain": "Uncertain"}
Act = Callable[[list[QueueRow], str], None]
"""Given the ticked rows and the reviewer's name, it writes and reports."""


def worklist(
    store: Store, run: str, dataset: Dataset, rows: Sequence[QueueRow], filters: Mapping[str, str], caption: str
) -> None:
    """`rows` must have been read in this run of the page. Ticks last from page to page, until the filters change."""
    st.session_state[_STALE] = False
    listing, kept = st.session_state.get(_TICKS, (None, {}))
    here = {row.case_id: _tick(row) for row in rows}
    kept = {key: row for key, row in kept.items() if listing == (run, filters) and here.get(row.case_id, key) == key}
    st.session_state[_TICKS] = (run, filters), kept
    _worklist(store, run, dataset, rows, filters, caption)


@fragment
def _worklist(
    store: Store, run: str, dataset: Dataset, rows: Sequence[QueueRow], filters: Mapping[str, str], caption: str
) -> None:
    """A fragment, so that a tick neither ranks the queue again nor moves the rows."""
    if st.session_state.get(_STALE):
        st.rerun()
    with st.container(gap=None):
        if rows:
            _heading("all", "Select all on this page", rows, tag("span", caption, css="muted"))
        for key, grouped in groupby(rows, lambda row: row.group_key):
            members = list(grouped)
            together = members[0].group_size > 1
            if together:
                _heading(f"group-{key}", "Select this group", members, *_group_words(dataset, members))
            for row in members:
                # Named by place, so that the browser keeps its lines from one listing to the next.
                with _line(f"case-{'member' if together else 'alone'}-{rows.index(row)}"):
                    _checkbox(f"Select case {row.case_id}", _tick(row), [row])
                    case_row(run, dataset, row, filters)
        if has_report(_BULK) or _ticks():
            with st.container(key="cb-bulk", gap="xsmall"):
                show_report(_BULK)
                if _ticks():
                    _controls(store, run, dataset, rows)


def _line(name: str) -> DeltaGenerator:
    return st.container(key=f"cb-pick-{name}", horizontal=True, vertical_alignment="center", gap=None)


def _heading(name: str, label: str, rows: Sequence[QueueRow], *content: Content) -> None:
    with _line(name):
        _checkbox(label, f"tick-{name}", rows)
        show(tag("div", *content, css="caption line"))


def _checkbox(label: str, key: str, rows: Sequence[QueueRow]) -> None:
    st.session_state[key] = len(_ticked(rows)) == len(rows)
    st.checkbox(label, key=key, on_change=lambda: _set_ticks(rows, st.session_state[key]), label_visibility="collapsed")


def _group_words(dataset: Dataset, members: Sequence[QueueRow]) -> list[Content]:
    first = members[0]
    title = f"{first.group_size:,} alerts on {first.model}"
    if first.shock:
        title = f"{first.group_size:,} alerts " + ("together" if is_hidden(first) else "from one shock across models")
    rest = f" · {len(members)} on this page" if len(members) < first.group_size else ""
    return [tag("strong", title), tag("span", f" · {words.case_time(dataset, first.as_of)}{rest}", css="muted")]


def _tick(row: QueueRow) -> str:
    """A tick is for the row as it was shown, so it lapses when the row changes."""
    return f"tick-{row.case_id}-{row.trial}-{row.attempt}-{row.decision_seq}-{row.current_version}"


def _ticks() -> dict[str, QueueRow]:
    """Of every page."""
    ticks: dict[str, QueueRow] = st.session_state[_TICKS][1]
    return ticks


def _ticked(rows: Sequence[QueueRow]) -> list[QueueRow]:
    return [row for row in rows if _tick(row) in _ticks()]


def _set_ticks(rows: Sequence[QueueRow], on: bool) -> None:
    for row in rows:
        if on:
            _ticks()[_tick(row)] = row
        else:
            _ticks().pop(_tick(row), None)


def _controls(store: Store, run: str, dataset: Dataset, rows: Sequence[QueueRow]) -> None:
    """Each button carries the rows that were drawn with it, so a click cannot land on others."""
    elsewhere = [row for row in _ticks().values() if _tick(row) not in map(_tick, rows)]
    rows = [*rows, *elsewhere]

    def button(label: str, act: Act, *, primary: bool = False) -> None:
        st.button(
            label,
            key=f"bulk-{label}-{run}",
            on_click=_apply,
            args=(rows, act),
            type="primary" if primary else "secondary",
        )

    people = list(dict.fromkeys(filter(None, [reviewer(), *known_reviewers(store)])))
    with st.container(horizontal=True, vertical_alignment="center", gap="xsmall"):
        others = f", {len(elsewhere)} on other pages" if elsewhere else ""
        st.markdown(f"**{len(_ticked(rows))} selected**{others}", width="content")
        st.text_input(
            "Note", key=_NOTE, placeholder="Note (needed to reject)", label_visibility="collapsed", persist_state="page"
        )
        for action, label in _ACTIONS.items():
            button(label, partial(_decide, store, run, dataset, action), primary=action == "approve")
        st.selectbox(
            "Assign to",
            people,
            None,
            key=_ASSIGNEE,
            placeholder="Assign to…",
            accept_new_options=True,
            label_visibility="collapsed",
            width=160,
        )
        button("Assign", partial(_assign, store))
        if any(row.assignee for row in _ticked(rows)):
            button("Unassign", partial(_unassign, store))
        st.button("Clear", type="tertiary", on_click=_set_ticks, args=(rows, False))


def _apply(rows: Sequence[QueueRow], act: Act) -> None:
    def act_and_clear(name: str) -> None:
        act(_ticked(rows), name)
        _set_ticks(rows, False)
        st.session_state[_STALE] = True

    # The second half of a double click finds no ticks.
    if _ticked(rows):
        write(_BULK, act_and_clear)


def _decide(store: Store, run: str, dataset: Dataset, action: Action, rows: list[QueueRow], name: str) -> None:
    shown = [replace(row, blind=is_hidden(row)) for row in rows]
    outcome = decide_rows(store, run, shown, Ruling(action, name, st.session_state.get(_NOTE, "")))
    said = f"{words.ACTION_WORDS[action]}: {counted(len(outcome.saved), 'case')}, each with its own entry."
    said = said if outcome.saved else "Nothing was saved."
    if waiting := sum(decision.awaiting_second for decision in outcome.saved):
        said += f" {waiting} of them {'needs' if waiting == 1 else 'need'} a second person."
    if not outcome.skipped:
        st.session_state[_NOTE] = ""
        report(_BULK, said)
        return
    reasons = (
        f"{row_name(each.row)}, {words.case_time(dataset, each.row.as_of)}: {each.reason}" for each in outcome.skipped
    )
    report(_BULK, paragraph(f"{said} Skipped {len(outcome.skipped)}:"), bullets(reasons), tone="amber")


def _assign(store: Store, rows: list[QueueRow], name: str) -> None:
    if not (assignee := st.session_state.get(_ASSIGNEE)):
        raise InputError("Choose a reviewer to assign to, or type a new name.")
    assign(store, [row.case_id for row in rows], assignee, name)
    report(_BULK, f"Assigned {counted(len(rows), 'case')} to {assignee.strip()}.")


def _unassign(store: Store, rows: list[QueueRow], name: str) -> None:
    changed = assign(store, [row.case_id for row in rows], None, name)
    report(_BULK, f"Unassigned {counted(changed, 'case')}.")
