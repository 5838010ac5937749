"""What must hold for any model, tried on a real one. Opt-in: see docs/benchmarks.md."""

import os
import shutil
import socket
import subprocess
import sys
import time
from collections import Counter
from http.client import HTTPConnection
from pathlib import Path
from statistics import median
from typing import get_args

import pytest

from casebench.core.domain.result import Transcript
from casebench.core.providers.protocol import Prompt
from casebench.core.store.results import iter_results
from casebench.core.store.runs import get_run
from casebench.core.store.workspace import open_store

MODEL = Path(os.environ.get("CASEBENCH_TEST_GGUF", ""))
CASES = int(os.environ.get("CASEBENCH_TEST_GGUF_CASES", "10"))
ARCHITECTURES = ("tool-using", "single-shot")
KEY = "dummy"
LOADING_SECONDS = 120
END_OF_TURN = 2
"""The ID of SmolLM2's token <|im_end|>."""
KEPT_EVIDENCE = ("metric_snapshot", "historical_baseline")
"""Reading the whole of a case's evidence takes a CPU minutes."""

pytestmark = [
    pytest.mark.timeout(3600),
    pytest.mark.skipif("CASEBENCH_TEST_GGUF" not in os.environ, reason="CASEBENCH_TEST_GGUF names no GGUF file"),
    pytest.mark.skipif(not shutil.which("llama-server"), reason="llama-server is not on PATH"),
]


def free_port():
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return probe.getsockname()[1]


def is_ready(port):
    connection = HTTPConnection("127.0.0.1", port, timeout=5)
    try:
        connection.request("GET", "/health")
        return connection.getresponse().status == 200
    except OSError:
        return False
    finally:
        connection.close()


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    """The base URL of a llama-server with one slot, whose prompt cache then serves every case."""
    assert MODEL.is_file(), f"CASEBENCH_TEST_GGUF is {MODEL}, which is not a file."
    port, log = free_port(), tmp_path_factory.mktemp("llama") / "server.log"
    command = ["llama-server", "--model", MODEL, "--host", "127.0.0.1", "--port", str(port), "--api-key", KEY]
    command += ["--jinja", "--chat-template-file", Path(__file__).with_name("chat_template.jinja")]
    command += ["--ctx-size", "4096", "--parallel", "1", "--flash-attn", "off", "--temp", "0"]
    # A small model rambles until the context is full, and a request's own token limit overrides --n-predict.
    # So the context is small, repeats are penalised, and the end of the turn is made likelier.
    command += ["--dry-multiplier", "0.8", "--dry-penalty-last-n", "64", "--logit-bias", f"{END_OF_TURN}+6"]
    with log.open("wb") as output, subprocess.Popen(command, stdout=output, stderr=output) as process:
        try:
            deadline = time.monotonic() + LOADING_SECONDS
            while not is_ready(port):
                assert process.poll() is None and time.monotonic() < deadline, f"llama-server did not start: see {log}"
                time.sleep(0.2)
            yield f"http://127.0.0.1:{port}/v1"
        finally:
            process.kill()


def casebench(workspace, *arguments):
    environment = os.environ | {"CASEBENCH_SERVER_KEY": KEY}
    command = [Path(sys.executable).with_name("casebench"), "--workspace", workspace, *map(str, arguments)]
    done = subprocess.run(command, env=environment, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr


@pytest.fixture(scope="module")
def workspace(tmp_path_factory):
    folder = tmp_path_factory.mktemp("workspace")
    casebench(folder, "generate", "--dataset", "trial", "--cases", 60)
    return folder


@pytest.fixture(scope="module")
def runs(server, workspace):
    """Gives an architecture's stored results, running it the first time."""
    finished = {}

    def run(architecture):
        if architecture not in finished:
            options = ["--dataset", "trial", "--name", architecture, "--architecture", architecture, "--limit", CASES]
            options += ["--provider", "openai", "--base-url", server, "--model", MODEL.stem, "--yes"]
            options += ["--review-agent", "offline", "--tool-budget", 2, "--concurrency", 1, "--resume"]
            options += [f"--withhold={kind}" for kind in get_args(str) if kind not in KEPT_EVIDENCE]
            casebench(workspace, "run", *options)
            store = open_store(workspace)
            pages = iter_results(store, get_run(store, architecture), transcripts=True)
            finished[architecture] = [stored for page in pages for stored in page]
            print(summary(architecture, [stored.result for stored in finished[architecture]]))
        return finished[architecture]

    return run


def summary(architecture, results):
    figures = {
        "cases": len(results),
        "valid findings": sum(result.finding is not None for result in results),
        "no finding": dict(Counter(result.failure[:70] for result in results if result.failure)),
        "failed checks": dict(Counter(c.name for result in results for c in result.checks if not c.passed)),
        "dispositions": dict(Counter(result.disposition for result in results)),
        "tool calls": dict(Counter(f"{c.name} {c.status}" for result in results for c in result.calls)),
        "median seconds per case": round(median(result.latency for result in results)),
    }
    return f"\n{architecture}\n" + "\n".join(f"  {name}: {value}" for name, value in figures.items())


def test_a_tool_result_goes_back_to_the_model_and_it_answers(runs):
    round_trips = 0
    for stored in runs("tool-using"):
        messages = Transcript.unpack(stored.packed_transcript).analyst
        for asked, sent, answered in zip(messages, messages[1:], messages[2:], strict=False):
            if isinstance(sent, Prompt) and sent.tool_results:
                assert [result.call_id for result in sent.tool_results] == [call.id for call in asked.tool_calls]
                # The server's own count shows that it read more than it had the turn before.
                was_read = answered.usage.input_tokens > asked.usage.input_tokens + asked.usage.output_tokens
                round_trips += was_read and any(not result.is_error for result in sent.tool_results)
    assert round_trips > 0


@pytest.mark.parametrize("architecture", ARCHITECTURES)
def test_every_case_has_a_result_with_the_servers_token_counts(runs, architecture):
    stored_results = runs(architecture)
    assert len({stored.result.case_id for stored in stored_results}) == CASES
    for stored in stored_results:
        assert (stored.result.finding is None) == bool(stored.result.failure)
        usage = Transcript.unpack(stored.packed_transcript).analyst[1].usage
        assert usage.output_tokens > 0 and not usage.estimated


@pytest.mark.parametrize("architecture", ARCHITECTURES)
def test_whatever_is_malformed_or_ungrounded_goes_to_a_person(runs, architecture):
    for result in (stored.result for stored in runs(architecture)):
        # Worked out here too, so that a check which wrongly passes is caught.
        ungrounded = result.finding is not None and not set(result.finding.cited_ids) <= set(result.shown)
        if result.finding is None or ungrounded or not all(check.passed for check in result.checks):
            assert result.disposition == "escalated", result.case_id


@pytest.mark.parametrize("architecture", ARCHITECTURES)
def test_a_replay_reproduces_the_run(runs, workspace, architecture):
    runs(architecture)
    casebench(workspace, "replay", architecture)
