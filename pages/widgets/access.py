"""The workbench has no sign-in, so it answers only on loopback, and only to its own pages."""

from urllib.parse import urlsplit

import streamlit as st
from starlette.datastructures import Headers
from starlette.responses import PlainTextResponse
from starlette.types import ASGIApp, Receive, Scope, Send
from starlette.websockets import WebSocketClose

LOOPBACK_HOSTS = ("127.0.0.1", "localhost", "::1")
REFUSAL = "Casebench has no sign-in, so it serves this machine only. Start it with `casebench app`."


def bound_to_loopback() -> bool:
    return st.get_option("server.address") in LOOPBACK_HOSTS


class LoopbackOnly:
    """It turns a foreign origin away before Streamlit does, which would first look up the machine's public address."""

    def __init__(self, app: ASGIApp) -> None:
        self._app = app

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] == "lifespan" or (bound_to_loopback() and _is_local(scope)):
            await self._app(scope, receive, send)
        elif scope["type"] == "websocket":
            await WebSocketClose()(scope, receive, send)
        else:
            await PlainTextResponse(REFUSAL, status_code=403)(scope, receive, send)


def _is_local(scope: Scope) -> bool:
    headers = Headers(scope=scope)
    host, origin = headers.get("host", ""), headers.get("origin")
    reached, _ = scope.get("server") or (None, None)
    try:
        named, same_origin = urlsplit(f"//{host}").hostname, origin is None or urlsplit(origin).netloc == host
    except ValueError:
        return False
    return reached in LOOPBACK_HOSTS and named in LOOPBACK_HOSTS and same_origin
