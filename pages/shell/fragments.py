"""Parts of a page that are drawn again by themselves."""

from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from typing import ParamSpec

import streamlit as st

from casebench.core.render.front_ends import PAGE_TERMS
from casebench.data.errors import CasebenchError
from casebench.data.terms import speaking
from casebench.pages.shell.sign_in import with_commands
from casebench.pages.shell.text import notice

Arguments = ParamSpec("Arguments")


def fragment(draw: Callable[Arguments, None], run_every: float | None = None) -> Callable[Arguments, None]:
    """Use it for `st.fragment`, which keeps an error from the page's own handler and shows it without its remedy."""
    return st.fragment(speaking(PAGE_TERMS)(_errors_shown()(draw)), run_every=run_every)


def lazy_tabs(panels: Mapping[str, Callable[[], None]], key: str) -> None:
    """Only the open tab is drawn. In a fragment, opening one does not run the rest of the page again."""
    for tab, draw in zip(st.tabs(list(panels), key=key, on_change="rerun"), panels.values(), strict=True):
        if tab.open:
            with tab, _errors_shown():
                draw()


@contextmanager
def _errors_shown() -> Iterator[None]:
    try:
        yield
    except CasebenchError as error:
        notice(*with_commands(str(error)), tone="red")
