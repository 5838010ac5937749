"""A workbench on a free loopback port, and a real Chromium to visit it."""

import http.client
import os
import shutil
import socket
import subprocess
import sys
import time
from contextlib import contextmanager
from pathlib import Path

import pytest
from playwright.sync_api import expect, sync_playwright

from casebench.pages.review.keys import BOUNCE_MILLISECONDS

ROOT = Path(__file__).resolve().parents[2]
HOST = "127.0.0.1"
PATIENCE = 60
"""Seconds. Generous, because a cold server on a busy machine is slow and a passing test never waits it out."""
BOUNCE = BOUNCE_MILLISECONDS + 50
"""A second decision sooner than this is taken for an accident."""
FINISHED = '[data-testid="stApp"][data-test-script-state="notRunning"]'
SETTLED = f'body:has({FINISHED}):not(:has([data-testid="stSkeleton"]))'
"""Streamlit fetches each kind of element's code on first use. Placeholders outlast the script, and go in any order."""
_PROGRAMS = ("chromium-headless-shell", "chromium", "chromium-browser")
"""The first draws no window around the page, which saves a process for each tab."""
_OFFLINE = (
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-domain-reliability",
    "--disable-sync",
    "--no-pings",
    "--no-proxy-server",
    f"--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE {HOST}",
)


def free_port():
    with socket.create_server((HOST, 0)) as probe:
        return probe.getsockname()[1]


def streamlit_run(python=sys.executable):
    """The plain route, from a clone."""
    return [str(python), "-m", "streamlit", "run", "app.py", "--server.headless=true", "--server.port={port}"]


def casebench_app(python=sys.executable):
    """The command that is installed beside `python`."""
    return [str(Path(python).with_name("casebench")), "app", "--no-browser", "--port={port}"]


@contextmanager
def serving(workspace, command=None, cwd=ROOT, port=None):
    """Yield the URL of a server that no browser has visited yet. `{port}` in `command` becomes a free port."""
    port = port or free_port()
    arguments = [str(part).replace("{port}", str(port)) for part in command or streamlit_run()]
    environment = {name: value for name, value in os.environ.items() if not name.startswith("STREAMLIT_")}
    environment["CASEBENCH_WORKSPACE"] = str(workspace)
    # A server that talks to a test's own provider must reach it directly.
    environment["NO_PROXY"] = environment["no_proxy"] = HOST
    # Its output is this process's, so pytest shows it with the test during which it was written.
    server = subprocess.Popen(arguments, cwd=cwd, env=environment, stdin=subprocess.DEVNULL)
    try:
        deadline = time.monotonic() + 3 * PATIENCE
        while not _healthy(port):
            assert server.poll() is None, "The server stopped before it answered."
            assert time.monotonic() < deadline, "The server did not answer in time."
            time.sleep(0.1)
        yield f"http://{HOST}:{port}"
    finally:
        server.terminate()
        try:
            server.wait(10)
        except subprocess.TimeoutExpired:
            server.kill()
            server.wait()


@contextmanager
def chromium():
    """Yield a browser that can reach nothing but loopback. Without one the test is skipped; in CI it fails."""
    expect.set_options(timeout=PATIENCE * 1000 / 2)
    with sync_playwright() as playwright:
        found = [*map(shutil.which, _PROGRAMS), playwright.chromium.executable_path]
        executable = next((path for path in found if path and Path(path).exists()), None)
        if executable is None:
            _unavailable("Chromium is not installed (install your system's, or run `playwright install chromium`)")
        browser = playwright.chromium.launch(executable_path=executable, args=[*_OFFLINE, "--disable-gpu"])
        try:
            yield browser
        finally:
            browser.close()


@contextmanager
def tab(browser, scheme="light"):
    """A laptop-sized page with cookies of its own. Without a graphics card, animations would take much of a core."""
    size = {"width": 1366, "height": 768}
    with browser.new_context(viewport=size, color_scheme=scheme, reduced_motion="reduce") as context:
        context.set_default_timeout(PATIENCE * 1000)
        yield context.new_page()


def settle(page):
    """Wait until the page has a heading, its script has finished and every element is drawn."""
    page.locator("h1").first.wait_for()
    page.locator(SETTLED).wait_for(state="attached")


def press(page, control, then):
    """Click a control of a settled page, and wait for the text `then`."""
    settle(page)
    control.click()
    expect(page.get_by_text(then).first).to_be_visible()


def upload(page, label, file):
    """Give a file to the uploader of a settled page whose label contains `label`."""
    settle(page)
    page.get_by_label(label).locator("input[type=file]").set_input_files(file)


def _healthy(port):
    connection = http.client.HTTPConnection(HOST, port, timeout=5)
    try:
        connection.request("GET", "/_stcore/health")
        return connection.getresponse().status == 200
    except OSError:
        return False
    finally:
        connection.close()


def _unavailable(reason):
    if os.environ.get("CI", "").lower() == "true":
        pytest.fail(f"{reason}, and browser tests must run in CI.")
    pytest.skip(f"{reason}.")
