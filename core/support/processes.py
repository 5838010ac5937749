"""Work in a process of its own. It is told what to do as JSON on its standard input."""

import json
import subprocess
import sys
import threading
from typing import IO


def spawn(module: str, job: object, log: IO[bytes] | None = None) -> "subprocess.Popen[bytes]":
    """Run a module as a script. With a `log` for its tracebacks, it outlives this process and its terminal."""
    # -P keeps files in the working folder from being imported.
    process = subprocess.Popen(
        [sys.executable, "-P", "-m", module],
        stdin=subprocess.PIPE,
        stdout=subprocess.DEVNULL,
        stderr=log or subprocess.DEVNULL,
        start_new_session=bool(log),
        creationflags=getattr(subprocess, "DETACHED_PROCESS", 0) if log else 0,
    )
    assert process.stdin
    with process.stdin as told:
        told.write(json.dumps(job).encode())
    # Waiting is what frees a child that has ended.
    threading.Thread(target=process.wait, daemon=True).start()
    return process
