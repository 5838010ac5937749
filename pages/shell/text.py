"""The one way to put text from files, models and reviewers on a page.

Streamlit reads Markdown in nearly everything, labels included, and makes links of URLs even when they are escaped.
So such text goes through `tag`, which escapes every child that is not already `Html`, and then through `show`.
"""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from html import escape
from typing import Literal

import streamlit as st

from casebench.data.wording import encodable

Tone = Literal["red", "amber", "green", "blue", "grey"]


@dataclass(frozen=True)
class Html:
    """Markup that this package wrote. It is not a `str`, so that formatting cannot mix it with raw text."""

    markup: str


Content = Html | str | None


def tag(name: str, *children: Content, css: str = "", **attributes: str) -> Html:
    """`css` lists classes of style.css, without their `cb-` prefix. A child that is None is left out."""
    if css:
        attributes["class"] = " ".join(f"cb-{word}" for word in css.split())
    listed = "".join(f' {key.replace("_", "-")}="{_escaped(value)}"' for key, value in attributes.items())
    inner = "".join(child.markup if isinstance(child, Html) else _escaped(child or "") for child in children)
    return Html(f"<{name}{listed}>{inner}</{name}>")


def show(*children: Content) -> None:
    st.html(tag("div", *children, css="text").markup)


def headline(answer: str, *detail: Content) -> None:
    """A page's answer in a sentence, and a line that qualifies it."""
    show(tag("h1", answer), muted(*detail) if any(detail) else None)


def section(title: str, *children: Content) -> Html:
    return tag("section", tag("h2", title), *children)


def paragraph(*children: Content) -> Html:
    return tag("p", *children)


def muted(*children: Content) -> Html:
    return tag("p", *children, css="muted")


def bullets(items: Iterable[Content]) -> Html:
    return tag("ul", *(tag("li", item) for item in items))


def badge(label: str, tone: Tone = "grey") -> Html:
    return tag("span", label, css=f"badge {tone}")


def notice(*children: Content, tone: Tone = "blue") -> None:
    show(tag("div", *children, css=f"notice {tone}", role="alert" if tone == "red" else "status"))


def table(header: Sequence[str], rows: Iterable[Sequence[Content]], css: str = "") -> Html:
    head = tag("thead", tag("tr", *(tag("th", name) for name in header))) if header else None
    body = tag("tbody", *(tag("tr", *(tag("td", cell) for cell in row)) for row in rows))
    return tag("div", tag("table", head, body), css=f"table {css}")


def chart_text(text: str) -> str:
    """Plotly reads tags in its labels."""
    return escape(encodable(text), quote=False)


def _escaped(text: str) -> str:
    return escape(encodable(text))
