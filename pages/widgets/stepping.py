"""From one case to another, within the queue's filters. The queue is ranked only when a step is taken."""

import streamlit as st

from casebench.core.review.dossier import Dossier
from casebench.core.store.queue import neighbours
from casebench.core.store.workspace import Store
from casebench.data.errors import CasebenchError
from casebench.pages.widgets import keys
from casebench.pages.widgets.filters import filter_from_url, filter_parameters
from casebench.pages.widgets.links import link

_CAME_FROM = "case-came-from"


def steps(store: Store, dossier: Dossier) -> None:
    with st.container(horizontal=True, horizontal_alignment="distribute", vertical_alignment="center", gap=None):
        link("queue", "Queue", ":material/arrow_back:", run=dossier.run.name, **filter_parameters())
        for label, key, forward in (("Previous", keys.PREVIOUS, False), ("Next", keys.NEXT, True)):
            st.button(label, type="tertiary", shortcut=key, on_click=_step, args=(store, dossier, forward))


def move_on(store: Store, dossier: Dossier) -> str | None:
    """Open the next case, if there is one. A decided case has left the queue, so the way back is remembered."""
    run, case_id = dossier.run.name, dossier.result.case_id
    if following := neighbours(store, run, case_id, filter_from_url())[1]:
        st.session_state.setdefault(_CAME_FROM, {})[run, following] = case_id
        _open(following)
    return following


def _step(store: Store, dossier: Dossier, forward: bool) -> None:
    run, case_id = dossier.run.name, dossier.result.case_id
    try:
        if forward:
            if not move_on(store, dossier):
                st.toast("This queue has no other case.")
        elif previous := st.session_state.get(_CAME_FROM, {}).get((run, case_id)) or _above(store, run, case_id):
            _open(previous)
        else:
            st.toast("This is the first case in the queue.")
    except CasebenchError:
        st.toast("The queue cannot be read just now. Try again.")


def _above(store: Store, run: str, case_id: str) -> str | None:
    return neighbours(store, run, case_id, filter_from_url())[0]


def _open(case_id: str) -> None:
    kept = {name: value for name, value in st.query_params.items() if name != "trial"}
    st.query_params.from_dict(kept | {"case": case_id})
