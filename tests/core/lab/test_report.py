import json
import re

import pytest

from casebench import Workspace
from casebench.core.lab import report
from casebench.core.render.report import check_output
from casebench.data import clock

MARKUP = "<script>alert(1)</script>"


def reported(folder):
    workspace = Workspace(folder / "workspace")
    workspace.generate("exam", cases=10)
    workspace.generate("traps", cases=4, challenge=True)
    workspace.run("exam", "sound")
    workspace.run("exam", MARKUP, faults=1, review_agent="none")
    workspace.run("traps", "trapped")
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(report, "COUNTERFACTUAL_CASES", 3)
        data = workspace.report("sound", "trapped", MARKUP, output=folder / "r.html")
    return workspace, data, (folder / "r.html").read_text("utf-8"), (folder / "r.json").read_text("utf-8")


@pytest.fixture(scope="module")
def made(tmp_path_factory):
    return reported(tmp_path_factory.mktemp("report"))


def test_the_same_runs_give_the_same_bytes_in_another_workspace_a_year_later(made, tmp_path, monkeypatch):
    now = clock.now
    monkeypatch.setattr(clock, "now", lambda: now() + 400 * 86_400 * 10**6)
    assert reported(tmp_path)[2:] == made[2:]


def test_the_page_stands_alone_and_names_stay_text(made):
    _, data, page, beside = made
    assert json.loads(beside) == data
    assert not re.search(r"<script|<link|<img|src=|href=|https?:|url\(", page)
    assert "&lt;script&gt;alert(1)" in page
    assert "<svg" in page
    assert page.index("is right on") < page.index("not a language model") < page.index("<h2>")


def test_a_challenge_set_is_reported_apart(made):
    parts = [(part["kind"], [run["run"] for run in part["runs"]]) for part in made[1]["datasets"]]
    assert parts == [("representative", ["sound", MARKUP]), ("challenge", ["trapped"])]


def test_the_table_of_tasks_counts_what_the_runs_did(made):
    workspace, data, *_ = made
    tasks = data["datasets"][0]["tasks"]
    escalated = sum((workspace.findings(run)["disposition"] == "escalated").sum() for run in ("sound", MARKUP))
    assert [(task["times"], task["passed"]) for task in tasks if task["task"] == "Route cases"] == [(20, escalated)]
    assert [task["times"] for task in tasks if task["task"] == "Audit findings"] == [10]
    assert any(task["passed"] < task["times"] for task in tasks if task["task"] == "Check findings")


def test_runs_without_labels_get_a_report_that_says_so(reviewed, cli, tmp_path):
    assert "No case has a known answer" in cli("report", "first").out
    assert "Nothing: there are no labels" in (tmp_path / "report.html").read_text("utf-8")


@pytest.mark.parametrize(
    ("arguments", "message"),
    [(["x"], 'no run "x"'), (["x", "--output", "r.json"], "end in .html"), (["x", "--output", "a/r.html"], "folder")],
)
def test_a_report_that_cannot_be_made_says_why(cli, arguments, message):
    outcome = cli("report", *arguments)
    assert outcome.code == 2
    assert message in outcome.err


def test_a_report_needs_no_prompt_file_and_replaces_no_json_but_its_own(reviewed, cli, tmp_path):
    prompt, metrics = tmp_path / "my_prompt.md", tmp_path / "metrics.json"
    prompt.write_text("Be careful.")
    assert cli("run", "--dataset", "risk", "--name", "own", "--prompt", prompt, "--limit", 1).code == 0
    prompt.unlink()
    metrics.write_text('[{"value": 1}]')
    assert "which is no report" in cli("report", "own", "--output", "metrics.html").err
    assert (metrics.read_text(), (tmp_path / "metrics.html").exists()) == ('[{"value": 1}]', False)
    assert cli("report", "own").code == 0
    assert "my_prompt.md" in (tmp_path / "report.html").read_text("utf-8")
    check_output(tmp_path / "report.html")
