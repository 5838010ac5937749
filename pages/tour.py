"""Tour: what does Casebench do, in five minutes?"""

from contextlib import suppress

import streamlit as st

from casebench.core.workflows.tour import open_tour, reset_tour
from casebench.core.workflows.workspace import Store, open_store
from casebench.data.errors import WorkspaceError
from casebench.pages.review.tour_architectures import ARCHITECTURES
from casebench.pages.review.tour_steps import STEPS
from casebench.pages.shell.context import reviewer
from casebench.pages.shell.links import link, url_number
from casebench.pages.shell.text import show, tag

_TITLES = list(STEPS)


def main() -> None:
    workspace = open_store()
    number = min(url_number("step"), len(STEPS))
    writer = "the offline analyst (statistics, not a language model)"
    if _TITLES[number - 1] == ARCHITECTURES:
        writer = f"a language model (model-written, relayed and recorded) and by {writer}"
    origin = (
        f"Findings by {writer}, on synthetic data. This is a practice workspace, apart from your cases and decisions."
    )
    show(tag("p", origin, css="origin", data_screen=f"step {number}"))
    _controls(workspace, number)
    with st.spinner("Making the practice cases"):
        tour = open_tour(workspace)
    with st.container(key=f"cb-tour-step-{number}"):
        STEPS[_TITLES[number - 1]](tour)
    if number < len(STEPS):
        st.button(f"Next: {_TITLES[number].lower()}", type="primary", on_click=_go, args=(number + 1,))
    else:
        link("overview", "Go to your own cases", ":material/arrow_forward:")


def _controls(workspace: Store, number: int) -> None:
    with st.container(horizontal=True, gap="xsmall", vertical_alignment="center", key="cb-tour-controls"):
        for place, title in enumerate(_TITLES, 1):
            key = f"tour-{'current' if place == number else 'other'}-{place}"
            st.button(f"{place} · {title}", key=key, on_click=_go, args=(place,))
        st.space("stretch")
        st.button(
            "Reset the tour",
            icon=":material/restart_alt:",
            type="tertiary",
            help="Clears the practice record, and nothing else.",
            on_click=_reset,
            args=(workspace,),
        )


def _go(number: int) -> None:
    st.query_params["step"] = str(number)


def _reset(workspace: Store) -> None:
    reviewer()  # Stops here for someone who has lost access.
    # A folder that cannot be reset cannot be opened either, and the page then says why.
    with suppress(WorkspaceError):
        reset_tour(workspace)
    _go(1)


if __name__ == "__main__":
    main()
