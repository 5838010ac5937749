"""The guard on every request, and who is signed in. Without sign-in the workbench answers on loopback only."""

from urllib.parse import urlsplit

import streamlit as st
from starlette.datastructures import Headers
from starlette.responses import PlainTextResponse
from starlette.types import ASGIApp, Receive, Scope, Send
from starlette.websockets import WebSocketClose

from casebench.core.support.access import SIGN_IN_FILE, AccessError, admit, read_reviewers, read_sign_in, wants_sign_in
from casebench.core.support.names import LOOPBACK_HOSTS
from casebench.core.workflows.workspace import workspace_folder

_NO_SIGN_IN = "Sign-in is not set up, so Casebench serves this machine only. Start it with `casebench app`."
_ELSEWHERE = "Casebench answers only at its own address, and only to its own pages."


class SignedOut(AccessError):
    """Sign-in applies, and this visitor has not been through it."""


def uses_sign_in() -> bool:
    """A server that started with sign-in keeps it, even if the files are taken away."""
    return _started_with_sign_in() or wants_sign_in(workspace_folder())


def signed_in_reviewer() -> str | None:
    """None where there is no sign-in. Raises AccessError unless the files, as they are now, let this visitor in."""
    if not uses_sign_in():
        if not _bound_to_loopback():
            raise AccessError(_NO_SIGN_IN)
        return None
    folder = workspace_folder()
    read_sign_in(folder)
    allowed = read_reviewers(folder)
    if not _started_with_sign_in():
        raise AccessError("This workspace asks for sign-in, but the server began without it. Run `casebench app` anew.")
    if st.user.get("is_logged_in") is not True:
        raise SignedOut("Sign in first.")
    return admit(st.user.to_dict(), allowed)


class Guard:
    """It turns a foreign origin away before Streamlit does, which would first look up the machine's public address."""

    def __init__(self, app: ASGIApp) -> None:
        self._app = app

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] == "lifespan" or (refusal := _refusal(scope)) is None:
            await self._app(scope, receive, send)
        elif scope["type"] == "websocket":
            await WebSocketClose()(scope, receive, send)
        else:
            await PlainTextResponse(refusal, status_code=403)(scope, receive, send)


def _started_with_sign_in() -> bool:
    return str(workspace_folder() / SIGN_IN_FILE) in st.get_option("secrets.files")


def _bound_to_loopback() -> bool:
    return st.get_option("server.address") in LOOPBACK_HOSTS


def _refusal(scope: Scope) -> str | None:
    headers = Headers(scope=scope)
    host, origin = headers.get("host", ""), headers.get("origin")
    reached, _ = scope.get("server") or (None, None)
    try:
        named, same_origin = urlsplit(f"//{host}").hostname, origin is None or urlsplit(origin).netloc == host
    except ValueError:
        return _ELSEWHERE
    local = same_origin and reached in LOOPBACK_HOSTS and named in LOOPBACK_HOSTS
    if not _started_with_sign_in():
        return None if local and _bound_to_loopback() else _NO_SIGN_IN
    try:
        public = read_sign_in(workspace_folder()).origin
    except AccessError as error:
        return str(error)
    return None if local or (host == urlsplit(public).netloc and origin in (None, public)) else _ELSEWHERE
