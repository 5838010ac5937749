"""The whole application at its edges. Each test judges what the store holds in the end, not what was said."""

import shutil

import pytest
from streamlit import config

from casebench.core.cli import main
from support.boundaries import RUNNING, import_alerts
from support.workspaces import Outcome, case_ids


@pytest.fixture(autouse=True)
def on_loopback():
    """Only the setting: these tests start no server."""
    config.set_option("server.address", "127.0.0.1")


@pytest.fixture(scope="session")
def prepared(tmp_path_factory):
    """A workspace before and after its run. The commands make it once, and each test gets a copy."""
    folder = tmp_path_factory.mktemp("boundaries")

    def cli(*arguments):
        return Outcome(main([*arguments, "--workspace", "investigated"]), "", "")

    with pytest.MonkeyPatch.context() as patch:
        patch.chdir(folder)
        import_alerts(cli)
        shutil.copytree("investigated", "imported")
        assert cli(*RUNNING).code == 0
    return folder


@pytest.fixture
def cases(prepared, cli, store):
    """The IDs of four imported cases: one too early to tell, two calm ones, and an anomaly."""
    shutil.copytree(prepared / "imported", store.folder, dirs_exist_ok=True)
    return case_ids(store)


@pytest.fixture
def investigated(prepared, cli, store):
    """The same, after the run."""
    shutil.copytree(prepared / "investigated", store.folder, dirs_exist_ok=True)
    return case_ids(store)
