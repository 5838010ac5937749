"""Release: may this agent be switched on, and how much may it dismiss alone?"""

import streamlit as st

from casebench.core.store.workspace import open_store
from casebench.pages.widgets.certificate import certificate_panel
from casebench.pages.widgets.context import current_run
from casebench.pages.widgets.gate import gate_panel
from casebench.pages.widgets.links import from_url, to_url

_VIEWS = {"gate": "Gate", "certificate": "Certificate"}


def main() -> None:
    store = open_store()
    run = current_run(store)
    view = st.session_state["url-view"] = from_url("view", list(_VIEWS)) or "gate"
    st.segmented_control(
        "View",
        list(_VIEWS),
        format_func=_VIEWS.__getitem__,
        key="url-view",
        on_change=to_url("view"),
        label_visibility="collapsed",
    )
    if view == "gate":
        gate_panel(store, run)
    else:
        certificate_panel(store, run)


if __name__ == "__main__":
    main()
