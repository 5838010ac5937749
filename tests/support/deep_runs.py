"""A dataset of deep and ordinary cases, and runs on it that differ."""

from unittest.mock import patch

from casebench.core.domain.spec import RunSpec
from casebench.core.runs.runner import execute_run
from casebench.core.workflows import datasets
from casebench.data.synthetic import plant, plant_deep

DEEP, ORDINARY = 10, 6
RUNS = {
    "drilling": RunSpec(),
    "digest": RunSpec(architecture="single-shot"),
    "fixed": RunSpec(tools="fixed"),
    "faulty": RunSpec(tools="fixed", faults=1),
}


def mixed_runs(store):
    def both(exam, start, stop):
        places = range(exam.cases)[start:stop]
        return [(plant_deep if place < DEEP else plant)(exam, place, place + 1)[0] for place in places]

    with patch.object(datasets, "plant_deep", both):
        datasets.generate_dataset(store, "mixed", cases=DEEP + ORDINARY, deep=True)
    for name, spec in RUNS.items():
        execute_run(store, name, "mixed", spec)
