"""`casebench app`: the workbench, served to this machine only unless it has sign-in."""

import errno
import os
import socket
import subprocess
import sys
from pathlib import Path
from typing import Annotated

import typer

from casebench.core.cli.options import WorkspaceOption
from casebench.core.cli.terminal import tell
from casebench.core.support import access
from casebench.core.support.names import LOOPBACK_HOSTS
from casebench.data.errors import InputError

DEFAULT_PORT = 8501
_APP = Path(__file__).resolve().parents[2] / "app.py"
# Runs beside the server, which takes over this process: it waits for the port and then opens the page.
_OPEN_WHEN_READY = """
import socket, sys, time, webbrowser
host, port, url = sys.argv[1:]
for _ in range(300):
    try:
        socket.create_connection((host, int(port)), 1).close()
    except OSError:
        time.sleep(0.1)
    else:
        webbrowser.open(url)
        break
"""


def app_command(
    port: Annotated[int, typer.Option(min=1, max=65535, help="The port to listen on.")] = DEFAULT_PORT,
    host: Annotated[
        str, typer.Option(help="The address to listen on. Beyond loopback it needs sign-in.")
    ] = LOOPBACK_HOSTS[0],
    workspace: WorkspaceOption = None,
    no_browser: Annotated[bool, typer.Option("--no-browser", help="Do not open a browser.")] = False,
) -> None:
    """Open the workbench. An empty workspace gets the demo."""
    from casebench.core.workflows.demo import needs_demo, start_demo
    from casebench.core.workflows.workspace import WORKSPACE_VARIABLE, open_store, workspace_folder

    folder = workspace_folder(workspace)
    sign_in = checked_sign_in(host, folder)
    _check_free(host, port)
    store = open_store(folder)
    if needs_demo(store):
        tell("Building the demo, which takes a few seconds.")
        start_demo(store)
    url = sign_in.origin if sign_in else f"http://{f'[{host}]' if ':' in host else host}:{port}"
    tell(f"Casebench is at {url} (Ctrl+C stops it).")
    if not no_browser and _has_display():
        opener = [sys.executable, "-I", "-c", _OPEN_WHEN_READY, host, str(port), url]
        subprocess.Popen(opener, stdin=subprocess.DEVNULL, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
    _become(server_command(host, port, folder, sign_in), {**os.environ, WORKSPACE_VARIABLE: str(store.folder)})


def checked_sign_in(host: str, workspace: Path) -> access.SignIn | None:
    """The workspace's sign-in. It may have none only if `host` is loopback."""
    if access.wants_sign_in(workspace):
        access.read_reviewers(workspace)
        return access.read_sign_in(workspace)
    if host not in LOOPBACK_HOSTS:
        raise InputError(
            f"--host cannot be {host!r}: without sign-in, the workbench serves this machine only. Choose from: "
            f"{', '.join(LOOPBACK_HOSTS)}; or put {access.SIGN_IN_FILE} and {access.REVIEWERS_FILE} in {workspace}."
        )
    return None


def server_command(host: str, port: int, workspace: Path, sign_in: access.SignIn | None) -> list[str]:
    """Flags outrank a user's STREAMLIT_* variables, which outrank the package's config.toml."""
    options = {
        "server.address": host,
        "server.port": port,
        "server.headless": "true",
        "browser.gatherUsageStats": "false",
        "logger.hideWelcomeMessage": "true",
        "logger.level": "warning",
    }
    # -P keeps files in the user's current folder from being imported in place of libraries.
    run = [sys.executable, "-P", "-m", "streamlit", "run", str(_APP)]
    flags = [f"--{name}={value}" for name, value in options.items()]
    if sign_in:
        flags += [f"--secrets.files={workspace / access.SIGN_IN_FILE}", "--server.enableXsrfProtection=true"]
        flags += [f"--server.allowedHosts={name}" for name in (*LOOPBACK_HOSTS, sign_in.hostname)]
    return run + flags


def _check_free(host: str, port: int) -> None:
    try:
        socket.create_server((host, port), family=socket.AF_INET6 if ":" in host else socket.AF_INET).close()
    except OSError as error:
        cause = os.strerror(error.errno).lower() if error.errno else str(error)
        taken = " If that is Casebench, it is open already." if error.errno == errno.EADDRINUSE else ""
        raise InputError(
            f"Cannot listen on port {port} of {host}: {cause}.{taken} Choose another port with --port."
        ) from None


def _has_display() -> bool:
    """Without one, `webbrowser` would start a text browser in the terminal."""
    return sys.platform in ("darwin", "win32") or any(map(os.environ.get, ("DISPLAY", "WAYLAND_DISPLAY", "BROWSER")))


def _become(command: list[str], environment: dict[str, str]) -> None:
    """Hand this process to the server, so that a signal reaches it and nothing is left behind."""
    if os.name == "nt":
        raise typer.Exit(subprocess.call(command, env=environment))
    sys.stdout.flush()
    os.execve(command[0], command, environment)
