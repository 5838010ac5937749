"""Workspaces to review, and the app driven without a browser."""

import html
import re
from unittest.mock import patch

import streamlit as st
from streamlit.components.v2.component_manager import BidiComponentManager
from streamlit.testing.v1 import AppTest, local_script_runner

from casebench.core.domain.queue import QueueFilter
from casebench.core.domain.spec import RunSpec
from casebench.core.runs.runner import execute_run
from casebench.core.workflows.datasets import import_reading
from casebench.core.workflows.demo import DEMO, DEMO_RUNS, build_demo
from casebench.data.samples import sample_file
from casebench.data.sources import read_files
from casebench.pages.shell import fragments, frame
from casebench.pages.shell.links import page_file
from casebench.pages.shell.text import notice, tag
from support.workspaces import queue_page

# Each AppTest would read the metadata of every installed package to find components. The app uses none.
BidiComponentManager.discover_and_register_components = lambda *_, **__: None
_poll = local_script_runner.require_widgets_deltas


def _join(runner, timeout):
    """AppTest looks every millisecond whether the script has ended, and takes the interpreter from it each time."""
    runner._script_thread.join(timeout)
    _poll(runner, 0 if runner._script_thread.is_alive() else timeout)


local_script_runner.require_widgets_deltas = _join


def _marked_notice(*children, **look):
    notice(tag("span", *children, data_caught=""), **look)


# The shell draws an error that it caught as any other red notice, such as a form's refusal. This tells them apart.
for _catching in (frame, fragments):
    patch.object(_catching, "notice", _marked_notice).start()

DEMO_RUN = "demo-tool-using"
REVIEW_PAGES = ("overview", "queue", "case", "decisions")
PAGES = tuple(sorted(file.stem for file in page_file("overview").parent.glob("[a-z]*.py")))


def small_demo(store, cases):
    """With both architectures."""
    build_demo(store, cases=cases)
    execute_run(store, "demo-single-shot", DEMO, DEMO_RUNS["demo-single-shot"])


def import_and_run(store, metrics=None, mode="detect", **extras):
    """An unlabelled dataset `mine`, with a run `first`."""
    import_reading(store, "mine", read_files([metrics or sample_file("metrics")], **extras), mode)
    execute_run(store, "first", "mine", RunSpec(), "update")


def listed(store, run=DEMO_RUN, status="escalated", **wanted):
    return queue_page(store, run, QueueFilter(status, **wanted), size=1000)[0]


def visit(page, /, *, error_expected=False, **parameters):
    """This run and every later one fail on an exception, and on an error that the shell caught and showed."""
    app = AppTest.from_string("from casebench.app import main\nmain()", default_timeout=60)
    # A first run must name the pages. It need not draw one.
    with patch("casebench.app.show_app", st.navigation):
        app.run()
    app.switch_page(str(page_file(page)))
    app.query_params.clear()
    app.query_params.update(parameters)
    # `app.run` and the `run` of each widget both end in `_run`.
    run = app._run
    app._run = lambda *arguments, **named: _checked(run(*arguments, **named))
    return expect_error(app, error_expected).run()


def expect_error(app, expected=True):
    """From now on, the app must show an error that the shell caught, in place of the page or of a part of it."""
    app.error_expected = expected
    return app


def text_of(app):
    """What a reader sees of the page's own markup."""
    return _plain(each.value for each in _checked(app).html if not each.value.startswith(("<style", "<script")))


def button(app, label):
    return next(each for each in app.button if each.label == label)


def _checked(app):
    assert not app.exception
    caught = [each.value for each in app.html if "<span data-caught=" in each.value]
    if getattr(app, "error_expected", False):
        assert caught, "The page shows no error, though one is expected."
    else:
        assert not caught, f"The page shows an error:{_plain(caught)}"
    return app


def _plain(bodies):
    return html.unescape(re.sub(r"\s+", " ", re.sub(r"<[^>]*>", " ", " ".join(bodies))))
