"""The workbench. Start it with `casebench app`, or with `streamlit run app.py` from a clone."""

import streamlit as st
from starlette.middleware import Middleware

from casebench.pages.shell.access import Guard
from casebench.pages.shell.frame import show_app
from casebench.pages.shell.links import page_file


def main() -> None:
    sections = {
        "Review": [
            st.Page(page_file("overview"), title="Overview", icon=":material/dashboard:", default=True),
            st.Page(page_file("queue"), title="Queue", icon=":material/inbox:"),
            st.Page(page_file("incident"), title="Incident", icon=":material/emergency_home:"),
            st.Page(page_file("case"), title="Case", icon=":material/troubleshoot:"),
            st.Page(page_file("models"), title="Models", icon=":material/monitor_heart:"),
            st.Page(page_file("model"), title="Model", visibility="hidden"),
            st.Page(page_file("decisions"), title="Decisions", icon=":material/gavel:"),
        ],
        "Evaluate": [
            st.Page(page_file("compare"), title="Compare", icon=":material/compare_arrows:"),
            st.Page(page_file("failures"), title="Failures", icon=":material/bug_report:"),
            st.Page(page_file("calibration"), title="Calibration", icon=":material/tune:"),
            st.Page(page_file("release"), title="Release", icon=":material/verified_user:"),
            st.Page(page_file("learning"), title="Learning", icon=":material/school:"),
        ],
        "Present": [
            st.Page(page_file("tour"), title="Tour", icon=":material/explore:"),
            st.Page(page_file("method"), title="Method", icon=":material/account_tree:"),
        ],
        "Set up": [
            st.Page(page_file("data"), title="Data", icon=":material/database:"),
            st.Page(page_file("runs"), title="Runs", icon=":material/play_circle:"),
        ],
    }
    show_app(sections)


# A function, not a script: otherwise a deep link to a cold server would run a file in pages/ without this one.
app = st.App(main, middleware=[Middleware(Guard)])
