"""Real servers on loopback, each with a folder and a configuration of its own."""

import email.policy
import json
import os
import shutil
import socket
import subprocess
import tempfile
import threading
import time
from contextlib import suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import httpx2
import psycopg
import pytest
from aiosmtpd.controller import Controller

PASSWORD = "dummy-Pa55word"


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return probe.getsockname()[1]


def program(name):
    """Debian keeps PostgreSQL's programs off the path."""
    found = shutil.which(name) or max(Path("/usr/lib/postgresql").glob(f"*/bin/{name}"), default=None)
    if not found:
        (pytest.fail if os.environ.get("CI") == "true" else pytest.skip)(f"{name} is not installed")
    return str(found)


class _Server:
    def __init__(self):
        self.folder, self.port, self.process = Path(tempfile.mkdtemp(prefix="casebench-test-")), free_port(), None
        self.as_user = {}

    def start(self):
        with (self.folder / "log").open("a") as log:
            self.process = subprocess.Popen(self.command(), stdout=log, stderr=log, cwd=self.folder, **self.as_user)
        while self.process.poll() is None:
            with suppress(psycopg.OperationalError, httpx2.HTTPError):
                return self.probe()
            time.sleep(0.05)
        pytest.fail((self.folder / "log").read_text())

    def stop(self):
        if self.process:
            self.process.terminate()
            self.process.wait()

    def __enter__(self):
        self.start()
        return self

    def __exit__(self, *_):
        self.stop()
        shutil.rmtree(self.folder)


class Postgres(_Server):
    def __init__(self):
        initdb = program("initdb")
        super().__init__()
        self.url = f"postgresql://watcher:{PASSWORD}@127.0.0.1:{self.port}/postgres"
        (self.folder / "password").write_text(PASSWORD)
        if os.geteuid() == 0:  # It refuses to run as root.
            self.as_user = {"user": "nobody"}
            shutil.chown(self.folder, "nobody")
        options = [
            "--no-sync",
            "--no-locale",
            "-E",
            "UTF8",
            "-U",
            "watcher",
            "-A",
            "scram-sha-256",
            "--pwfile=password",
        ]
        subprocess.run([initdb, *options, "data"], check=True, capture_output=True, cwd=self.folder, **self.as_user)

    def command(self):
        settings = ["listen_addresses=127.0.0.1", f"port={self.port}", "unix_socket_directories=", "fsync=off"]
        return [program("postgres"), "-D", "data", *(f"--{each}" for each in settings)]

    def probe(self):
        self.execute("SELECT 1")

    def execute(self, statement, rows=None):
        with psycopg.connect(self.url) as connection, connection.cursor() as cursor:
            cursor.execute(statement) if rows is None else cursor.executemany(statement, rows)
            return cursor.fetchall() if cursor.description else None


class Prometheus(_Server):
    """It scrapes nothing: `backfill` gives it samples, which it serves from its next start."""

    def __init__(self):
        program("prometheus")
        super().__init__()
        self.url = f"http://127.0.0.1:{self.port}"
        (self.folder / "prometheus.yml").write_text("scrape_configs: []\n")

    def command(self):
        places = ["--config.file=prometheus.yml", "--storage.tsdb.path=data"]
        return [program("prometheus"), *places, f"--web.listen-address=127.0.0.1:{self.port}"]

    def probe(self):
        httpx2.get(f"{self.url}/-/ready", trust_env=False).raise_for_status()

    def backfill(self, series):
        """`series` maps a name with its labels to pairs of Unix time and value."""
        lines = [f"{name} {value} {second}\n" for name, samples in series.items() for second, value in samples]
        (self.folder / "samples").write_text("".join(lines) + "# EOF\n")
        command = [program("promtool"), "tsdb", "create-blocks-from", "--max-block-duration=54h", "openmetrics"]
        subprocess.run([*command, "samples", "data"], check=True, capture_output=True, cwd=self.folder)


class Webhook:
    """`taken` holds what it accepted. `before_answer` is called for each request, and returns the status.

    It answers `seconds` after it has taken a message.
    """

    def __init__(self, seconds=0):
        self.taken, self.before_answer = [], lambda: 200
        hook = self

        class Handler(BaseHTTPRequestHandler):
            def do_POST(self):
                body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
                if (status := hook.before_answer()) == 200:
                    hook.taken.append(body)
                time.sleep(seconds)
                with suppress(OSError):
                    self.send_response(status)
                    self.send_header("Content-Length", "0")
                    self.end_headers()

            def log_message(self, *_):
                pass

        self._server = ThreadingHTTPServer(("127.0.0.1", 0), Handler)
        self.url = f"json://127.0.0.1:{self._server.server_port}/hooks/{PASSWORD}"

    @property
    def titles(self):
        return [each["title"] for each in self.taken]

    def __enter__(self):
        threading.Thread(target=self._server.serve_forever, args=(0.01,), daemon=True).start()
        return self

    def __exit__(self, *_):
        self._server.shutdown()
        self._server.server_close()


class Mailbox:
    def __init__(self):
        self.taken, port = [], free_port()
        self._server = Controller(self, hostname="127.0.0.1", port=port, server_hostname="localhost")
        self.url = f"mailto://127.0.0.1:{port}?from=casebench@example.com&to=risk@example.com"

    async def handle_DATA(self, _server, _session, envelope):
        self.taken.append(email.message_from_bytes(envelope.content, policy=email.policy.default))
        return "250 OK"

    def __enter__(self):
        self._server.start()
        return self

    def __exit__(self, *_):
        self._server.stop()
