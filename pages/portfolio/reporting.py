"""Preparing, downloading and signing the report on a period."""

from datetime import date
from functools import partial

import streamlit as st

from casebench.core.domain.datasets import Dataset
from casebench.core.portfolio.health import usual_period
from casebench.core.portfolio.report import ModelReport, build_model_report
from casebench.core.render import words
from casebench.core.render.model_report import render_model_report, report_summary
from casebench.core.workflows.models import sign_report, signed_document, signed_reports
from casebench.core.workflows.workspace import Store
from casebench.data import clock
from casebench.data.windows import FIRST_WINDOW, window_number
from casebench.pages.shell.recording import show_report, write
from casebench.pages.shell.text import muted, paragraph, section, show

_SIGNED, _MOST_LISTED = "report-signed", 12
_EARLIEST, _LATEST = date(1900, 1, 1), date(2200, 1, 1)


def report_panel(store: Store, dataset: Dataset, model: str | None, newest: int) -> None:
    """What is signed is the very report that was prepared, and not what has come in since."""
    own = f"report-{dataset.name}-{model}"
    with st.form(own, border=False, enter_to_submit=False), st.container(horizontal=True, vertical_alignment="bottom"):
        first, last = _period(store, dataset, model, newest, own)
        if st.form_submit_button("Prepare the report", type="primary"):
            st.session_state.pop(f"prepared-{own}", None)
            st.session_state[f"prepared-{own}"] = build_model_report(store, dataset.name, model, first, last)
    report: ModelReport | None = st.session_state.get(f"prepared-{own}")
    if report:
        period = f"{report.period.first_day} to {report.period.last_day}"
        show(section(f"The report for {period}", paragraph(report_summary(report))))

        def sign(name: str) -> None:
            sign_report(store, report, name)
            del st.session_state[f"prepared-{own}"]

        with st.container(horizontal=True):
            name = f"model-report-{report.period.first_day}-to-{report.period.last_day}.html"
            document = partial(render_model_report, report)
            st.download_button(
                "Download it", document, name, "text/html", icon=":material/download:", on_click="ignore"
            )
            done = "Signed, and on the record. The signed copy is below."
            st.button(
                "Sign it onto the record", icon=":material/signature:", on_click=write, args=(_SIGNED, sign, done)
            )
        show(
            muted("It is one file, which a browser prints to PDF. Read it before you sign: a signature stays for good.")
        )
    show_report(_SIGNED)
    signed = [each for each in signed_reports(store, dataset.name) if model is None or each.model in (None, model)]
    if signed:
        show(section("Signed reports"))
    for entry in signed[::-1][:_MOST_LISTED]:
        with st.container(horizontal=True, vertical_alignment="center"):
            about = f"{entry.model or 'All models'}, {entry.first_day} to {entry.last_day}."
            show(paragraph(f"{about} Signed by {entry.actor} at {clock.minute(entry.recorded_at)}."))
            copy, name = partial(signed_document, store, entry), f"model-report-entry-{entry.seq}.html"
            st.download_button("Download", copy, name, "text/html", key=f"signed-{entry.seq}", on_click="ignore")


def _period(store: Store, dataset: Dataset, model: str | None, newest: int, key: str) -> tuple[date, date]:
    if words.has_numbered_windows(dataset):
        ends = [("From window", 0), ("To window", window_number(newest))]
        numbers = [
            st.number_input(label, -9999, 99999, value, key=f"{label}-{key}", width=160) for label, value in ends
        ]
        first, last = (clock.to_datetime(FIRST_WINDOW + number * clock.DAY).date() for number in numbers)
        return first, last
    first, last = (
        st.date_input(label, day, _EARLIEST, _LATEST, key=f"{label}-{key}", format="YYYY-MM-DD", width=160)
        for label, day in zip(("From", "To"), usual_period(store, dataset.name, model, newest), strict=True)
    )
    return first, last
