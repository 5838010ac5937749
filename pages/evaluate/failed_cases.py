"""A run's failed cases, which are listed only on request because that gives away their truth; the regression set."""

import math
from collections.abc import Callable, Sequence
from typing import Any

import pandas as pd
import streamlit as st

from casebench.core.domain.runs import Run
from casebench.core.evaluation.failures import FAILURE_KINDS, Blame, Failure
from casebench.core.evaluation.regression import regression_set, set_membership
from casebench.core.render import words
from casebench.core.render.titles import case_titles, numbered_titles
from casebench.core.review.reveals import record_reveal
from casebench.core.workflows.workspace import Store
from casebench.data.wording import counted, plain
from casebench.evidence.kinds import KINDS
from casebench.pages.setup.trying import try_button
from casebench.pages.shell.context import reviewer
from casebench.pages.shell.links import PAGE, link, pager, url_number, url_select
from casebench.pages.shell.recording import agreed_to_reveal, show_report, write
from casebench.pages.shell.text import Html, Tone, badge, muted, paragraph, section, show, tag

BLAME_TONES: dict[Blame, Tone] = {"agent": "red", "spec": "amber", "data": "blue", "run": "grey"}
PAGE_ROWS = 10
_REGRESSION = "regression"


def failed_cases(store: Store, run: Run, rows: pd.DataFrame, failures: Sequence[Failure]) -> None:
    show(section("The cases"))
    name = agreed_to_reveal("Reveal the failed cases", "Listing a failure shows that case's truth.", run.name)
    if not name:
        return
    wanted = _filtered(failures)
    if not wanted:
        show(muted("No failure matches. Clear a filter."))
        return
    pages = math.ceil(len(wanted) / PAGE_ROWS)
    page = min(url_number(PAGE), pages)
    listed = wanted[(page - 1) * PAGE_ROWS : page * PAGE_ROWS]
    case_ids = {failure.case_id for failure in listed}
    record_reveal(store, name, case_ids)
    members = regression_set(store, run.dataset).members
    own = rows[rows["case_id"].isin(case_ids)].set_index(["case_id", "trial"], drop=False).to_dict("index")
    titles = case_titles(store, case_ids)
    for failure in listed:
        case_id, trial = failure.case_id, failure.trial
        key = f"cb-failure-{case_id}-{trial}"
        with st.container(horizontal=True, wrap=False, vertical_alignment="center", key=key):
            show(_described(failure, pd.Series(own[case_id, trial]), run, titles[case_id]))
            if failure.kind != "missing":
                link("case", "Open the case", ":material/troubleshoot:", run=run.name, case=case_id, trial=str(trial))
            _toggle(store, case_id, f"regression-{case_id}-{trial}", member=case_id in members)
    said = f"{counted(len(wanted), 'failure')}, those dismissed without a person first."
    show(tag("p", said, " Your later decisions on the cases shown are marked.", css="muted small"))
    pager(page, pages)


def regression_panel(store: Store, run: Run) -> None:
    cases = regression_set(store, run.dataset)
    show_report(_REGRESSION)
    if not cases.members:
        about = "It is empty. Add a failed case to try each new agent on it. That case is then never held out again."
        show(section("Regression set", muted(about)))
        return
    about = f"It holds {counted(len(cases.members), 'case')}. Run it with the agent of this run, or of any other."
    show(section("Regression set", paragraph(about)))
    try_button(store, run, "Run the regression set", "regression", {"regression": True})
    titles = case_titles(store, cases.members)
    with st.container(horizontal=True, vertical_alignment="bottom"):
        members = sorted(titles, key=lambda case_id: (titles[case_id], case_id))
        chosen = st.selectbox(
            "Case in the set", members, format_func=numbered_titles(members, titles).__getitem__, width=480
        )
        link("case", "Open it", ":material/troubleshoot:", run=run.name, case=chosen)
        _toggle(store, chosen, "regression-chosen", member=True)


def _filtered(failures: Sequence[Failure]) -> list[Failure]:
    wanted = list(failures)
    fields = ("kind", "scenario", "difficulty") if any(each.scenario for each in failures) else ("kind", "model")
    spelled: dict[str, Callable[[Any], str]] = {"kind": lambda kind: FAILURE_KINDS[kind].label, "model": str}
    for column, field in zip(st.columns(3), fields, strict=False):
        if options := sorted({getattr(failure, field) for failure in failures} - {None}):
            with column:
                chosen = url_select(field, f"Any {field}", options, spelled.get(field, plain))
            wanted = [failure for failure in wanted if chosen in (None, getattr(failure, field))]
    return sorted(wanted, key=lambda failure: not failure.dismissed)


def _described(failure: Failure, row: pd.Series, run: Run, title: str) -> Html:
    about = FAILURE_KINDS[failure.kind]
    said = words.VERDICT_WORDS[bool(row["verdict"]) if row["answered"] else None].lower()
    parts = [f"Finding: {said}."]
    if row["labelled"]:
        truth = words.VERDICT_WORDS[bool(row["anomaly"])].lower() if row["decidable"] else "cannot be decided"
        setting = ", ".join(plain(each).lower() for each in (failure.scenario, failure.difficulty) if each)
        parts.append(f"Truth: {truth}" + (f" ({setting})." if setting else "."))
    if failure.kind == "undetectable":
        parts.append(f"The change is {abs(row['effect']):.3g}; the data can show {row['detection_limit']:.3g} or more.")
    elif failure.lacking:
        parts.append(f"Never seen: {', '.join(KINDS[kind].title.lower() for kind in failure.lacking)}.")
    if run.spec.trials > 1:
        parts.append(f"Trial {failure.trial}.")
    marks = (badge(about.label, BLAME_TONES[about.blame]), " ", badge("Auto-dismissed") if failure.dismissed else None)
    return tag("div", tag("div", tag("b", title), " ", *marks), tag("div", " ".join(parts), css="muted small"))


def _toggle(store: Store, case_id: str, key: str, *, member: bool) -> None:
    def change() -> None:
        write(_REGRESSION, lambda name: set_membership(store, name, [case_id], member=not member))

    label, icon = ("Remove from the set", "playlist_remove") if member else ("Add to regression set", "playlist_add")
    st.button(label, key=key, icon=f":material/{icon}:", on_click=change, disabled=not reviewer(), width=210)
