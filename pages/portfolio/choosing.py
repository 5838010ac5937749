"""Which dataset the Models and Model pages show, and its incidents."""

import streamlit as st

from casebench.core.domain.datasets import Dataset
from casebench.core.domain.incidents import Incident
from casebench.core.portfolio.health import monitored_dataset, monitored_datasets
from casebench.core.render.words import origin
from casebench.core.review.incidents import default_run, list_incidents
from casebench.core.workflows.workspace import Store, get_run, list_runs
from casebench.pages.portfolio.sources import source_notices, sources_table
from casebench.pages.shell.blind_mode import blind_mode
from casebench.pages.shell.context import chosen_run_name
from casebench.pages.shell.links import link
from casebench.pages.shell.text import headline, show, tag


def chosen_dataset(store: Store) -> Dataset:
    """The URL's, else the chosen run's if it was imported, else the latest that was. With none, the page ends here."""
    if name := st.query_params.get("dataset"):
        if not any(each.name == name for each in monitored_datasets(store)) and sources_table(store, name):
            st.stop()
        return monitored_dataset(store, name)
    datasets = {each.name: each for each in monitored_datasets(store)}
    if not datasets:
        headline("There are no models here yet.", "Import their metrics, and this page shows how each is doing.")
        link("data", "Import metrics", ":material/database:")
        source_notices(store)
        st.stop()
    of_run = next((run.dataset for run in list_runs(store) if run.name == chosen_run_name()), None)
    return datasets.get(of_run or "") or [*datasets.values()][-1]


def shown_incidents(store: Store, dataset: Dataset) -> tuple[str | None, list[Incident]]:
    """With their run, after a line that says what produced its findings. Blind mode hides them."""
    run = default_run(store, dataset.name)
    if run is None or blind_mode():
        why = "are hidden in blind mode" if run else "show once an agent has looked at its cases"
        show(tag("p", f"The incidents of {dataset.name} {why}.", css="origin"))
        return None, []
    show(tag("p", origin(get_run(store, run), dataset), css="origin"))
    return run, list_incidents(store, dataset.name, run)
