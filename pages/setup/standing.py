"""The button that hands a choice to a dataset's standing run."""

from collections.abc import Mapping
from typing import Any

import streamlit as st

from casebench.core.domain.runs import Run
from casebench.core.domain.spec import RunSpec
from casebench.core.render.words import standing_sentence
from casebench.core.workflows.standing import configure, standing_run
from casebench.core.workflows.workspace import Store, get_dataset
from casebench.pages.shell.recording import report, show_report, write

_PLACE = "standing-run"


def adopt_button(store: Store, run: Run, label: str, options: Mapping[str, Any], like: str | None = None) -> None:
    """For the dataset of `run`. A synthetic or a recorded one gets no new cases, and so no button."""
    if not get_dataset(store, run.dataset).grows:
        return

    def adopt(name: str) -> None:
        changes = configure(store, run.dataset, name, options, like)
        now = standing_run(store, run.dataset)
        said = "It is on the record. Earlier findings stay as they are." if changes else "Nothing changed."
        report(_PLACE, f"{standing_sentence(run.dataset, now.spec if now else RunSpec())} {said}")

    st.button(label, icon=":material/published_with_changes:", on_click=write, args=(_PLACE, adopt))
    show_report(_PLACE)
