"""Overview: what needs me today?"""

from dataclasses import replace

import streamlit as st

from casebench.core.domain.datasets import Dataset
from casebench.core.domain.queue import Mark, QueueFilter, Status, Tally
from casebench.core.domain.runs import Run
from casebench.core.render import words
from casebench.core.render.incidents import attention_sentence
from casebench.core.review.incidents import list_incidents
from casebench.core.review.queue import list_queue, tally
from casebench.core.support.names import person
from casebench.core.workflows.workspace import Store, open_store
from casebench.data.wording import counted
from casebench.pages.portfolio.sources import source_notices
from casebench.pages.review.breakdowns import by_model, by_reason, over_time
from casebench.pages.review.filters import ANY_STATUS, MINE
from casebench.pages.review.incident_list import has_incidents, incident_rows
from casebench.pages.review.rows import case_rows, meter
from casebench.pages.shell.badges import STATUS_TONES
from casebench.pages.shell.blind_mode import blind_mode, has_looked
from casebench.pages.shell.context import current_run_and_dataset, reviewer
from casebench.pages.shell.links import link, linked
from casebench.pages.shell.text import headline, section, show, tag

_FIRST_CASES = 5
_FOLLOW_UPS: dict[Mark, tuple[str, str]] = {
    "awaiting_second": ("waiting for a second person", ":material/group:"),
    "evidence_changed": ("decided on evidence that has changed", ":material/update:"),
    "uncertain": ("left uncertain", ":material/help:"),
    "blind": ("for blind review", ":material/visibility_off:"),
}
_MEANINGS: dict[Status, str] = {
    "escalated": "Escalated, not yet decided",
    "auto_confirmed": "Anomalies for their owners",
    "auto_dismissed": "Closed as no anomaly",
    "decided": "By a person, on the record",
}


def main() -> None:
    store = open_store()
    run, dataset = current_run_and_dataset(store)
    source_notices(store)
    counts = tally(store, run.name)
    if not any(counts.statuses.values()):
        headline("This run has no cases to show.", "Choose another run in the sidebar, or reload once it has results.")
        return
    if has_incidents(run, dataset):
        _incidents(store, run, dataset, counts)
    else:
        _cases(store, run, dataset, counts)
    models, times = st.columns(2, gap="large")
    with models:
        by_model(run.name, counts)
    with times:
        over_time(run.name, dataset, counts)


def _incidents(store: Store, run: Run, dataset: Dataset, counts: Tally) -> None:
    incidents = list_incidents(store, dataset.name, run.name)
    waiting = [each for each in incidents if each.needs_attention]
    worked_on = [each for each in incidents if each.status == "acknowledged" and not each.needs_attention]
    with st.container(gap=None):
        headline(attention_sentence(incidents))
        _attention(run.name, replace(counts, severities={}))
    for title, listed, shown in (("Start here", waiting, "attention"), ("Being worked on", worked_on, "acknowledged")):
        if listed:
            with st.container(gap=None):
                show(section(title))
                incident_rows(store, run.name, dataset, listed[:_FIRST_CASES], findings=has_looked(store))
                label = f"Open all {len(listed):,}" if len(listed) > _FIRST_CASES else "Open the queue"
                _onward(run.name, label, show=shown)
    show(section("The cases behind them"))
    _where_cases_went(run.name, counts)
    if counts.statuses["decided"]:
        link("learning", "Are decisions making the queue shorter?", ":material/school:", run=run.name)


def _cases(store: Store, run: Run, dataset: Dataset, counts: Tally) -> None:
    waiting, total = counts.statuses["escalated"], sum(counts.statuses.values())
    with st.container(gap=None):
        if waiting:
            headline(f"{waiting:,} of {counted(total, 'case')} {'needs' if waiting == 1 else 'need'} a person.")
        else:
            headline("No case needs a person.", "You can still open any closed case below, and overrule it.")
        _attention(run.name, counts)
    _where_cases_went(run.name, counts)
    if waiting:
        first, why = st.columns(2, gap="large")
        with first, st.container(gap=None):
            show(section("Start here"))
            rows = list_queue(store, run.name, QueueFilter(), size=_FIRST_CASES).rows
            case_rows(store, run.name, dataset, rows, findings=has_looked(store))
            _onward(run.name, "Open the queue")
        with why:
            by_reason(run.name, counts)


def _onward(run: str, label: str, **filters: str) -> None:
    with st.container(horizontal=True):
        link("queue", label, ":material/arrow_forward:", run=run, **filters)
        if not blind_mode() and filters.get("show") != "acknowledged":
            link("case", "Review blind", ":material/visibility_off:", run=run, blind="1")


def _attention(run: str, counts: Tally) -> None:
    with st.container(horizontal=True, gap="xsmall"):
        if high := counts.severities.get("high"):
            link("queue", f"{high:,} of high severity", ":material/priority_high:", run=run, severity="high")
        if mine := counts.assignees.get(person(reviewer())):
            link("queue", f"{mine:,} assigned to you", ":material/person:", run=run, assigned=MINE)
        for mark, cases in counts.marks.items():
            said, icon = _FOLLOW_UPS[mark]
            link("queue", f"{cases:,} {said}", icon, run=run, status=ANY_STATUS, mark=mark)
        st.space("stretch")
        link("tour", "New here? Take the five-minute tour", ":material/explore:")


def _where_cases_went(run: str, counts: Tally) -> None:
    total = sum(counts.statuses.values())
    for column, (status, cases) in zip(st.columns(len(counts.statuses)), counts.statuses.items(), strict=True):
        tile = tag(
            "div",
            tag("div", words.STATUS_WORDS[status]),
            tag("div", f"{cases:,}", css="figure"),
            tag("p", f"{words.percent(cases / total)} · {_MEANINGS[status]}", css="muted small"),
            meter(cases / total, STATUS_TONES[status]),
        )
        with column:
            linked("tile", tile, "queue", f"{words.STATUS_WORDS[status]}: {cases}", run=run, status=status)


if __name__ == "__main__":
    main()
