"""Files and SQLite: only what is new is fetched, nothing late is lost, and a failure stays with its source."""

import json
import os
import signal
import subprocess
import sys
import threading

import pandas as pd
import pytest

from casebench import Workspace
from casebench.core.store.datasets import get_dataset
from casebench.data.sources.live.files import FilesSource
from casebench.data.sources.live.sql import SqlSource
from support.portfolio import portfolio, the_incident
from support.watching import SQL
from support.workspaces import day

FALL = ("fraud", "error", 50, None, 12)
FILES = '[[sources]]\nfiles = "exports/*.csv"\n'
ERROR = ("fraud", "error", "all")


@pytest.fixture
def fetched(monkeypatch):
    """How many rows each answer to a query had."""
    sizes, read = [], SqlSource.read_answer
    monkeypatch.setattr(
        SqlSource, "read_answer", lambda self, rows, asking: sizes.append(len(rows)) or read(self, rows, asking)
    )
    return sizes


def export(watching, name, rows):
    (watching.folder / "exports").mkdir(exist_ok=True)
    rows.to_csv(watching.folder / "exports" / name, index=False)


def test_rounds_give_the_cases_of_one_import_and_fetch_only_recent_rows(watching, fetched, tmp_path):
    for days in (45, 51, 60):
        done = watching.round(portfolio(days, FALL), days_later=1)
    again = watching.round()

    whole = Workspace(tmp_path / "whole")
    whole.triage(portfolio(60, FALL), dataset="risk")
    assert sorted(watching.workspace.cases("risk").case_id) == sorted(whole.cases("risk").case_id)
    assert [each["models"] for each in done["attention"]] == [["fraud"]]
    assert (again["new_cases"], again["problems"]) == (0, [])
    assert fetched == [4 * 45, 4 * (5 + 6), 4 * (5 + 9), 4 * 5]


@pytest.mark.parametrize(
    ("written", "incremental"),
    [
        (lambda times: times.dt.as_unit("s").astype("int64"), True),
        (lambda times: times.dt.as_unit("ms").astype("int64"), True),
        (lambda times: times.dt.strftime("%b %d, %Y"), False),
    ],
)
def test_times_of_any_spelling_lose_no_row(watching, fetched, written, incremental):
    for days in (25, 35):
        rows = portfolio(days)
        watching.round(rows.assign(timestamp=written(pd.to_datetime(rows.timestamp))))

    assert [len(series) for series in watching.series().values()] == [35] * 4
    assert (fetched[1] < 4 * 35) == incremental


def test_a_row_that_comes_long_after_the_overlap_is_fetched(watching):
    rows = portfolio(40)
    watching.round(rows.drop(index=3))
    watching.round(rows)

    assert len(watching.series()[ERROR]) == 40


def test_a_value_that_is_filled_in_later_is_fetched(watching):
    rows = portfolio(40)
    watching.round(rows.assign(value=rows.value.mask((rows.metric == "error") & (rows.timestamp > day(19)))))
    watching.round(rows)

    assert len(watching.series()[ERROR].observed()) == 40


def test_two_sources_of_one_model_do_not_make_each_other_look_stopped(watching):
    watching.write(*(SQL.replace("metrics", f"metrics where metric = '{name}';") for name in ("error", "delay")))
    watching.round(portfolio(30))
    watching.round(portfolio(45))

    assert not watching.workspace.cases("risk").origin.str.contains("stopped").any()
    assert len(watching.series()[ERROR]) == 45


def test_an_answer_without_a_model_is_named_after_its_source(watching):
    query = "select timestamp, value as auc from metrics where model = 'fraud' and metric = 'error' and ':x' <> '%'"
    watching.write(f'[[sources]]\nname = "scorecard"\nurl_env = "RISK_DB"\nsql = "{query}"')

    assert watching.round(portfolio(20))["problems"] == []
    assert list(watching.series()) == [("scorecard", "auc", "all")]


@pytest.mark.parametrize(
    ("entry", "message"),
    [
        (SQL.replace("metrics", "metrix"), "The database refused the query: no such table: metrix."),
        (SQL.replace("select * from", "drop table"), "The database refused the query"),
        (SQL.replace("*", "model, value"), "add columns = { timestamp = "),
        (SQL.replace("RISK_DB", "UNSET_DB"), "The environment variable UNSET_DB is not set."),
        (SQL.replace("RISK_DB", "MISSING_DB"), "There is no SQLite file at the path in MISSING_DB."),
        (SQL.replace("RISK_DB", "NONSENSE_DB"), "NONSENSE_DB holds no URL that SQLAlchemy knows"),
        (SQL.replace("RISK_DB", "DRIVERLESS_DB"), "The database's driver, pymssql, is not installed."),
        (FILES, 'No file matches "exports/*.csv"'),
    ],
)
def test_a_failing_source_is_named_and_stops_no_other(watching, entry, message):
    watching.setenv("MISSING_DB", "sqlite:///missing.db")
    watching.setenv("NONSENSE_DB", "hunter2")
    watching.setenv("DRIVERLESS_DB", "mssql+pymssql://me:hunter2@127.0.0.1:1/x")
    watching.write(entry, SQL)

    done = watching.round(portfolio(12))

    [problem] = done["problems"]
    assert problem.startswith("[[sources]] entry 1 (") and message in problem and "hunter2" not in problem
    assert [each["health"] for each in done["sources"]] == ["failing", "working"]
    assert len(watching.series()) == 4 and not (watching.folder / "missing.db").exists()


