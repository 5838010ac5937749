import json

import pytest

from casebench.core.agents.briefing import read_tag
from casebench.core.agents.offline.provider import OfflineProvider
from casebench.core.checks import numeric_consistency
from casebench.core.domain.spec import RunSpec
from casebench.core.evaluation.regression import set_membership
from casebench.core.lab.defects import DEFECTS
from casebench.core.lab.examiners import AS_WRITTEN, examine
from casebench.core.runs.runner import execute_run
from casebench.core.workflows.examining import prepare_exam
from casebench.data.errors import InputError
from support.fake_models import MODEL, FakeModels
from support.workspaces import case_ids


@pytest.fixture(scope="module")
def examination():
    return examine(prepare_exam(cases=24, seed=3))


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
    monkeypatch.setattr(numeric_consistency, "ungrounded_numbers", lambda *_: ())
    monkeypatch.setattr(numeric_consistency, "reversed_directions", lambda *_: ())
    assert {
        row.objected for row in examine(prepare_exam(reviewed, "first")).defects if row.defect.startswith("Prose")
    } == {0}


def test_the_command_examines_a_runs_cases(reviewed, cli):
    assert json.loads(cli("examine", "first", "--json").out)["cases"] == 2
    assert "Defect that no check can see" in cli("examine", "first", "--cases", 1).out
    assert "at least one case" in cli("examine", "--cases", 0).err


def test_a_regression_run_is_examined_on_its_own_cases(reviewed):
    last = case_ids(reviewed)[-1]
    set_membership(reviewed, "Risk", [last], member=True)
    execute_run(reviewed, "hard", "risk", RunSpec(regression=True))
    assert [each.question.case_id for _, each in prepare_exam(reviewed, "hard").sound] == [last]


def test_a_live_reviewer_is_the_runs_own_and_is_asked_only_after_consent_and_under_the_cap(
    reviewed, cli, tmp_path, monkeypatch
):
    price = 'as_of = "2026"\ninput = 1\noutput = 2\n'
    (tmp_path / "prices.toml").write_text(f'["{MODEL}"]\n{price}[critic]\n{price}')
    monkeypatch.setenv("CASEBENCH_PRICES", str(tmp_path / "prices.toml"))
    monkeypatch.setenv("CASEBENCH_SERVER_KEY", "dummy-key")
    seen = []
    with FakeModels(answer=lambda request: seen.append(request) or OfflineProvider().complete(request)) as server:
        url = server.url("anthropic")
        spec = RunSpec(
            provider="anthropic", model=MODEL, base_url=url, review_model="critic", withheld=["release_notes"], limit=1
        )
        run = execute_run(reviewed, "live", "risk", spec, provider=OfflineProvider())
        command = ("examine", "live", "--cases", 1)
        unasked, capped = cli(*command), cli(*command, "--yes", "--max-cost", "0.000001")
        with pytest.raises(InputError, match="nobody has confirmed"):
            examine(prepare_exam(reviewed, "live", cases=1))
        assert (unasked.code, capped.code, server.requests) == (2, 3, [])
        report = json.loads(cli(*command, "--yes", "--max-cost", 1, "--json").out)
    assert url in unasked.err
    assert f"1 case, in about {len(seen)} calls" in unasked.err
    assert {body["model"] for body in server.requests} == {"critic"}
    assert {request.system for request in seen} == {run.prompts.reviewer}
    assert not any(
        item["kind"] == "release_notes" for each in seen for item in read_tag("evidence", each.messages[0].text)
    )
    assert report["reviewer"].startswith("the language model critic")
    assert 0 < report["usage"]["cost"] < 1
