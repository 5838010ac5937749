"""Learning: is the queue getting shorter as people decide, and what does it miss?"""

import streamlit as st

from casebench.core.domain.runs import Run
from casebench.core.evaluation.learning import learning_report
from casebench.core.release.certify import queue_sample
from casebench.core.render.learning import STRETCH_HEADER, stretch_rows
from casebench.core.runs.runner import execute_run
from casebench.core.workflows.workspace import Store, open_store
from casebench.pages.review.rows import meter
from casebench.pages.shell.context import current_run_and_dataset
from casebench.pages.shell.links import link
from casebench.pages.shell.recording import show_report, write
from casebench.pages.shell.text import Content, headline, muted, paragraph, section, show, table

_PLACE = "learning"
_SAMPLE = 40


def main() -> None:
    store = open_store()
    run, dataset = current_run_and_dataset(store)
    if dataset.source != "imported":
        headline("Runs on synthetic data do not learn.", "Choose a run on imported data in the sidebar.")
        return
    report = learning_report(store, run.name)
    headline(report["answer"], report["detail"])
    show_report(_PLACE)
    if report["behind"] and not run.spec.live:
        _catch_up(store, run)
    shares = (meter(each["for_people"] / each["cases"], "amber") for each in report["stretches"])
    rows: list[tuple[Content, ...]] = [
        (*row[:4], share, *row[4:]) for row, share in zip(stretch_rows(report, dataset), shares, strict=True)
    ]
    show(section("Over time", table((*STRETCH_HEADER[:4], "Share for people", *STRETCH_HEADER[4:]), rows)))
    show(section("What it misses", *map(paragraph, report["notes"])))
    with st.container(horizontal=True):
        for number, case_id in enumerate(report["missed_case_ids"][-_SAMPLE:], 1):
            link("case", f"Missed case {number}", ":material/error:", run=run.name, case=case_id)
    if report["dismissed"] and run.finished:
        size = min(_SAMPLE, run.cases)
        action = (lambda name: queue_sample(store, run, size, name), "Its undecided cases wait in the queue.")
        st.button(f"Check a random sample of {size} cases, blind", on_click=write, args=(_PLACE, *action))


def _catch_up(store: Store, run: Run) -> None:
    show(muted("The latest decisions reach the undecided cases with the next triage, or now."))
    action = (lambda _: execute_run(store, run.name, run.dataset, run.spec, "update"), "It has looked at them again.")
    st.button("Apply them now", type="primary", on_click=write, args=(_PLACE, *action), kwargs={"unnamed": "Anyone"})


if __name__ == "__main__":
    main()
