"""What surrounds every page: the look, the sidebar, the first start and errors."""

from collections.abc import Mapping, Sequence
from pathlib import Path

import streamlit as st
from streamlit.navigation.page import StreamlitPage

from casebench.core.store.workspace import open_store
from casebench.data.errors import CasebenchError
from casebench.pages.widgets.access import REFUSAL, bound_to_loopback
from casebench.pages.widgets.context import reviewer_box, run_into_url, run_picker
from casebench.pages.widgets.first_start import demo_is_pending
from casebench.pages.widgets.links import keep_back_button_working, link
from casebench.pages.widgets.text import Content, headline, notice, tag

_HERE = Path(__file__).parent
_SIDEBAR_PIXELS = 220


def show_app(sections: Mapping[str, Sequence[StreamlitPage]]) -> None:
    icon = str(_HERE / "icon.svg")
    # Before the navigation, which draws the sidebar at whatever width is known by then.
    st.set_page_config(page_icon=icon, layout="wide", initial_sidebar_state=_SIDEBAR_PIXELS)
    page = st.navigation(sections)
    st.set_page_config(page_title=f"{page.title} · Casebench")
    st.html(_HERE / "style.css")
    if not bound_to_loopback():
        notice(*_with_commands(REFUSAL), tone="red")
        return
    st.logo(str(_HERE / "logo.svg"), icon_image=icon)
    try:
        store = open_store()
        with st.sidebar:
            runs = st.container()
            reviewer_box()
            keep_back_button_working()
        if demo_is_pending(store):
            return
        with runs:
            run_picker(store)
        page.run()
        run_into_url()
    except CasebenchError as error:
        headline("This page cannot be shown.")
        notice(*_with_commands(str(error)), tone="red")
        link("overview", "Go to the overview", ":material/arrow_back:")


def _with_commands(message: str) -> list[Content]:
    return [tag("code", part) if place % 2 else part for place, part in enumerate(message.split("`"))]
