"""What a visitor sees in place of any page until they are let in."""

import streamlit as st

from casebench.core.support.access import AccessError, NotAllowed
from casebench.pages.shell.access import SignedOut
from casebench.pages.shell.text import Content, headline, notice, tag

# Streamlit always comes back from the provider to the front page, so the tab itself remembers where it was going.
_REMEMBER = '<script>sessionStorage.setItem("casebench-link", location.pathname + location.search)</script>'
_RETURN = """<script>{
const wanted = sessionStorage.getItem("casebench-link");
sessionStorage.removeItem("casebench-link");
if (wanted && wanted !== "/" && location.pathname === "/") location.replace(location.origin + wanted);
}</script>"""


def closed_door(why: AccessError, logo: str) -> None:
    with st.container(key="cb-door", border=True):
        st.image(logo, width=150)
        if isinstance(why, SignedOut):
            headline(
                "Sign in to review.", "This workbench is for listed reviewers. Your address goes on your decisions."
            )
            if st.button("Sign in", type="primary", width="stretch"):
                st.login()
        elif isinstance(why, NotAllowed):
            headline("This account has no access.")
            notice(str(why), tone="amber")
            if st.button("Use another account", width="stretch"):
                st.login()
        else:
            headline("The workbench is locked.", "It stays so until whoever runs it has mended this:")
            notice(*with_commands(str(why)), tone="red")
    if isinstance(why, SignedOut):
        st.html(_REMEMBER, unsafe_allow_javascript=True)


def return_to_link() -> None:
    """After a sign-in, go on to the page that was asked for before it."""
    st.html(_RETURN, unsafe_allow_javascript=True)


def with_commands(message: str) -> list[Content]:
    return [tag("code", part) if place % 2 else part for place, part in enumerate(message.split("`"))]
