"""Incidents on services with many metrics: python tests/benchmarks/services.py FOLDER (series.parquet, labels.csv)"""

import sys
from collections import defaultdict
from pathlib import Path

from casebench.core.agents.briefing import Question
from casebench.core.domain.spec import RunSpec
from casebench.core.runs.pipeline import CaseInput, make_pipeline
from casebench.data import clock
from casebench.data.incidents import place_cases
from casebench.data.sources import find_cases, merge_world, read_files
from casebench.evidence.build import build_evidence
from casebench.evidence.items import render

NEAR = 10 * clock.MINUTE
UNLABELLED = clock.WEEK


def dismissed(pipeline, world, case):
    given = CaseInput(Question(case.case_id, case.key, case.as_of), render(build_evidence(world, case)), "")
    return pipeline.process(given)[0].disposition == "auto_dismissed"


def score(kept, placed, incidents):
    """An item is an incident with a kept case. A false one counts once per service and day that it has one."""
    touching, days = defaultdict(set), defaultdict(set)
    for case in kept:
        item = placed[case.case_id].incident_id
        days[item].add((case.key.model, case.as_of // clock.DAY))
        for known in incidents:
            if known.scope.covers(case.key) and known.start - NEAR <= case.as_of <= known.end + NEAR:
                touching[known].add(item)
    true = set().union(*touching.values())
    false = sum(len(each) for item, each in days.items() if item not in true)
    each = sum(map(len, touching.values())) / max(1, len(touching))
    return f"found {len(touching)} of {len(incidents)}, {false} false items, {each:.2f} items each"


def report(world, incidents, cases, is_dismissed):
    placed = place_cases(world, cases, {}, {})
    scored_from = min(series.times[0] for series in world.series) + UNLABELLED
    kept = [case for case in cases if case.as_of >= scored_from and not is_dismissed(case)]
    models = sorted(world.by_model)
    for name, part in (("all", models), ("first, third, ...", models[::2]), ("second, fourth, ...", models[1::2])):
        own = [case for case in kept if case.key.model in part]
        print(f"{name}: {score(own, placed, [known for known in incidents if known.scope.model in part])}")
    print(f"{len(cases)} cases, of which {len(kept)} are scored and not dismissed")


def measure(folder, pipeline_for):
    reading = read_files([folder / "series.parquet"], labels=folder / "labels.csv")
    world, _ = merge_world("real", None, reading)
    cases, _ = find_cases("real", world, reading, "detect")
    report(world, reading.incidents, cases, lambda case: dismissed(pipeline_for(case.key.model), world, case))


if __name__ == "__main__":
    shipped = make_pipeline(RunSpec())
    measure(Path(sys.argv[1]), lambda model: shipped)
