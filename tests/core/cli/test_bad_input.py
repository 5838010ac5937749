import pytest

from support.workspaces import case_ids, metrics_csv

FILES = {
    "no time column": (b"model,value\nfraud,0.5\nfraud,0.6\n", "time"),
    "empty": (b"", "empty"),
    "header only": (b"timestamp,value\n", "no rows"),
    "binary": (bytes(range(256)) * 8, "text"),
    "no numbers": (b"timestamp,value\n2026-01-01,high\n2026-01-02,low\n", "number"),
    "absent": (None, "no such file"),
}
COMMANDS = {
    "run --dataset nope --name r": 'no dataset "nope"',
    "run --dataset risk --name first": "already exists",
    "run --dataset risk --name r --trials 0": "--trials cannot be 0",
    "run --dataset risk --name r --withhold weather": "Choose from: metric_snapshot",
    "run --dataset risk --name r --provider nope": 'no provider "nope"',
    "run --dataset risk --name r --architecture nope": "single-shot",
    "run --dataset risk": "--name",
    "score nope": "The runs are: first",
    "decide nope CASE --action approve --reviewer Risk": 'no run "nope"',
    "decide first nope --action approve --reviewer Risk": 'case "nope"',
    "decide first CASE --action approve --reviewer Risk --trial 2": "in trial 2",
    "decide first CASE --action reject --reviewer Risk": "give the reason",
    "decide first CASE --action revise --reviewer Risk --note n --verdict maybe": "anomaly or no-anomaly",
    "export findings nope --output out.csv": 'no run "nope"',
    "export cases": "name the dataset",
    "export cases risk --output absent/out.csv": "Cannot write",
    "export cases risk --output workspace/decisions.duckdb": "workspace's databases",
    "generate --dataset d --cases 0": "at least one case",
    "generate --dataset d --seed 1 --fresh": "leave out --seed",
    "audit verify --head abc": "64 hexadecimal",
    "triage": "at least one metrics file",
    "triage good.csv --sample": "its own files",
    "triage good.csv --dataset first": 'belongs to the dataset "risk"',
    "import good.csv --dataset d --column value": "ROLE=NAME",
    "import good.csv --dataset d --events good.csv": "text",
    "import good.csv --dataset d --timezone Mars/Base": "Mars/Base",
    "triag": "Did you mean 'triage'",
}


def assert_refused(outcome, message):
    assert (outcome.code, outcome.out, outcome.err.count("\n")) == (2, "", 1), outcome
    assert message.lower() in outcome.err.lower()


@pytest.mark.parametrize("command", ["import", "triage"])
@pytest.mark.parametrize("problem", FILES)
def test_a_bad_file_is_refused_before_there_is_a_workspace(cli, tmp_path, command, problem):
    content, message = FILES[problem]
    (tmp_path / "good.csv").write_text(metrics_csv())
    if content is not None:
        (tmp_path / "bad.csv").write_bytes(content)
    refused = cli(command, "good.csv", "bad.csv", "--dataset", "d")
    assert_refused(refused, message)
    assert "bad.csv" in refused.err
    assert not (tmp_path / "workspace").exists()


def test_a_bad_command_gets_one_message_and_stores_nothing(cli, reviewed, tmp_path):
    (tmp_path / "good.csv").write_text(metrics_csv())
    case_id = case_ids(reviewed)[0]

    def stored():
        return [database.path.read_bytes() for database in (reviewed.work, reviewed.record)], set(tmp_path.iterdir())

    before = stored()
    for command, message in COMMANDS.items():
        assert_refused(cli(*command.replace("CASE", case_id).split()), message)
        assert stored() == before, command


@pytest.mark.parametrize("folder", ["file", "file/workspace"])
def test_a_workspace_that_cannot_be_written_is_refused(cli, tmp_path, folder):
    (tmp_path / "file").write_text("mine")
    assert_refused(cli("triage", "--sample", "--workspace", folder), "Cannot write to the workspace")
    assert (tmp_path / "file").read_text() == "mine"


@pytest.mark.parametrize("command", ["audit verify", "export decisions"])
def test_a_mistyped_workspace_is_not_taken_for_an_empty_record(cli, tmp_path, command):
    printed = cli(*command.split(), "--workspace", "typo")
    assert (printed.code, "There is no workspace" in printed.err, (tmp_path / "typo").exists()) == (2, True, False)
