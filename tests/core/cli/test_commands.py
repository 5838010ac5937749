import json
import os
import re
import subprocess
import sys
from importlib.metadata import version

import pytest

from casebench.core.cli.commands import COMMANDS, with_default_command
from casebench.core.cli.terminal import say_table
from casebench.core.domain.spec import RunSpec
from casebench.core.evaluation import reports
from casebench.core.review.decisions import list_decisions
from casebench.core.store.runs import get_run
from casebench.core.store.series import load_world
from casebench.data import clock
from support.workspaces import case_ids, metrics_csv

CASEBENCH = [sys.executable, "-m", "casebench.core.cli"]


def listed_cases(text):
    return re.findall(r"Case (\w+)\. Owner", text)


def test_triage_says_what_needs_attention_and_can_be_repeated(cli):
    first = cli("triage", "--sample")
    assert first.code == 0
    for words in ("credit_risk / auc", "Owner: Credit Risk Analytics", "not a language model", "casebench app"):
        assert words in first.out
    urgent, *others = listed_cases(first.out)
    assert cli("decide", "sample", urgent, "--action", "approve", "--reviewer", "Risk").code == 0
    again = cli("triage", "--sample")
    assert "(0 new)" in again.out
    assert "1 already decided" in again.out
    assert listed_cases(again.out) == others


def test_triage_of_a_calm_file_says_so_and_takes_in_a_longer_one(cli, tmp_path):
    (tmp_path / "m.csv").write_text(metrics_csv(days=45))
    assert "Nothing needs attention." in cli("triage", "m.csv").out
    assert json.loads(cli("score", "triage", "--json").out)["escalation_rate"]["value"] is None
    (tmp_path / "m.csv").write_text(metrics_csv(days=60))
    assert len(listed_cases(cli("triage", "m.csv").out)) == 1


def test_the_import_options_reach_the_importer(cli, store, tmp_path):
    (tmp_path / "m.csv").write_text("Wann;Fehler;Anderes\n03/04/2026 12:00;1,234;5\n04/04/2026 12:00;1,235;6\n")
    options = "--monitored fraud --timezone Europe/Berlin --day-first --decimal , --column value=Fehler --cases latest"
    assert "1 case (1 new)" in cli("import", "m.csv", "--dataset", "d", *options.split()).out
    [series] = load_world(store, "d", "d").series
    assert (series.key.model, clock.to_iso(series.times[0]), series.values[0]) == (
        "fraud",
        "2026-04-03T10:00:00Z",
        1.234,
    )


def test_generate_run_resume_list_and_score(cli, store):
    assert cli("generate", "--dataset", "exam", "--cases", 12, "--seed", 3).code == 0
    run = ("run", "--dataset", "exam", "--name", "r")
    options = "--architecture single-shot --review-agent none --tool-budget 2 --trials 2 --limit 10 --withhold recovery"
    assert cli(*run, *options.split(), "--anomaly-confidence", 0.7, "--dismissal-confidence", 0.9).code == 0
    assert get_run(store, "r").spec == RunSpec(
        architecture="single-shot",
        review_agent="none",
        tool_budget=2,
        trials=2,
        limit=10,
        withheld=("recovery",),
        anomaly_confidence=0.7,
        dismissal_confidence=0.9,
    )
    assert [cli(*run, *more).code for more in ([], ["--resume"], ["--new"], ["--resume", "--trials", 3])] == [
        2,
        0,
        0,
        2,
    ]
    assert "20 of 20" in cli("runs").out
    assert re.search(r"exam +synthetic +12", cli("datasets").out)

    scored = json.loads(cli("score", "r", "--json").out)
    truth = {row["case_id"]: row["anomaly"] for row in jsonl(cli("export", "truth", "exam", "--format", "jsonl"))}
    findings = jsonl(cli("export", "findings", "r", "--format", "jsonl"))
    right = [row["verdict"] == truth[row["case_id"]] for row in findings if truth[row["case_id"]] is not None]
    assert (scored["accuracy"]["value"], scored["accuracy"]["n"]) == (
        pytest.approx(sum(right) / len(right)),
        len(right) / 2,
    )
    assert scored["escalation_rate"]["value"] == pytest.approx(sum(row["escalated"] for row in findings) / 20)
    assert f"{scored['brier']['value']:.3f}" in cli("score", "r").out


def test_simulated_faults_are_labelled_wherever_findings_are_shown(cli, reviewed):
    shown = [cli("run", "--dataset", "risk", "--name", "r", "--faults", 1), cli("runs"), cli("score", "r")]
    assert all("simulated faults" in outcome.out for outcome in (*shown, cli("export", "findings", "r")))


