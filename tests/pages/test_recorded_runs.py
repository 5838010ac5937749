import pytest

from casebench import Workspace
from casebench.core.agents.offline.provider import OfflineProvider
from casebench.core.domain.spec import RunSpec
from casebench.core.runs.runner import execute_run
from casebench.core.store.workspace import open_store
from casebench.core.workflows.recordings import open_runs, save_runs
from support.portfolio import portfolio
from support.workbench import PAGES, text_of, visit

MARKUP = "<img src=x> **bold**"


@pytest.fixture(scope="module", params=["synthetic", "imported"])
def saved(request, tmp_path_factory):
    store = open_store(tmp_path_factory.mktemp("origin"))
    if request.param == "synthetic":
        Workspace(store.folder).generate(MARKUP, cases=4, deep=True)
    else:
        Workspace(store.folder).import_files(portfolio(70, ("fraud", "error", 60, None, 9)), dataset=MARKUP)
    execute_run(store, "offline", MARKUP, RunSpec())
    execute_run(store, MARKUP, MARKUP, RunSpec(provider="openai", model="m"), provider=OfflineProvider())
    save_runs(store, ["offline", MARKUP], store.folder / "runs.xz", about=MARKUP, unmeasured=True)
    return store.folder / "runs.xz"


def test_every_page_draws_a_recording_and_none_of_its_markup(empty, saved):
    open_runs(empty, saved)
    for page in PAGES:
        app = visit(page, run=MARKUP)
        assert not any("<img src=x" in each.proto.body for each in (*app.get("html"), *app.markdown)), page
        if page in ("overview", "queue", "case", "runs"):
            assert f"a recording of {MARKUP}" in text_of(app), page


def test_the_runs_page_offers_no_way_to_continue_a_recording(empty, saved):
    open_runs(empty, saved)
    app = visit("runs", run="offline")
    assert "opened from a file" in text_of(app)
    assert [each.label for each in app.button if "run" in each.label or "cases" in each.label] == ["Delete the run"]
    assert not any("its settings" in each.label for each in app.page_link)
