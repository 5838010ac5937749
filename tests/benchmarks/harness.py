"""What the harness costs, beside Inspect AI on its mock model, and how soon the command answers.

python tests/benchmarks/harness.py [--inspect PYTHON]     PYTHON is that of another environment, with inspect-ai
"""

import argparse
import os
import subprocess
import sys
import tempfile
import time
from itertools import count
from pathlib import Path
from statistics import median

CASEBENCH = Path(sys.executable).with_name("casebench")
FEW, MANY, REPEATS = 60, 600, 3
# Three tool calls and an answer per sample. Each output has its own usage, so that no tokenizer is downloaded.
INSPECT_TASK = '''
import sys
from inspect_ai import Task, eval
from inspect_ai.dataset import Sample
from inspect_ai.model import ModelOutput, ModelUsage, get_model
from inspect_ai.scorer import includes
from inspect_ai.solver import generate, use_tools
from inspect_ai.tool import tool

@tool
def look():
    async def execute() -> str:
        """Fetch evidence."""
        return "0.81"
    return execute

def answer(messages, *_):
    calls = sum(message.role == "tool" for message in messages)
    output = ModelOutput.for_tool_call("mock", "look", {}) if calls < 3 else ModelOutput.from_content("mock", "yes")
    output.usage = ModelUsage(input_tokens=10, output_tokens=10, total_tokens=20)
    return output

samples = [Sample(input="Anomalous?", target="yes") for _ in range(int(sys.argv[1]))]
task = Task(samples, solver=[use_tools(look()), generate()], scorer=includes())
[log] = eval(task, model=get_model("mockllm/model", custom_outputs=answer), log_dir=sys.argv[2], display="none")
assert log.status == "success" and log.results.scores[0].metrics["accuracy"].value == 1
'''


def measure(*command):
    """Wall and CPU seconds of a whole process."""
    started = time.perf_counter()
    process = subprocess.Popen(list(map(str, command)), stdout=subprocess.DEVNULL)
    _, status, used = os.wait4(process.pid, 0)
    assert status == 0, command
    return time.perf_counter() - started, used.ru_utime + used.ru_stime


def report(name, command):
    command(1)  # The first start also compiles modules.
    few, many = (median(command(cases)[1] for _ in range(REPEATS)) for cases in (FEW, MANY))
    added = (many - few) / (MANY - FEW)
    print(f"{name}: {many:.1f} CPU s for {MANY} cases, {1000 * added:.1f} ms per added case")
    return many, added


parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("--inspect", type=Path)
inspect = parser.parse_args().inspect
with tempfile.TemporaryDirectory() as scratch:
    print(f"--help: {median(measure(CASEBENCH, '--help')[0] for _ in range(7)):.2f} s")
    ours = (CASEBENCH, f"--workspace={scratch}/workspace")
    measure(*ours, "generate", "--dataset=exam", f"--cases={MANY}")
    runs = ((*ours, "run", "--dataset=exam", f"--name={number}") for number in count())
    own = report("Casebench", lambda cases: measure(*next(runs), f"--limit={cases}"))
    if inspect:
        other = report("Inspect AI", lambda cases: measure(inspect, "-c", INSPECT_TASK, cases, f"{scratch}/logs"))
        print(f"Casebench takes 1/{other[0] / own[0]:.1f} of that, and 1/{other[1] / own[1]:.1f} per added case")
