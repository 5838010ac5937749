"""From one case to another, within the queue's filters."""

from collections.abc import Iterator
from contextlib import contextmanager
from threading import Timer

import streamlit as st

from casebench.core.review.dossier import Dossier, fetch_ahead, worth_reading_ahead
from casebench.core.review.queue import neighbours
from casebench.core.workflows.workspace import Store
from casebench.data.errors import CasebenchError
from casebench.pages.review import keys
from casebench.pages.review.filters import filter_from_url, filter_parameters
from casebench.pages.shell.links import link

_CAME_FROM, _READ_AFTER = "case-came-from", "case-read-after"
_DRAWING_SECONDS = 0.6
"""Until the browser has drawn the case, it has more need of the processor."""


@contextmanager
def case_form(store: Store, dossier: Dossier, name: str) -> Iterator[None]:
    """A form under the steps to other cases. They submit it too, so that what was chosen is there on coming back."""
    key = f"{name}-{dossier.result.case_id}"
    with st.form(key, enter_to_submit=False, border=False), st.container(gap="xsmall"):
        with st.container(horizontal=True, horizontal_alignment="distribute", vertical_alignment="center", gap=None):
            link("queue", "Queue", ":material/arrow_back:", run=dossier.run.name, **filter_parameters())
            for label, shortcut, forward in (("Previous", keys.PREVIOUS, False), ("Next", keys.NEXT, True)):
                st.form_submit_button(
                    label,
                    key=f"{label}-{key}",
                    type="tertiary",
                    shortcut=shortcut,
                    on_click=_step,
                    args=(store, dossier, forward),
                )
        with st.container(key="cb-deciding", gap="xsmall", border=True):
            yield


def next_case(store: Store, dossier: Dossier) -> str | None:
    return neighbours(store, dossier.run.name, dossier.result.case_id, filter_from_url())[1]


def move_on(dossier: Dossier, following: str) -> None:
    """A decided case has left the queue, so the way back is remembered."""
    st.session_state.setdefault(_CAME_FROM, {})[dossier.run.name, following] = dossier.result.case_id
    _open(following)


def read_ahead(store: Store, dossier: Dossier) -> None:
    """While the reviewer reads a case, fetch what deciding it and opening the next need, if the store will keep it."""
    if worth_reading_ahead(store) and st.session_state.get(_READ_AFTER) != dossier.result.case_id:
        st.session_state[_READ_AFTER] = dossier.result.case_id
        Timer(_DRAWING_SECONDS, fetch_ahead, (store, dossier, filter_from_url())).start()


def _step(store: Store, dossier: Dossier, forward: bool) -> None:
    run, case_id = dossier.run.name, dossier.result.case_id
    came_from = st.session_state.get(_CAME_FROM, {}).get((run, case_id))
    try:
        if forward:
            if following := next_case(store, dossier):
                move_on(dossier, following)
            else:
                st.toast("This queue has no other case.")
        elif previous := came_from or neighbours(store, run, case_id, filter_from_url())[0]:
            _open(previous)
        else:
            st.toast("This is the first case in the queue.")
    except CasebenchError:
        st.toast("The queue cannot be read just now. Try again.")


def _open(case_id: str) -> None:
    kept = {name: value for name, value in st.query_params.items() if name not in ("trial", "evidence")}
    st.query_params.from_dict(kept | {"case": case_id})
