import json
from collections import defaultdict

import pytest

from casebench.core.lab.grid import load_grid, parse_grid
from casebench.core.runs.inputs import case_input
from casebench.core.runs.pipeline import make_pipeline
from casebench.core.store.cases import list_cases, load_evidence
from casebench.core.store.datasets import list_datasets
from casebench.core.store.results import outcomes
from casebench.core.store.runs import list_runs
from casebench.core.workflows.datasets import generate_dataset
from casebench.core.workflows.study import run_study
from casebench.data.errors import RunStopped

SMALL = """cases = 12
[conditions]
quiet = { review_agent = "none" }
blind = { tool_budget = 0 }
"""


def test_no_two_bundled_conditions_give_the_same_results(store):
    generate_dataset(store, "exam", cases=60)
    cases = list_cases(store, "exam")
    evidence = load_evidence(store, [case.evidence_key for case in cases])
    tasks = [case_input(case, evidence[case.evidence_key], 1) for case in cases]
    conditions = load_grid().conditions
    alike = [conditions]
    # A condition drops out at the first case that tells it from all others, which keeps this quick.
    for task in tasks:
        groups = defaultdict(list)
        for place, group in enumerate(alike):
            for condition in group:
                result, _ = make_pipeline(condition.spec).process(task)
                groups[place, repr(result.finding), result.disposition, result.calls, result.usage].append(condition)
        alike = [group for group in groups.values() if len(group) > 1]
    assert alike == []
    assert len(conditions) >= 22
    assert {condition.spec.provider for condition in conditions} == {"offline"}


def test_axes_are_crossed_and_the_baselines_cell_is_run_once():
    grid = parse_grid(b'[baseline]\ntrials = 2\n[axes]\ntool_budget = [6, 2]\nwithheld = [[], ["recovery"]]', "g.toml")
    assert [condition.name for condition in grid.conditions] == [
        "baseline",
        "tool budget 6, withheld recovery",
        "tool budget 2, withheld nothing",
        "tool budget 2, withheld recovery",
    ]
    assert {condition.spec.trials for condition in grid.conditions} == {2}


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("[axes", "not valid TOML"),
        ("[axis]\nfaults = [0.1]", 'no key "axis"'),
        ("[axes]\nbudget = [1]", 'no key "budget". The keys are: architecture'),
        ("[axes]\nfaults = []", "has no values"),
        ("[axes]\nfaults = 0.1", "axes.faults cannot be 0.1"),
        ("[conditions]\na = { faults = 0.1 }\nb = { faults = 2 }", 'condition "b": faults cannot be 2'),
        ("[conditions]\na = { tool_budget = 6 }", 'the same as "baseline"'),
        ("[conditions]\nbaseline = { tool_budget = 1 }", "Rename it"),
        ('[conditions]\na = { faults = 0.1 }\nb = { provider = "nobody" }', 'Condition "b"'),
        ("", "nothing to compare"),
    ],
)
def test_a_bad_grid_is_refused_before_anything_is_stored(cli, store, tmp_path, text, message):
    (tmp_path / "grid.toml").write_text(text)
    outcome = cli("study", "grid.toml")
    assert outcome.code == 2
    assert message in outcome.err
    assert list_datasets(store) == []


def test_an_interrupted_study_continues_and_leaves_finished_runs_alone(cli, store, tmp_path):
    def interrupt(doing, done, total):
        if (doing, done) == ("Running conditions", 1):
            raise RunStopped("Enough.")

    with pytest.raises(RunStopped):
        run_study(store, parse_grid(SMALL.encode(), "small.toml"), progress=interrupt)
    [first] = list_runs(store)
    stored_at = outcomes(store, first)["stored_at"].tolist()

    (tmp_path / "small.toml").write_text(SMALL)
    study = json.loads(cli("study", "small.toml", "--json").out)
    assert outcomes(store, first)["stored_at"].tolist() == stored_at
    baseline, quiet, blind = study["conditions"]
    assert (baseline["holm_p"], quiet["verdicts_changed"], quiet["holm_p"]) == (None, 0, 1)
    assert blind["accuracy"]["value"] == 0
    assert blind["holm_p"] == pytest.approx(2 * blind["p_value"])

    assert "Changed no verdict: quiet." in cli("study", "small.toml").out
    assert len(list_runs(store)) == 3
    (tmp_path / "small.toml").write_text(SMALL.replace("= 0", "= 1"))
    assert "differs in: tool_budget" in cli("study", "small.toml").err