def test_a_source_that_hangs_is_left_behind(watching, monkeypatch):
    release = threading.Event()
    monkeypatch.setattr(FilesSource, "fetch", lambda *_: release.wait())
    watching.write(f'{FILES}timeout = "1s"', SQL)

    done = watching.round(portfolio(12))
    release.set()

    assert "It gave no answer in 1 second" in done["problems"][0]
    assert len(watching.series()) == 4


def test_a_bad_file_holds_up_no_other_and_is_read_once_it_is_mended(watching):
    watching.write(FILES)
    export(watching, "a.csv", portfolio(20))
    export(watching, "b.csv", portfolio(25, first=20).assign(value="oops"))

    assert "b.csv" in watching.round()["problems"][0]
    assert len(watching.series()[ERROR]) == 20

    export(watching, "b.csv", portfolio(25, first=20))
    assert watching.round()["problems"] == []
    assert len(watching.series()[ERROR]) == 25


def test_the_newer_of_two_files_counts_and_an_unchanged_one_is_not_read_again(watching):
    watching.write(FILES)
    export(watching, "z.csv", portfolio(20))
    os.utime(watching.folder / "exports" / "z.csv", (1e9, 1e9))
    export(watching, "a.csv", portfolio(21, first=19).assign(value=100.5))
    watching.round()
    (watching.folder / "exports" / "a.csv").unlink()
    watching.round()

    assert watching.series()[ERROR].values[-2:].tolist() == [100.5, 100.5]


def hosts(days, names=("web1", "web2")):
    rows = [(day(n), name, 10 * place + n % 7 + n / 100) for n in days for place, name in enumerate(names)]
    return pd.DataFrame(rows, columns=["date", "host", "latency"])


def lengths(watching):
    return {(model, segment): len(one) for (model, _, segment), one in watching.series().items()}


def test_dated_files_extend_one_model_and_leave_its_options_and_its_undo(watching):
    watching.write(FILES)
    export(watching, "shop_2026-01-10.csv", hosts(range(10)))
    export(watching, "shop_2026-01-17.csv", hosts(range(10, 17)))
    watching.round()
    watching.workspace.import_files(watching.folder / "exports" / "shop_2026-01-17.csv", dataset="risk", day_first=True)
    export(watching, "shop_2026-01-24.csv", hosts(range(17, 24), ["web1"]))
    assert watching.round()["sources"][0]["error"] is None
    assert lengths(watching) == {("shop_2026-01-10", "web1"): 24, ("shop_2026-01-10", "web2"): 17}
    assert get_dataset(watching.store, "risk").remembered.options == {"day_first": True}

    export(watching, "shop_2026-01-24 (1).csv", hosts(range(17, 24), ["web1"]))
    watching.round()
    watching.workspace.undo_import("risk")
    watching.round()
    assert set(lengths(watching).values()) == {17}


def test_a_file_in_doubt_holds_up_no_other_and_waits_for_an_answer(watching):
    watching.write(FILES)
    export(watching, "shop.csv", hosts(range(10)))
    watching.round()
    export(watching, "latest_2026-01-12.csv", hosts(range(12)))
    export(watching, "other.csv", portfolio(20))
    for _ in range(2):
        assert 'repeats the values of "shop", so it was left out' in watching.round()["problems"][0]
    assert (lengths(watching)["shop", "web1"], len(watching.series()[ERROR])) == (10, 20)

    watching.workspace.import_files(
        watching.folder / "exports" / "latest_2026-01-12.csv", dataset="risk", monitored="shop"
    )
    export(watching, "latest_2026-01-15.csv", hosts(range(15)))
    assert watching.round()["problems"] == []
    assert lengths(watching)["shop", "web1"] == 15


def test_a_silent_source_becomes_one_incident_that_ends_when_its_data_comes(watching):
    watching.round(portfolio(40))

    assert watching.round(days_later=2)["attention"] == []
    done = watching.round(days_later=3)

    [incident] = done["attention"]
    origins = watching.workspace.cases("risk").set_index("case_id").origin[incident["case_ids"]]
    assert done["sources"][0]["health"] == "silent" and "has stopped giving new data" in origins.iloc[-1]
    assert watching.round(days_later=1)["new_cases"] == 0

    done = watching.round(portfolio(46))
    assert (done["sources"][0]["health"], done["attention"]) == ("working", [])


def test_a_watch_fetches_everything_again_into_a_dataset_that_was_deleted(watching):
    watching.round(portfolio(30))
    watching.workspace.delete_run("risk", confirm=True)
    watching.workspace.delete_dataset("risk", confirm=True)
    watching.round()

    assert len(watching.series()[ERROR]) == 30


def test_the_command_says_what_it_did_and_exits_1_on_a_failure(watching, cli):
    watching.table(portfolio(60, FALL))
    done = cli("watch", watching.file)

    assert done.code == 0 and "New data from 1 of 1 source" in done.out and "1 incident needs attention" in done.out

    watching.write(SQL, FILES, top='every = "1h"')
    done = cli("watch", watching.file, "--once", "--json")

    assert done.code == 1 and "Error: [[sources]] entry 2 (Files exports/*.csv): No file matches" in done.err
    assert (
        json.loads(done.out)["attention"][0]["incident_id"]
        == the_incident(watching.workspace, dataset="risk").incident_id
    )


@pytest.mark.slow
def test_on_a_schedule_it_goes_on_until_it_is_told_to_stop(watching):
    watching.write(SQL, top='every = "1s"')
    command = [sys.executable, "-m", "casebench.core.cli", "watch", watching.file, "--workspace", watching.store.folder]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL, text=True) as job:
        assert "New data from 0 of 1 source" in job.stdout.readline()
        watching.table(portfolio(60, FALL))
        next(line for line in job.stdout if "1 incident needs attention" in line)
        job.send_signal(signal.SIGTERM)

        assert job.wait() == 0
