"""Moving between pages, and controls whose state is the URL."""

from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import Any, TypeVar

import streamlit as st

from casebench.data.hashing import fingerprint
from casebench.pages.shell.text import Content, show

Choice = TypeVar("Choice", bound=str)
PAGE = "page"
# A quick server fills in the next page's query while the browser is still at the last page's address. That query is
# held until the address changes, or it would become a history entry of the last page.
_KEEP_HISTORY = """<script>
if (!Object.hasOwn(history, "pushState")) {
  let leaving = false, held = null;
  addEventListener("click", (event) => {
    const link = event.target.closest?.("[data-testid=stSidebarNavLink], [data-testid=stPageLink-NavLink]");
    leaving = Boolean(link) && link.pathname !== location.pathname && !(event.ctrlKey || event.metaKey);
    held = null;
  }, true);
  history.pushState = (state, title, url) => {
    const from = new URL(location), to = new URL(url, location), samePage = to.pathname === from.pathname;
    if (leaving && samePage) return void (held = to.search);
    to.search = held ?? to.search;
    [leaving, held] = [false, null];
    const added = (name) => !from.searchParams.has(name) && to.searchParams.has(name);
    const fillsIn = samePage && ["run", "case", "incident", "with", "flip", "blind"].some(added);
    History.prototype[fillsIn ? "replaceState" : "pushState"].call(history, state, title, to);
  };
}
</script>"""


def page_file(name: str) -> Path:
    return Path(__file__).resolve().parents[1] / f"{name}.py"


def link(page: str, label: str, icon: str | None = None, **parameters: str) -> None:
    """`label` is read as Markdown, so it must be the product's own words."""
    st.page_link(page_file(page), label=label, icon=icon, query_params=parameters)


def case_link(content: Content, run: str, case_id: str, place: str) -> None:
    """A row that opens a case. `place` tells apart the lists that hold the same case."""
    linked(f"row-{fingerprint(place)}", content, "case", f"Open case {case_id}", run=run, case=case_id)


def linked(kind: str, content: Content, page: str, label: str, **parameters: str) -> None:
    """Content that is one link as a whole. `kind` is its look; `label` is for screen readers."""
    with st.container(key=f"cb-linked-{kind}-{fingerprint([page, label, parameters])}", gap=None):
        show(content)
        link(page, label, None, **parameters)


def from_url(name: str, options: Sequence[Choice]) -> Choice | None:
    """None if the parameter is absent or not one of `options`."""
    return next((option for option in options if option == st.query_params.get(name)), None)


def to_url(name: str) -> Callable[[], None]:
    """The `on_change` of the widget whose key is `url-NAME`. A changed filter starts again from the first page."""

    def write() -> None:
        st.query_params.pop(PAGE, None)
        if (value := st.session_state[f"url-{name}"]) in (None, ""):
            st.query_params.pop(name, None)
        else:
            st.query_params[name] = str(value)

    return write


def url_select(name: str, label: str, options: Sequence[Choice], words: Callable[[Choice], str] = str) -> Choice | None:
    """A filter that can be cleared; `label` is also what it says when it is."""
    chosen = st.session_state[f"url-{name}"] = from_url(name, options)
    st.selectbox(
        label,
        options,
        index=None,
        format_func=words,
        key=f"url-{name}",
        on_change=to_url(name),
        placeholder=label,
        label_visibility="collapsed",
    )
    return chosen


def url_choice(
    name: str,
    label: str,
    options: Mapping[Choice, str],
    default: Choice | None = None,
    *,
    segmented: bool = False,
    **look: Any,
) -> Choice:
    """One of `options`, which maps each to its words: the URL's, else `default`, else the first.

    `look` goes to Streamlit's control. A `default` that is not an option leaves the control empty.
    """
    key, chosen = f"url-{name}", from_url(name, list(options)) or default or next(iter(options))
    st.session_state[key] = chosen if chosen in options else None
    look = {"format_func": options.__getitem__, "label_visibility": "collapsed", **look}
    if segmented:
        st.segmented_control(label, list(options), required=True, key=key, on_change=to_url(name), **look)
    else:
        st.selectbox(label, list(options), key=key, on_change=to_url(name), **look)
    return chosen


def url_number(name: str, default: int = 1) -> int:
    given = st.query_params.get(name, "")
    return max(1, int(given)) if given.isdecimal() and len(given) < 10 else default


def pager(page: int, pages: int) -> None:
    key = f"pager-{page}-of-{pages}"

    def turn() -> None:
        st.query_params[PAGE] = str(st.session_state[key])

    if pages > 1:
        st.pagination(pages, default=page, key=key, on_change=turn)


def fill_in_url(name: str, value: str) -> None:
    """Call it once the page is drawn. Earlier, the browser may still be at the last page's address and change that."""
    if st.query_params.get(name) != value:
        st.query_params[name] = value


def keep_back_button_working() -> None:
    """Filling in a URL's run or case must not add to the history, or going back would only fill it in again."""
    st.html(_KEEP_HISTORY, unsafe_allow_javascript=True)
