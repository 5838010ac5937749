import re

from casebench.core.domain.spec import RunSpec
from casebench.core.runs.runner import execute_run
from casebench.core.workflows.datasets import generate_dataset
from support.workbench import import_and_run, listed, text_of, visit


def test_the_thresholds_start_as_run_and_a_stricter_one_adds_work(demo):
    as_run = f"People would see {len(listed(demo))} of 60 cases"
    assert as_run in text_of(visit("calibration"))
    assert "People would see 60 of 60 cases" in text_of(visit("calibration", dismiss="100", confirm="100"))


def test_without_labels_the_page_shows_what_needs_none(empty):
    import_and_run(empty)
    assert "What needs no labels" in text_of(visit("calibration"))


def test_repeated_trials_are_shown(empty):
    generate_dataset(empty, "small", cases=12)
    execute_run(empty, "thrice", "small", RunSpec(trials=3, faults=0.3))
    assert re.search(r"Over 3 trials .* All 3 trials pass \d+\.\d%", text_of(visit("calibration", run="thrice")))


def test_a_workspace_without_runs_says_what_to_do(empty):
    generate_dataset(empty, "small", cases=2)
    assert "No agent has looked at these cases yet" in text_of(visit("calibration"))
