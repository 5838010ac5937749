import json

import pytest

from casebench.core.checks import suite
from casebench.core.lab.defects import DEFECTS
from casebench.core.lab.examiners import AS_WRITTEN, examine


@pytest.fixture(scope="module")
def examination():
    return examine(cases=24, seed=3)


def test_every_kind_of_defect_is_planted(examination):
    assert {row.defect for row in examination.defects} == {defect.name for defect in DEFECTS}


def test_clean_findings_pass_in_every_wording(examination):
    assert [(row.findings, row.objected) for row in examination.controls] == [(24, 0)] * 4


def test_each_defect_in_the_analysts_findings_is_caught_by_the_check_meant_for_it(examination):
    rows = [row for row in examination.defects if row.meant_for and row.wording == AS_WRITTEN]
    assert [row.defect for row in rows if row.by_check[row.meant_for].value < 1] == []


def test_a_reversed_verdict_passes_the_checks_and_only_the_reviewer_sees_it(examination):
    row = next(row for row in examination.defects if row.defect == "Anomaly dismissed, grounding sound")
    assert (row.meant_for, row.objected) == (None, 0)
    assert row.reviewer.value > 0.3


def test_a_broken_check_shows_as_one_that_catches_nothing(reviewed, monkeypatch):
    monkeypatch.setattr(suite, "ungrounded_numbers", lambda *_: ())
    assert {row.objected for row in examine(reviewed, "first").defects if row.defect.startswith("Prose")} == {0}


def test_the_command_examines_a_runs_cases(reviewed, cli):
    assert json.loads(cli("examine", "first", "--json").out)["cases"] == 2
    assert "Defect that no check can see" in cli("examine", "first", "--cases", 1).out
    assert "at least one case" in cli("examine", "--cases", 0).err
