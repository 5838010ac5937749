"""What surrounds every page: the look, the sign-in, the sidebar, the first start and errors."""

from collections.abc import Mapping, Sequence
from pathlib import Path

import streamlit as st
from streamlit.navigation.page import StreamlitPage

from casebench.core.render.front_ends import PAGE_TERMS
from casebench.core.support.access import AccessError
from casebench.core.workflows.workspace import open_store
from casebench.data.errors import CasebenchError
from casebench.data.terms import speaking
from casebench.pages.shell.access import signed_in_reviewer
from casebench.pages.shell.blind_mode import blind_mode_into_url, blind_toggle
from casebench.pages.shell.charts import load_charts_ahead
from casebench.pages.shell.context import reviewer_box, run_into_url, run_picker
from casebench.pages.shell.first_start import demo_is_pending, later_demo_runs
from casebench.pages.shell.links import keep_back_button_working, link
from casebench.pages.shell.reading import guard_reading
from casebench.pages.shell.sign_in import closed_door, return_to_link, with_commands
from casebench.pages.shell.text import headline, notice

_HERE = Path(__file__).parent
_SIDEBAR_PIXELS = 220


@speaking(PAGE_TERMS)
def show_app(sections: Mapping[str, Sequence[StreamlitPage]]) -> None:
    icon = str(_HERE / "icon.svg")
    # Before the navigation, which draws the sidebar at whatever width is known by then.
    st.set_page_config(page_icon=icon, layout="wide", initial_sidebar_state=_SIDEBAR_PIXELS)
    try:
        signed_in = signed_in_reviewer()
    except AccessError as error:
        # Hidden, not left out, so that a deep link keeps its address.
        st.navigation(sections, position="hidden")
        st.set_page_config(page_title="Casebench")
        st.html(_HERE / "style.css")
        closed_door(error, str(_HERE / "logo.svg"))
        return
    page = st.navigation(sections, expanded=True)
    st.set_page_config(page_title=f"{page.title} · Casebench")
    st.html(_HERE / "style.css")
    st.logo(str(_HERE / "logo.svg"), icon_image=icon)
    try:
        store = open_store()
        with st.sidebar, st.container(gap="xsmall"):
            runs = st.container()
            reviewer_box()
            blind_toggle()
            guard_reading()
            keep_back_button_working()
            if signed_in:
                return_to_link()
        if page.url_path == "tour":
            # It has a workspace of its own, so it needs neither the demo nor a run.
            page.run()
            return
        if demo_is_pending(store):
            return
        with runs:
            run_picker(store)
        page.run()
        run_into_url()
        blind_mode_into_url()
        later_demo_runs(store)
        with st.sidebar:
            load_charts_ahead()
    except CasebenchError as error:
        headline("This page cannot be shown.")
        notice(*with_commands(str(error)), tone="red")
        link("overview", "Go to the overview", ":material/arrow_back:")