def jsonl(outcome):
    return [json.loads(line) for line in outcome.out.splitlines()]


def test_a_verdict_can_be_spelled_in_several_ways(cli, reviewed):
    spellings = {"anomaly": True, "no-anomaly": False, "TRUE": True, "not_anomaly": False, "yes": True, "false": False}
    revise = ("decide", "first", case_ids(reviewed)[0], "--action", "revise", "--reviewer", "Risk", "--note", "Seen.")
    for spelling in spellings:
        cli(*revise, "--verdict", spelling)
    assert [decision.anomaly for decision in list_decisions(reviewed)] == list(spellings.values())


def test_audit_verify_prints_the_head_and_exits_1_when_the_record_was_changed(cli, reviewed):
    cli("decide", "first", case_ids(reviewed)[0], "--action", "approve", "--reviewer", "Risk")
    head = cli("audit", "verify").out.split()[-1]
    assert head == list_decisions(reviewed)[0].hash
    assert cli("audit", "verify", "--head", head).code == 0
    with reviewed.record.write() as cursor:
        cursor.execute("DELETE FROM entries")
    assert cli("audit", "verify", "--head", head).code == 1


def test_the_workspace_may_stand_before_or_after_the_command(cli):
    cli("--workspace", "there", "generate", "--dataset", "exam", "--cases", 1)
    for arguments in (
        "--workspace there audit verify",
        "--workspace=there audit verify",
        "audit verify --workspace there",
    ):
        assert f"{os.sep}there is intact" in cli(*arguments.split()).out
    assert "exam" in cli("datasets", "--workspace", "there").out
    assert cli("datasets").out == ""


@pytest.mark.parametrize("arguments", ["", "--port 9000", "--workspace run", "--workspace=w --host localhost"])
def test_no_command_means_app(arguments):
    assert with_default_command(arguments.split()) == ["app", *arguments.split()]


def test_every_command_has_help_and_takes_a_workspace(cli):
    for command in COMMANDS:
        assert "--workspace" in cli(*command.split(), "--help").out
    assert cli("--version").out == f"casebench {version('casebench')}\n"


def test_help_loads_no_heavy_library():
    done = subprocess.run(
        [sys.executable, "-X", "importtime", *CASEBENCH[1:], "--help"], capture_output=True, text=True
    )
    loaded = {line.split("|")[-1].strip() for line in done.stderr.splitlines()}
    assert "triage" in done.stdout
    assert loaded & {"typer", "numpy", "pandas", "pydantic", "duckdb", "streamlit", "rich"} == {"typer"}


def test_a_users_text_is_neither_markup_nor_an_escape_sequence(cli, tmp_path):
    (tmp_path / "m.csv").write_text(metrics_csv(model="[bold]fraud[/nothing]"))
    assert "[bold]fraud[/nothing] / error" in cli("triage", "m.csv").out
    refused = cli("score", "\x1b[2Jx\ny").err
    assert r"\x1b[2Jx y" in refused
    assert "\x1b" not in refused


def test_an_unexpected_error_is_one_message_unless_debugging(cli, monkeypatch):
    monkeypatch.setattr(reports, "score_report", lambda *_: 1 / 0)
    failed = cli("score", "r")
    assert (failed.code, failed.err.count("\n")) == (70, 1)
    assert "CASEBENCH_DEBUG=1" in failed.err
    monkeypatch.setenv("CASEBENCH_DEBUG", "1")
    with pytest.raises(ZeroDivisionError):
        cli("score", "r")


def test_a_closed_pipe_is_quiet(reviewed):
    command = [*CASEBENCH, "export", "evidence", "risk", "--workspace", reviewed.folder]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE) as process:
        process.stdout.close()
        assert (process.stderr.read(), process.wait()) == (b"", 141)


def test_progress_is_drawn_only_on_a_terminal(cli, monkeypatch):
    assert "Generating cases" not in cli("generate", "--dataset", "a", "--cases", 1).err
    monkeypatch.setenv("TERM", "xterm")
    monkeypatch.setattr(sys.stderr, "isatty", lambda: True)
    shown = cli("generate", "--dataset", "b", "--cases", 1)
    assert "Generating cases" in shown.err
    assert "\x1b" not in shown.out


def test_wide_characters_keep_a_table_in_line(capsys):
    say_table(["Name", "Cases"], [["模型甲", "1"]])
    assert capsys.readouterr().out == "Name    Cases\n模型甲  1\n"
