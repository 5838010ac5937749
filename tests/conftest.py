import gc
import os
import shutil
import sys

import pytest

from casebench import Workspace
from casebench.core.domain.spec import RunSpec
from casebench.core.runs.runner import execute_run
from casebench.core.store.workspace import WORKSPACE_VARIABLE, _stores, open_store
from support.deep_runs import mixed_runs
from support.templates import Template
from support.workspaces import Outcome, import_days


def pytest_collection_finish():
    """The modules and tests are there to stay, and each full collection would go through them all again."""
    gc.freeze()
    gc.set_threshold(50_000)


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


@pytest.fixture(autouse=True)
def _without_its_stores_afterwards(request):
    """A process keeps each store that it has opened, and with it a DuckDB instance and nine threads."""
    own = request.getfixturevalue("tmp_path") if "tmp_path" in request.fixturenames else None
    yield
    for folder in [*_stores] if own else ():
        if folder.is_relative_to(own):
            del _stores[folder]


@pytest.fixture(scope="session")
def template(tmp_path_factory):
    """Makes an empty `Template`."""
    return lambda: Template(tmp_path_factory.mktemp("template"))


@pytest.fixture(scope="session")
def never_used(template):
    return template().store.folder


@pytest.fixture
def store(never_used, tmp_path):
    if not (folder := tmp_path / "workspace").exists():
        shutil.copytree(never_used, folder)
    return open_store(folder)


@pytest.fixture
def workspace(store):
    return Workspace(store.folder)


@pytest.fixture(scope="session")
def _reviewed(template):
    built = template()
    import_days(built.store)
    execute_run(built.store, "first", "risk", RunSpec())
    return built


@pytest.fixture
def reviewed(_reviewed, store):
    """`store`, with the dataset "risk" (a calm case, then an anomaly) and the finished run "first"."""
    return _reviewed.copy_to(store)


@pytest.fixture(scope="session")
def with_mixed_runs(template):
    """A template with the dataset and the runs of `mixed_runs`."""
    built = template()
    mixed_runs(built.store)
    return built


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
