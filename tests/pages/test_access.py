import asyncio
import socket
import tomllib

import pytest
from starlette.responses import PlainTextResponse
from streamlit import config

from casebench.core.cli import main
from casebench.pages.widgets.access import LoopbackOnly
from support.browser import ROOT
from support.workbench import text_of, visit


def answer(kind="http", server="127.0.0.1", **headers):
    """What the guard sends for a made-up request. No socket is involved."""
    sent = []

    async def send(message):
        sent.append(message)

    pairs = [(name.encode(), value.encode()) for name, value in {"host": "localhost:8501", **headers}.items()]
    scope = {"type": kind, "server": (server, 8501), "headers": pairs}
    asyncio.run(LoopbackOnly(PlainTextResponse("page"))(scope, None, send))
    return sent[0].get("status", sent[0]["type"])


def test_only_the_workbenchs_own_pages_on_loopback_are_answered():
    assert answer() == answer(origin="http://localhost:8501") == answer(server="::1", host="[::1]:8501") == 200
    assert answer(host="other.invalid") == answer(host="[") == answer(server="192.0.2.1") == 403
    assert answer("websocket", origin="http://other.invalid") == "websocket.close"


@pytest.mark.parametrize("address", [None, "0.0.0.0"])
def test_a_server_set_to_listen_beyond_loopback_shows_nothing(demo, address):
    config.set_option("server.address", address)
    assert answer() == 403
    app = visit("queue")
    assert "serves this machine only" in text_of(app)
    assert not app.page_link
    assert not app.selectbox


def test_the_command_refuses_another_host_before_it_touches_the_workspace(tmp_path, capsys):
    assert main(["app", "--host", "other.invalid", "--workspace", str(tmp_path / "new")]) == 2
    assert "serves this machine only" in capsys.readouterr().err
    assert not (tmp_path / "new").exists()


def test_the_command_refuses_a_port_in_use(tmp_path, capsys):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        assert main(["app", "--port", str(taken.getsockname()[1]), "--workspace", str(tmp_path / "new")]) == 2
    assert "Choose another with --port" in capsys.readouterr().err


def test_the_shipped_settings_keep_data_on_the_machine():
    settings = tomllib.loads((ROOT / ".streamlit" / "config.toml").read_text())
    assert settings["server"]["address"] == settings["browser"]["serverAddress"] == "127.0.0.1"
    assert settings["server"]["allowedHosts"] == ["localhost", "127.0.0.1", "::1"]
    assert not settings["server"]["showEmailPrompt"]
    assert not settings["browser"]["gatherUsageStats"]
    assert settings["client"]["disableDataExport"]
