"""A dataset under the name of another dataset's run. "first" is a run on "risk"."""

import pytest

from casebench.core.domain.spec import RunSpec
from casebench.core.runs.runner import execute_run
from casebench.core.store.datasets import list_datasets
from casebench.core.store.runs import list_runs
from casebench.core.store.series import load_world
from casebench.core.store.watching import source_states
from casebench.core.workflows.triage import add_release_note
from casebench.data.errors import InputError
from casebench.data.series import Event
from support.logs import log_csv
from support.workspaces import START, import_days, metrics_csv

REFUSAL = 'The run "first" belongs to the dataset "risk"'


def stored(store):
    return list_datasets(store), list_runs(store), source_states(store), store.record.rows("FROM entries")


@pytest.mark.parametrize(
    "command",
    [
        "generate --dataset first --cases 2",
        "import m.csv --dataset first",
        "import m.csv --dataset first --dry-run",
        "import-predictions log.csv --reference before.csv --score score --dataset first",
        "triage m.csv --dataset first",
        "watch watch.toml --once",
    ],
)
def test_a_command_refuses_before_it_stores_anything(cli, reviewed, tmp_path, command):
    (tmp_path / "m.csv").write_text(metrics_csv())
    (tmp_path / "before.csv").write_bytes(log_csv([0, 1]))
    (tmp_path / "log.csv").write_bytes(log_csv([2, 3]))
    (tmp_path / "watch.toml").write_text('dataset = "first"\n[[sources]]\nfiles = "m.csv"\n')
    before = stored(reviewed)
    refused = cli(*command.split(), *["--window-rows", "200"] * ("--score" in command))
    assert refused.code == 2 and REFUSAL in refused.err, refused
    assert stored(reviewed) == before


def test_the_python_interface_refuses_too(reviewed, workspace):
    before = stored(reviewed)
    with pytest.raises(InputError, match=REFUSAL):
        workspace.generate("first", cases=2)
    assert stored(reviewed) == before


def test_a_recording_opens_whole_under_such_a_name(cli, reviewed):
    assert cli("generate", "--dataset", "exam", "--cases", 2, "--workspace", "other").code == 0
    assert cli("run", "--dataset", "exam", "--name", "theirs", "--workspace", "other").code == 0
    assert cli("save", "theirs", "--output", "saved", "--workspace", "other").code == 0
    assert cli("open", "saved", "--dataset", "first").code == 0
    assert [(run.name, run.dataset, run.done) for run in list_runs(reviewed)] == [
        ("first", "risk", 2),
        ("theirs", "first", 2),
    ]


def test_a_dataset_whose_name_a_run_took_later_still_takes_imports_and_notes(reviewed):
    import_days(reviewed, dataset="second")
    taken = execute_run(reviewed, "second", "risk", RunSpec())
    assert import_days(reviewed, alerts=(58,), dataset="second").new_cases == 1
    add_release_note(reviewed, "second", Event(START, "Retrained"), "Risk")
    assert [event.text for event in load_world(reviewed, "second", "second").events] == ["Retrained"]
    assert list_runs(reviewed)[-1] == taken
