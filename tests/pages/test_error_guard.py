"""A page test cannot pass on an error that the shell caught and showed."""

import pytest
import streamlit as st
from streamlit.navigation.page import StreamlitPage
from streamlit.testing.v1 import AppTest

from casebench.data.errors import WorkspaceError
from casebench.pages.shell.fragments import fragment, lazy_tabs
from casebench.pages.shell.text import notice
from support.workbench import button, expect_error, text_of, visit

SHOWN = "The page shows an error: The workspace is busy."


def fail():
    raise WorkspaceError("The workspace is busy.")


@pytest.fixture
def drawing(demo, monkeypatch):
    """Puts a function in the place of every page."""
    return lambda draw: monkeypatch.setattr(StreamlitPage, "run", lambda _: draw())


everywhere = pytest.mark.parametrize(
    "failing",
    [fail, lambda: fragment(fail)(), lambda: lazy_tabs({"Only": fail}, "tabs")],
    ids=["page", "fragment", "tab"],
)


@everywhere
def test_a_visit_fails_on_an_error_unless_it_expects_one(drawing, failing):
    drawing(failing)
    with pytest.raises(AssertionError, match=SHOWN):
        visit("overview")
    assert "The workspace is busy." in text_of(visit("overview", error_expected=True))


@everywhere
def test_a_later_run_fails_on_an_error_unless_it_expects_one(drawing, failing):
    drawing(lambda: st.button("Go") and failing())
    app = visit("overview")
    with pytest.raises(AssertionError, match=SHOWN):
        button(app, "Go").click().run()
    assert "The workspace is busy." in text_of(button(expect_error(app), "Go").click().run())


def test_a_part_drawn_without_a_visit_cannot_be_read_past_an_error():
    app = AppTest.from_string("import streamlit as st\nst.session_state.draw()")
    app.session_state["draw"] = lambda: fragment(fail)()
    with pytest.raises(AssertionError, match=SHOWN):
        text_of(app.run())


def test_a_pages_own_refusal_is_no_such_error(drawing):
    drawing(lambda: notice("Not saved.", tone="red"))
    assert "Not saved." in text_of(visit("overview"))
    with pytest.raises(AssertionError, match="shows no error"):
        visit("overview", error_expected=True)
