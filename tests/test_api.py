import re
from pathlib import Path

import pytest

import casebench
from casebench.core.domain.spec import RunSpec
from casebench.data.terms import flag_of
from support.surface import commands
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
    with pytest.raises(casebench.InputError, match=r"^withheld cannot be 'notes'"):
        workspace.run("risk", "second", withheld="notes")
    with pytest.raises(casebench.InputError, match="64 hexadecimal"):
        workspace.verify("typo")


def test_the_keywords_are_those_of_the_commands_and_the_package_lists_its_names(tmp_path):
    workspace, flags = casebench.Workspace(tmp_path), {path: set(each["options"]) for path, each in commands().items()}

    def keywords(method, *given, **named):
        with pytest.raises(casebench.InputError) as refused:
            method(*given, **named, unknown=1)
        return str(refused.value).partition("Choose from: ")[2].rstrip(".").split(", ")

    of_run, common = keywords(workspace.run, "risk", "new"), {"--dataset", "--workspace"}
    assert set(of_run) >= RunSpec.model_fields.keys()
    assert flags["run"] - set(map(flag_of, of_run)) == {
        *common,
        "--name",
        "--yes",
        "--resume",
        "--new",
        "--no-learning",
        "--retry-failed",
    }
    assert all(f"{name}: " in workspace.run.__doc__ for name in of_run)
    of_import = set(map(flag_of, keywords(workspace.import_files, dataset="risk")))
    assert flags["import"] ^ of_import == {*common, "--cases", "--dry-run", "--month-first"}
    assert set(casebench.__all__) <= set(dir(casebench))
