"""What the browser remembers for the workbench, so that a reload or a second tab does not ask again."""

from urllib.parse import quote, unquote

import streamlit as st

_SECONDS = 365 * 24 * 3600


def remembered(name: str) -> str:
    """As it was when this tab connected."""
    return unquote(str(dict(st.context.cookies).get(f"casebench_{name}", "")))


def remember(name: str, value: str) -> None:
    # Percent-encoding leaves nothing that could end the string or the script.
    cookie = f"casebench_{name}={quote(value, safe='', errors='replace')}; max-age={_SECONDS}; path=/"
    st.html(f'<script>document.cookie = "{cookie}; samesite=strict"</script>', unsafe_allow_javascript=True)
