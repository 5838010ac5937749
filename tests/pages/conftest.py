import shutil
import threading

import pytest
from streamlit import config

from casebench.core.review.dossier import fetch_ahead
from casebench.core.store.workspace import open_store
from support.workbench import small_demo


@pytest.fixture(autouse=True)
def on_loopback():
    """Only the setting: these tests start no server."""
    config.set_option("server.address", "127.0.0.1")
    yield
    config.set_option("server.address", "127.0.0.1")


@pytest.fixture(autouse=True)
def no_reading_ahead_after_the_test():
    yield
    for thread in threading.enumerate():
        if isinstance(thread, threading.Timer) and thread.function is fetch_ahead:
            thread.cancel()
            thread.join()


@pytest.fixture(scope="session")
def built_demo(tmp_path_factory):
    store = open_store(tmp_path_factory.mktemp("demo"))
    small_demo(store, 60)
    return store.folder


@pytest.fixture
def empty(never_used, tmp_path, monkeypatch):
    monkeypatch.setenv("CASEBENCH_WORKSPACE", str(shutil.copytree(never_used, tmp_path / "shown")))
    return open_store()


@pytest.fixture
def demo(built_demo, tmp_path, monkeypatch):
    monkeypatch.setenv("CASEBENCH_WORKSPACE", str(shutil.copytree(built_demo, tmp_path / "shown")))
    return open_store()
