"""Models: how is each model doing?"""

import math
from collections.abc import Sequence

import streamlit as st

from casebench.core.domain.datasets import Dataset
from casebench.core.portfolio.health import ModelHealth, monitored_datasets, portfolio_health
from casebench.core.render import words
from casebench.core.render.health import portfolio_sentence
from casebench.core.workflows.workspace import open_store
from casebench.data import clock
from casebench.pages.portfolio.choosing import chosen_dataset, shown_incidents
from casebench.pages.portfolio.grid import model_grid, telling_metrics
from casebench.pages.portfolio.reporting import report_panel
from casebench.pages.portfolio.sources import source_notices, sources_table
from casebench.pages.shell.links import PAGE, pager, url_choice, url_number, url_select
from casebench.pages.shell.text import headline, muted, paragraph, show

PAGE_ROWS = 15
_COLUMNS = 4
_VIEWS = {"health": "Health", "report": "Report", "sources": "Sources"}


def main() -> None:
    store = open_store()
    dataset = chosen_dataset(store)
    models = portfolio_health(store, dataset.name, shown_incidents(store, dataset)[1])
    newest = max(model.data_at for model in models)
    headline(portfolio_sentence(models), _age(dataset, models, newest))
    controls = st.container(horizontal=True, vertical_alignment="center", gap="xsmall")
    with controls:
        view = url_choice("view", "View", _VIEWS, segmented=True)
        if len(names := {each.name: each.name for each in monitored_datasets(store)}) > 1:
            url_choice("dataset", "Dataset", names, dataset.name)
    if view == "report":
        report_panel(store, dataset, None, newest)
    elif view == "sources":
        if not sources_table(store, dataset.name):
            how = "Whoever runs this workbench can have it fetch from files, SQL or Prometheus, with a watch file."
            show(paragraph("This dataset has no live source: its data is imported by hand or by a script."), muted(how))
    else:
        with controls:
            listed, metrics = _filtered(models)
        source_notices(store, dataset.name)
        pages = max(1, math.ceil(len(listed) / PAGE_ROWS))
        page = min(url_number(PAGE), pages)
        with st.container(gap=None):
            model_grid(dataset, listed[(page - 1) * PAGE_ROWS : page * PAGE_ROWS], metrics)
            show(None if listed else muted("No model matches."))
        pager(page, pages)


def _age(dataset: Dataset, models: Sequence[ModelHealth], newest: int) -> str:
    said, now = f"The worst come first. The newest data is from {words.case_time(dataset, newest)}", clock.now()
    stale = all(now > series.overdue_at for model in models for series in model.series)
    return (
        f"{said}, {clock.lasting(now - newest)} ago."
        if stale and not words.has_numbered_windows(dataset)
        else f"{said}."
    )


def _filtered(models: Sequence[ModelHealth]) -> tuple[list[ModelHealth], list[str]]:
    """The chosen metric comes first among the columns, and leaves only the models that have it."""
    name = url_select("of", "Any model", sorted(model.model for model in models))
    owner = url_select("owner", "Any owner", sorted({owner for model in models for owner in model.owners}))
    metric = url_select("metric", "Any metric", telling_metrics(models), lambda each: each.replace("_", " "))
    listed = [
        m for m in models if name in (None, m.model) and owner in (None, *m.owners) and metric in (None, *m.by_metric)
    ]
    return listed, sorted(telling_metrics(listed or models), key=lambda each: each != metric)[:_COLUMNS]


if __name__ == "__main__":
    main()
