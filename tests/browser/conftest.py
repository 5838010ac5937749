import pytest

from support.browser import chromium, serving, tab


# Not for the session: while Playwright runs, no other test of the process can start an event loop.
@pytest.fixture(scope="package")
def browser():
    with chromium() as launched:
        yield launched


@pytest.fixture
def page(browser):
    with tab(browser) as opened:
        yield opened


@pytest.fixture(scope="package")
def serve(browser, tmp_path_factory):
    """Turns the shared server to a store's workspace, and returns its URL.

    The server's workspace is a link, which every page follows anew. A test that needs a cold server, or one with
    its own command or environment, starts one with `serving`.
    """
    link = tmp_path_factory.mktemp("served") / "workspace"
    link.symlink_to(tmp_path_factory.mktemp("unserved"))
    with serving(link) as url:

        def turn_to(store):
            link.unlink()
            link.symlink_to(store.folder)
            return url

        yield turn_to
