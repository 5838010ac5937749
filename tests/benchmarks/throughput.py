"""How near a live run comes to the ideal throughput: python tests/benchmarks/throughput.py [--cases N]

It goes through the real SDK to the fake server, which runs in another process. The ideal is every slot always waiting
on a reply. The time is that of the whole run, storing included; only importing the SDK is left out.
"""

import argparse
import os
import subprocess
import sys
import time
from pathlib import Path
from tempfile import TemporaryDirectory

from casebench.core.domain.spec import RunSpec
from casebench.core.providers.registry import make_provider
from casebench.core.runs.runner import execute_run
from casebench.core.store.runs import failed
from casebench.core.store.workspace import open_store
from casebench.core.workflows.datasets import generate_dataset

REPLY_SECONDS, IN_FLIGHT, TARGET = 0.5, 16, 0.9
SERVER = """
import sys
from support.fake_models import FakeModels
with FakeModels(delay=float(sys.argv[1])) as server:
    print(server.url(sys.argv[2]), flush=True)
    sys.stdin.read()
    print(len(server.requests), server.most_in_flight)
"""


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--cases", type=int, default=320)
    parser.add_argument("--provider", choices=["anthropic", "openai"], default="anthropic")
    options = parser.parse_args()
    os.environ["CASEBENCH_SERVER_KEY"] = "dummy-key-for-the-benchmark"
    command = [sys.executable, "-c", SERVER, str(REPLY_SECONDS), options.provider]
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    with TemporaryDirectory() as folder, subprocess.Popen(command, cwd=Path(__file__).parents[1], **pipes) as server:
        url = server.stdout.readline().strip()
        if not url:
            sys.exit("The fake server did not start.")
        store = open_store(folder)
        generate_dataset(store, "exam", cases=options.cases)
        spec = RunSpec(provider=options.provider, model="fake-model", base_url=url)
        make_provider(spec.provider, spec.model, url)
        started, cpu = time.perf_counter(), time.process_time()
        run = execute_run(store, "timed", "exam", spec, concurrency=IN_FLIGHT, confirm=True)
        seconds, cpu = time.perf_counter() - started, time.process_time() - cpu
        calls, most = map(int, server.communicate()[0].split())
        failures = len(failed(store, run))
    share = calls * REPLY_SECONDS / IN_FLIGHT / seconds
    print(f"{run.done} cases ({failures} failed), {calls} calls, at most {most} in flight, in {seconds:.1f} s")
    print(f"{share:.1%} of the ideal; {1000 * cpu / calls:.0f} ms of CPU per call")
    print(f"Load average {os.getloadavg()[0]:.1f} on {os.cpu_count()} cores")
    return int(share < TARGET or failures > 0 or most > IN_FLIGHT)


if __name__ == "__main__":
    sys.exit(main())
