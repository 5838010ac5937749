import re
from pathlib import Path

import pytest

import casebench
from casebench.core import keywords
from casebench.core.cli.sources import Sources
from casebench.core.domain.spec import RunSpec
from support.workspaces import metrics_csv

DOCS = Path(__file__).parents[1] / "docs" / "reference.md"


def test_the_example_in_the_docs_works(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    names = {}
    exec("\n".join(re.findall(r"```python\n(.*?)```", DOCS.read_text(encoding="utf-8"), re.DOTALL)), names)
    workspace, attention = names["workspace"], names["attention"]
    assert "auto_dismissed" not in set(attention.disposition)
    assert workspace.decisions().case_id.tolist() == [attention.case_id[0]]
    assert workspace.verify() == {"ok": True, "entries": 1, "head": names["head"], "problem": None}
    assert len(workspace.findings("first")) == workspace.score("first")["escalation_rate"]["n"] == 60


def test_an_import_warns_and_its_cases_come_back_with_real_times(tmp_path):
    workspace = casebench.Workspace(tmp_path / "workspace")
    (tmp_path / "m.csv").write_text(metrics_csv() + "2026-01-01,fraud,error,0.051\n")
    with pytest.warns(UserWarning, match="Averaged"):
        assert workspace.import_files(tmp_path / "m.csv", dataset="risk", cases="latest")["new_cases"] == 1
    assert workspace.cases("risk").as_of[0].isoformat() == "2026-03-01T00:00:00+00:00"
    with pytest.raises(casebench.InputError, match='no run "nope"'):
        workspace.findings("nope")


def test_a_triage_that_finds_nothing_returns_an_empty_table(tmp_path):
    (tmp_path / "m.csv").write_text(metrics_csv(days=40))
    attention = casebench.Workspace(tmp_path / "workspace").triage(tmp_path / "m.csv")
    assert attention.summary.tolist() == []


def test_a_slip_in_a_keyword_or_a_head_is_bad_input(reviewed):
    workspace = casebench.Workspace(reviewed.folder)
    with pytest.raises(casebench.InputError, match='no option "event"'):
        workspace.import_files("metrics.csv", dataset="risk", event="notes.csv")
    with pytest.raises(casebench.InputError, match="--withhold cannot be 'notes'"):
        workspace.run("risk", "second", withheld="notes")
    with pytest.raises(casebench.InputError, match="64 hexadecimal"):
        workspace.verify("typo")


def test_the_keywords_are_those_of_the_commands_and_the_package_lists_its_names():
    assert keywords.RunKeywords.__annotations__.keys() == RunSpec.model_fields.keys()
    assert keywords.ImportKeywords.__annotations__.keys() == Sources.__annotations__.keys()
    assert set(casebench.__all__) <= set(dir(casebench))
