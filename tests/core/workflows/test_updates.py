"""An update costs what is new, and ends where one import of everything would."""

from itertools import pairwise

import numpy as np
import pandas as pd
import pytest

from casebench.core.workflows import datasets
from support.portfolio import SERIES, alerts, portfolio
from support.workspaces import day

DAYS = 130


def outcome(workspace, dataset):
    """Without IDs, which name the dataset."""
    findings = workspace.findings(dataset).set_index("case_id")
    named = findings.model + findings.metric + findings.as_of.astype(str)
    cases = dict(zip(named, zip(findings.origin, findings.summary, findings.disposition, strict=True), strict=True))
    incidents = workspace.incidents(dataset)
    return cases, sorted((sorted(named[row.case_ids]), row.course, row.summary) for row in incidents.itertuples())


@pytest.mark.parametrize("seed", range(5))
def test_data_in_pieces_gives_the_cases_and_incidents_of_the_whole(workspace, seed):
    random = np.random.default_rng(seed)
    movements = [
        (
            *SERIES[random.integers(4)],
            start,
            start + random.integers(0, 40),
            random.choice([-1, 1]) * random.uniform(3, 30),
        )
        for start in random.integers(40, DAYS, 6)
    ]
    rules = pd.DataFrame([{"metric": "error", "upper": 112}])
    workspace.triage(portfolio(DAYS, *movements, seed=seed), rules=rules, dataset="whole")
    cuts = [0, *sorted(random.choice(range(30, DAYS), 5, replace=False)), DAYS]
    for first, end in pairwise(cuts):
        piece = portfolio(end, *movements, first=first, seed=seed)
        workspace.triage(piece, rules=None if first else rules, dataset="pieces")
    cases, incidents = outcome(workspace, "whole")
    assert len(cases) > 2
    assert outcome(workspace, "pieces") == (cases, incidents)


@pytest.fixture
def rebuilt(workspace, monkeypatch):
    """The series and days of the cases whose evidence is built after a first import."""
    stored = [(model, metric, number) for model, metric in SERIES for number in (50, 70)]
    workspace.triage(portfolio(80), alerts=alerts(*stored))
    seen, build = [], datasets.build_evidence

    def watched(world, case):
        seen.append((case.key.model, case.key.metric, pd.Timestamp(case.as_of, unit="us").date().isoformat()))
        return build(world, case)

    monkeypatch.setattr(datasets, "build_evidence", watched)
    return seen


def test_a_longer_file_builds_evidence_only_for_new_cases(workspace, rebuilt):
    workspace.triage(portfolio(90), alerts=alerts(("fraud", "error", 85)))
    assert rebuilt == [("fraud", "error", day(85))]


def test_a_corrected_value_rebuilds_the_later_cases_that_can_see_it_and_no_others(workspace, rebuilt):
    corrected, none = portfolio(80, ("fraud", "error", 68, 68, 30)), alerts(("fraud", "error", 50))
    with pytest.warns(UserWarning, match="Replaced 1 stored observation"):
        workspace.triage(corrected, alerts=none)
    assert sorted(rebuilt) == [(*key, day(70)) for key in sorted(SERIES) if key != ("churn", "delay")]
    stored = [(model, metric, number) for model, metric in SERIES for number in (50, 70)]
    workspace.triage(corrected, alerts=alerts(*stored), dataset="afresh")
    assert outcome(workspace, "triage") == outcome(workspace, "afresh")


def test_a_model_that_the_daily_files_lack_is_a_live_incident(workspace):
    workspace.triage(portfolio(60))
    for number in range(60, 65):
        workspace.triage(portfolio(number + 1, first=number, series=SERIES[:2]))
    row = workspace.incidents("triage").iloc[0]
    assert (row.models, len(row.case_ids), row.course, row.needs_attention) == (["churn"], 2, "ongoing", True)


def test_detection_takes_in_a_model_that_had_only_alerts_and_leaves_the_others_to_theirs(workspace):
    steps = [(*key, 70, None, 30) for key in SERIES]
    workspace.triage(portfolio(80, *steps), alerts=alerts(("fraud", "error", 30), ("churn", "error", 30)))
    workspace.triage(portfolio(80, series=[("other", "error")]))
    workspace.triage(rules=pd.DataFrame([{"metric": "error", "upper": 112}]))
    assert len(workspace.cases("triage").query("model != 'other'")) == 2
    workspace.triage(portfolio(80, *steps, series=SERIES[:2]))
    cases = workspace.cases("triage")
    assert list(cases.model[cases.as_of == day(70)]) == ["fraud", "fraud"]
