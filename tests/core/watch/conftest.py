import apprise
import pytest

from support.servers import Webhook
from support.watching import Watching


@pytest.fixture
def watching(workspace, store, tmp_path, monkeypatch):
    monkeypatch.setenv("NO_PROXY", "127.0.0.1")
    monkeypatch.setattr(apprise.URLBase, "throttle", lambda *_, **__: None)
    return Watching(workspace, store, tmp_path, monkeypatch)


@pytest.fixture
def hook(watching):
    with Webhook() as server:
        watching.setenv("RISK_CHAT", server.url)
        yield server
