import os
import sys

import pytest

from casebench import Workspace
from casebench.core.domain.spec import RunSpec
from casebench.core.runs.runner import execute_run
from casebench.core.store.workspace import WORKSPACE_VARIABLE, open_store
from support.workspaces import Outcome, import_days


@pytest.fixture(autouse=True, scope="session")
def _away_from_the_users_workspace(tmp_path_factory):
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv(WORKSPACE_VARIABLE, str(tmp_path_factory.mktemp("unnamed-workspace")))
        patch.delenv("CASEBENCH_DEBUG", raising=False)
        yield


@pytest.fixture(autouse=True, scope="session")
def _without_the_users_keys_and_endpoints():
    with pytest.MonkeyPatch.context() as patch:
        for name in list(os.environ):
            if name.startswith(("ANTHROPIC_", "OPENAI_", "CASEBENCH_SERVER_KEY", "CASEBENCH_PRICES")):
                patch.delenv(name)
        yield


@pytest.fixture(autouse=True)
def _with_the_same_main_module_afterwards(monkeypatch):
    """Streamlit leaves its script in this place, and a spawned worker would run that script again."""
    monkeypatch.setitem(sys.modules, "__main__", sys.modules["__main__"])


@pytest.fixture
def store(tmp_path):
    return open_store(tmp_path / "workspace")


@pytest.fixture
def workspace(store):
    return Workspace(store.folder)


@pytest.fixture
def reviewed(store):
    """`store`, with the dataset "risk" (a calm case, then an anomaly) and the finished run "first"."""
    import_days(store)
    execute_run(store, "first", "risk", RunSpec())
    return store


@pytest.fixture
def cli(tmp_path, monkeypatch, capsys):
    """Runs a command in this process, in `tmp_path`, on the workspace of `store`."""
    from casebench.core.cli import main

    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv(WORKSPACE_VARIABLE, str(tmp_path / "workspace"))

    def run(*arguments):
        return Outcome(main([str(argument) for argument in arguments]), *capsys.readouterr())

    return run


@pytest.fixture
def priced(tmp_path, monkeypatch):
    """The fake server's models have a price, and the server gets a dummy key."""
    rates = 'as_of = "2026"\ninput = 1\noutput = 10'
    (tmp_path / "prices.toml").write_text(f'["no-such-model"]\n{rates}\n["fake-model"]\n{rates}')
    monkeypatch.setenv("CASEBENCH_PRICES", str(tmp_path / "prices.toml"))
    monkeypatch.setenv("CASEBENCH_SERVER_KEY", "dummy-key-for-tests")
