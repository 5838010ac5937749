"""Undoing a dataset's latest import."""

from collections.abc import Callable, Sequence

import streamlit as st

from casebench.core.domain.datasets import Dataset
from casebench.core.workflows.undoing import foresee_undo, undo_import, undo_words, undoable
from casebench.core.workflows.workspace import Store
from casebench.data.errors import InputError
from casebench.pages.shell.context import reviewer
from casebench.pages.shell.text import notice, paragraph, section, show

_DONE = "undone"


def undo_form(store: Store, datasets: Sequence[Dataset], busy: bool, then: Callable[[], object]) -> None:
    """Choosing a dataset shows what would go, and only the button undoes it. `then` is called afterwards."""
    latest_first = sorted(datasets, key=lambda each: -each.updated_at)
    names = [each.name for each in latest_first if each.name in undoable(store)]
    done = st.session_state.pop(_DONE, None)
    if names or done:
        show(section("Undo an import"))
    if done:
        notice(done, tone="green")
        st.session_state["undo-dataset"] = None
    label, empty = "Undo the latest import of", "Choose a dataset"
    name = st.selectbox(label, names, None, placeholder=empty, key="undo-dataset", width=360) if names else None
    if not name:
        return
    try:
        undoing = foresee_undo(store, name)
        show(paragraph(undo_words(undoing, done=False)))
        # With this key, a press that was meant for an earlier import, or fewer paid results, is dropped.
        if st.button("Undo this import", disabled=busy, key=f"undo-{undoing.imported_at}-{undoing.paid_results}"):
            reviewer()  # Someone who has just lost access gets no further.
            undone = undo_import(store, name, confirm=bool(undoing.paid_results), imported_at=undoing.imported_at)
            st.session_state[_DONE] = undo_words(undone, done=True)
            then()
            st.rerun()
    except InputError as error:
        notice(str(error), tone="amber")
