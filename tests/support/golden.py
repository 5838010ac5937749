"""What each versioned part does with inputs that never change. To record a new version: make golden

Outputs are kept as digests. A recorded one is never replaced, so other behaviour needs another version.
"""

import json
import lzma
from dataclasses import asdict
from pathlib import Path
from tempfile import TemporaryDirectory
from unittest.mock import patch

import numpy as np

from casebench import Workspace
from casebench.core.agents.briefing import Question
from casebench.core.agents.finding import Finding, Review
from casebench.core.checks import escalation
from casebench.core.checks.submission import Submission
from casebench.core.checks.suite import run_checks, settled
from casebench.core.domain.spec import RunSpec
from casebench.core.release import certify, versions
from casebench.core.runs.pipeline import CaseInput, make_pipeline
from casebench.core.store.cases import get_case, list_cases, load_evidence
from casebench.core.store.runs import get_run
from casebench.core.store.series import load_world
from casebench.core.store.workspace import open_store
from casebench.core.support.versions import VERSIONS
from casebench.core.workflows.datasets import prepare
from casebench.data import clock
from casebench.data.cases import Case
from casebench.data.hashing import fingerprint
from casebench.data.series import ALL, Series, SeriesKey, World
from casebench.evidence import items
from casebench.evidence.tools.executor import LoggedCall
from support.releases import FIRST, unpacked

FOLDER = Path(__file__).resolve().parents[1] / "golden"
DATASETS = ("exam", "traps", "under-base", "under-single", "triage", "sample", "log")


def evidence(folder):
    return {name: [each.evidence, asdict(each.baseline)] for name, each in _prepared(folder)}


def analyst(folder):
    """On today's evidence, so that a field which an older version lacks counts too."""
    specs = {"tools": RunSpec(), "two calls": RunSpec(tool_budget=2), "one shot": RunSpec(architecture="single-shot")}
    specs["faults"] = RunSpec(faults=1)
    found = {}
    for name, each in _prepared(folder):
        task = CaseInput(Question(each.case.case_id, each.case.key, each.case.as_of), each.evidence, each.owner)
        transcripts = [make_pipeline(spec).process(task)[1] for spec in specs.values()]
        turns = [turn for transcript in transcripts for turn in (*transcript.analyst[1::2], *transcript.reviewer[1::2])]
        found[name] = [[turn.text, list(map(asdict, turn.tool_calls))] for turn in turns]
    return found


def checks(folder):
    """On stored findings in several wordings, sound and with every planted defect."""
    store, found = open_store(folder), {}
    for case_id, specimens in json.loads(lzma.decompress((FOLDER / "findings.json.xz").read_bytes())).items():
        stored = get_case(store, case_id)
        question = Question(case_id, stored.case.key, stored.case.as_of)
        given = items.parse(load_evidence(store, [stored.evidence_key])[stored.evidence_key])
        found[case_id] = [_checked(_submission(question, given, **each)) for each in specimens]
    return found


def scorer(folder):
    """The figures alone, since wording is no part of a score."""
    workspace, store = Workspace(folder), open_store(folder)
    reports = {run: workspace.score(run) for run in ("base", "faulty", "sample", "triage", "under-single")}
    reports["compared"] = workspace.compare("base", "single")
    # Only a run of today's analyst is gated or certified, and which analyst that is, is no part of a score.
    then = {"return_value": get_run(store, "base").manifest.pins}
    with patch.object(versions, "current_pins", **then), patch.object(certify, "current_pins", **then):
        reports["gate"] = {"criteria": workspace.gate("base", FIRST / "contract.toml")["criteria"]}
        assessed = certify.assess(store, get_run(store, "base"), 0.2)
    tolerated = [assessed.terms.threshold, assessed.terms.tolerated_share, assessed.terms.audits_to_notice]
    reports["certificate"] = {"steps": list(map(asdict, assessed.steps)), "tolerated": tolerated}
    return {
        f"{name} {key}": figures
        for name, report in reports.items()
        for key, value in report.items()
        if (figures := _figures(value))
    }


PARTS = {"evidence": evidence, "analyst": analyst, "checks": checks, "scorer": scorer}


def file_of(part):
    parts = ("evidence", part) if part == "analyst" else (part,)
    return FOLDER / f"{'-'.join(f'{each}-{VERSIONS[each]}' for each in parts)}.json"


def digests(part, folder):
    return {name: fingerprint(output) for name, output in PARTS[part](folder).items()}


def changed(part, folder):
    """The inputs on which a part no longer does what its version stands for."""
    now = digests(part, folder)
    return [name for name, digest in json.loads(file_of(part).read_text()).items() if now.get(name) != digest]


def _prepared(folder):
    store = open_store(folder)
    for dataset in DATASETS:
        for stored in list_cases(store, dataset):
            yield stored.case.case_id, prepare(load_world(store, dataset, stored.case.world), stored.case)
    for world in _further_worlds():
        first = world.series[0]
        yield world.name, prepare(world, Case(world.name, world.name, first.key, int(first.times[-1]), "Alert"))


def _further_worlds():
    """Longer and wider than any bound on what is examined, and one of rare events, which the workspace lacks."""

    def series(key, points, step, cycle=0.0, seed=0):
        place = np.arange(points)
        noise = ((place + 1 + 1000 * seed) ** 2 * 2_654_435_761 % 1_000_003) / 1_000_003
        values = 10 + noise + cycle * np.abs(place * step % clock.DAY / clock.DAY - 0.5)
        values[-6:] += 3 + seed % 7
        return Series(SeriesKey(*key), 20_000 * clock.DAY + place * step, values)

    keys = [("m", "rate", ALL), *(("m", "rate", f"s{n}") for n in range(70))]
    keys += [*(("m", f"k{n}", ALL) for n in range(70)), *((f"p{n}", "rate", ALL) for n in range(20))]
    yield World("long", (series(keys[0], 60_000, 300 * clock.SECOND, cycle=8.0),))
    errors = np.array([*map(int, "0100201300010021000012001030001200100021010002001456")], dtype=float)
    yield World("counts", (Series(SeriesKey("m", "errors"), (20_000 + np.arange(len(errors))) * clock.DAY, errors),))
    yield World("wide", tuple(series(key, 400, clock.DAY, seed=seed) for seed, key in enumerate(keys)))


def _submission(question, evidence, shown, finding, failure, calls, review):
    finding, review = finding and Finding(**finding), review and Review(**review)
    calls = tuple(LoggedCall(**call) for call in calls)
    return Submission(question, evidence, frozenset(shown), finding, failure, calls, review)


def _checked(submission):
    results = run_checks(submission)
    triggers = escalation.triggers(submission, results, escalation.Policy())
    kept, handoff = settled(submission, results), escalation.handoff(submission, results, triggers, "Owner")
    statuses = kept and [hypothesis.status for hypothesis in kept.hypotheses]
    disposition = escalation.disposition(submission.finding, triggers)
    return [list(map(asdict, results)), triggers, disposition, statuses, asdict(handoff)]


def _figures(value):
    if isinstance(value, dict):
        return [figure for key in sorted(value) for figure in _figures(value[key])]
    if isinstance(value, list):
        return [figure for each in value for figure in _figures(each)]
    return [] if isinstance(value, str) else [round(value, 7) + 0.0 if isinstance(value, float) else value]


if __name__ == "__main__":
    with TemporaryDirectory() as scratch:
        unpacked(FIRST, scratch)
        for part in PARTS:
            file = file_of(part)
            recorded = json.loads(file.read_text()) if file.exists() else {}
            file.write_text(json.dumps(digests(part, scratch) | recorded, indent=0) + "\n")
