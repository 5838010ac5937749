"""Kill writers, then crowd them: python tests/benchmarks/faults.py [--kills N] [--reviewers N] [--seed N]

It stops with an error at the first write that is lost, doubled or half stored, or that fails, and at a lost message.
"""

import argparse
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

sys.path.insert(0, str(Path(__file__).parents[1]))

from support.faults import crowd, kill_writers, prepare

WRITES_EACH = 10


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--kills", type=int, default=100)
    parser.add_argument("--reviewers", type=int, default=8)
    parser.add_argument("--seed", type=int, default=1)
    options = parser.parse_args()
    with TemporaryDirectory() as folder:
        store = prepare(folder)
        for what, number in kill_writers(store, options.kills, options.seed).items():
            print(f"{what}: {number}", flush=True)
        made = crowd(store, options.reviewers, WRITES_EACH)
        print(
            f"{options.reviewers} reviewers made {made['decide']} decisions beside {made['run']} runs and "
            f"{made['import']} imports. No write failed, was lost or was doubled, and the chain verifies."
        )


if __name__ == "__main__":
    main()
