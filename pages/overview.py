"""Overview: what needs me today?"""

from collections.abc import Mapping

import streamlit as st

from casebench.core.checks.escalation import TRIGGER_WORDS
from casebench.core.store.queue import QueueFilter, Status, Tally, queue_page, tally
from casebench.core.store.workspace import open_store
from casebench.pages.widgets import words
from casebench.pages.widgets.context import current_run
from casebench.pages.widgets.links import Choice, link, linked
from casebench.pages.widgets.rows import case_rows, meter
from casebench.pages.widgets.text import headline, section, show, tag

_FIRST_CASES = 7
_MOST_MODELS = 8
_MEANINGS: dict[Status, str] = {
    "escalated": "Escalated, not yet decided",
    "auto_confirmed": "Anomalies for their owners",
    "auto_dismissed": "Closed as no anomaly",
    "decided": "By a person, on the record",
}


def main() -> None:
    store = open_store()
    run = current_run(store)
    counts = tally(store, run.name)
    waiting, total = counts.statuses["escalated"], sum(counts.statuses.values())
    if not total:
        headline("This run has no cases to show.", "Choose another run in the sidebar, or reload once it has results.")
        return
    if waiting:
        high = counts.severities.get("high", 0)
        headline(
            f"{waiting:,} of {words.count(total, 'case')} {'needs' if waiting == 1 else 'need'} a person.",
            f"{high or 'None'} of them {'is' if high <= 1 else 'are'} of high severity.",
        )
    else:
        headline("No case needs a person.", "You can still open any closed case below, and overrule it.")
    _where_cases_went(run.name, counts)
    if not waiting:
        return
    first, why = st.columns([3, 2], gap="large")
    with first, st.container(gap=None):
        show(section("Start here"))
        case_rows(run.name, queue_page(store, run.name, QueueFilter(), size=_FIRST_CASES)[0], brief=True)
        link("queue", "Open the queue", ":material/arrow_forward:", run=run.name)
    with why:
        reasons = {trigger: (TRIGGER_WORDS[trigger], cases) for trigger, cases in counts.triggers.items()}
        _bars("Why they escalated", run.name, "reason", reasons)
        models = {model: (model, cases) for model, cases in list(counts.models.items())[:_MOST_MODELS]}
        _bars("By model" if len(models) == len(counts.models) else "Models with the most", run.name, "model", models)


def _where_cases_went(run: str, counts: Tally) -> None:
    total = sum(counts.statuses.values())
    for column, (status, cases) in zip(st.columns(len(counts.statuses)), counts.statuses.items(), strict=True):
        tile = tag(
            "div",
            tag("div", words.STATUS_WORDS[status]),
            tag("div", f"{cases:,}", css="figure"),
            tag("p", f"{words.percent(cases / total)} · {_MEANINGS[status]}", css="muted small"),
            meter(cases / total, words.STATUS_TONES[status]),
        )
        with column:
            linked("tile", tile, "queue", f"{words.STATUS_WORDS[status]}: {cases}", run=run, status=status)


def _bars(title: str, run: str, parameter: str, counts: Mapping[Choice, tuple[str, int]]) -> None:
    most = max((cases for _, cases in counts.values()), default=1)
    with st.container(gap=None):
        show(section(title))
        for value, (label, cases) in counts.items():
            bar = tag(
                "div", tag("div", label, css="line"), meter(cases / most, "amber"), tag("div", f"{cases:,}"), css="bar"
            )
            linked("bar", bar, "queue", f"Show these {cases}", run=run, **{parameter: value})


if __name__ == "__main__":
    main()
