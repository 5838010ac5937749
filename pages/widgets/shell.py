"""What surrounds every page: the look, the sidebar, the first start and errors."""

from pathlib import Path

import streamlit as st
from streamlit.navigation.page import StreamlitPage

from casebench.core.store.workspace import open_store
from casebench.data.errors import CasebenchError
from casebench.pages.widgets.access import REFUSAL, bound_to_loopback
from casebench.pages.widgets.context import reviewer_box, run_picker
from casebench.pages.widgets.first_start import demo_is_pending
from casebench.pages.widgets.links import link
from casebench.pages.widgets.text import Content, headline, notice, tag

_HERE = Path(__file__).parent
_SIDEBAR_PIXELS = 220


def show_app(page: StreamlitPage) -> None:
    icon = str(_HERE / "icon.svg")
    st.set_page_config(f"{page.title} · Casebench", icon, layout="wide", initial_sidebar_state=_SIDEBAR_PIXELS)
    st.html(_HERE / "style.css")
    if not bound_to_loopback():
        notice(*_with_commands(REFUSAL), tone="red")
        return
    st.logo(str(_HERE / "logo.svg"), icon_image=icon)
    try:
        store = open_store()
        with st.sidebar:
            reviewer_box()
        if demo_is_pending(store):
            return
        with st.sidebar:
            run_picker(store)
        page.run()
    except CasebenchError as error:
        headline("This page cannot be shown.")
        notice(*_with_commands(str(error)), tone="red")
        link("overview", "Go to the overview", ":material/arrow_back:")


def _with_commands(message: str) -> list[Content]:
    return [tag("code", part) if place % 2 else part for place, part in enumerate(message.split("`"))]
