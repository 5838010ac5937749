"""How the checks treat findings that a language model wrote freely.

    python tests/benchmarks/checking.py [unseen|tuning] [--show]

The findings in written/ came through relay.py, on cases from fresh seeds. Each that passes is spoiled ten times with
each defect. `--show` lists every objection to a finding as written, and every defect that got through.
"""

import argparse
import json
import lzma
from collections import Counter
from pathlib import Path
from random import Random

from casebench.core.agents.briefing import Question
from casebench.core.agents.finding import Finding
from casebench.core.checks.citations import statements
from casebench.core.checks.submission import Submission
from casebench.core.checks.suite import run_checks
from casebench.core.lab.defects import DEFECTS
from casebench.data.series import SeriesKey
from casebench.evidence.items import EvidenceItem

NUMERIC = "numeric_consistency"


def written(name):
    with lzma.open(Path(__file__).with_name("written") / f"{name}.jsonl.xz", "rt", encoding="utf-8") as lines:
        for row in map(json.loads, lines):
            question = Question(row["case_id"], SeriesKey(*row["key"]), row["as_of"])
            evidence = tuple(EvidenceItem(**item) for item in row["evidence"])
            yield Submission(question, evidence, frozenset(row["shown"]), Finding(**row["finding"]))


def objections(submission):
    return {result.name: result for result in run_checks(submission) if not result.passed}


def measure(submissions, draws=10, show=lambda *_: None):
    """How many findings each check objects to, and for each defect how many were planted and caught."""
    objected, planted, caught = Counter(), Counter(), Counter()
    for sound in submissions:
        found = objections(sound)
        objected.update(found.keys())
        for result in found.values():
            show(result.name, sound.question.case_id, result.reason, *result.claims)
        for defect in (each for each in DEFECTS if each.in_prose and NUMERIC not in found):
            random = Random(f"{sound.question.case_id} {defect.name}")
            for spoiled in filter(None, (defect.plant(sound, sound.finding, random) for _ in range(draws))):
                seen = NUMERIC in objections(spoiled)
                planted[defect.name] += 1
                caught[defect.name] += seen
                if not seen:
                    show(defect.name, *set(statements(spoiled.finding)) - set(statements(sound.finding)))
    return objected, planted, caught


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("name", nargs="?", default="unseen")
    parser.add_argument("--show", action="store_true")
    asked = parser.parse_args()
    findings = list(written(asked.name))
    objected, planted, caught = measure(findings, show=print if asked.show else lambda *_: None)
    print(f"{len(findings)} findings. Objections: {dict(objected)}")
    for name, count in planted.items():
        print(f"{name}: {caught[name]} of {count} caught, {caught[name] / count:.1%}")
