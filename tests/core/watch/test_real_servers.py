"""PostgreSQL and Prometheus themselves: paging, empty answers, errors and a restart."""

import time
import zipfile

import httpx2
import numpy as np
import pytest

from casebench.data import clock
from casebench.data.sources.live.sql import SqlSource
from support.portfolio import portfolio
from support.servers import PASSWORD, Postgres, Prometheus
from support.watching import SQL

pytestmark = pytest.mark.slow
RISE = ("fraud", "error", 50, None, 12)


@pytest.fixture(scope="module")
def _cluster():
    with Postgres() as server:
        yield server


@pytest.fixture
def postgres(_cluster, watching):
    _cluster.execute("DROP TABLE IF EXISTS metrics")
    watching.setenv("RISK_DB", _cluster.url)
    return _cluster


def create(postgres, kind="date"):
    postgres.execute(f'CREATE TABLE metrics ("Timestamp" {kind}, model text, metric text, value numeric)')


def insert(postgres, rows):
    postgres.execute("INSERT INTO metrics VALUES (%s, %s, %s, %s)", rows.to_numpy().tolist())


@pytest.mark.parametrize("kind", ["date", "timestamp", "timestamptz"])
def test_postgresql_gives_its_history_and_then_only_what_is_recent(watching, postgres, monkeypatch, kind):
    sizes, read = [], SqlSource.read_answer
    monkeypatch.setattr(
        SqlSource, "read_answer", lambda self, rows, asking: sizes.append(len(rows)) or read(self, rows, asking)
    )
    watching.write(SQL.replace("metrics", "metrics where model::text like '%r%' -- all of them"))
    create(postgres, kind)

    empty = watching.round()
    insert(postgres, portfolio(45))
    watching.round()
    insert(postgres, portfolio(55, RISE, first=45))
    done = watching.round()

    assert (empty["problems"], empty["sources"][0]["health"]) == ([], "working")
    expected = portfolio(55, RISE).query("model == 'fraud' and metric == 'error'").value.tolist()
    assert watching.series()["fraud", "error", "all"].values.tolist() == expected
    assert [each["models"] for each in done["attention"]] == [["fraud"]]
    assert sizes[0] == 4 * 45 and sizes[1] <= 4 * 15


def test_postgresql_failures_are_named_keep_no_secret_and_lose_nothing(watching, postgres, cli, tmp_path):
    outputs = [cli("watch", watching.file)]
    create(postgres)
    insert(postgres, portfolio(30))
    watching.round()
    insert(postgres, portfolio(40, first=30))
    watching.setenv("RISK_DB", postgres.url.replace(PASSWORD, f"{PASSWORD}-wrong"))
    outputs.append(cli("watch", watching.file))
    watching.setenv("RISK_DB", postgres.url)
    postgres.stop()
    outputs.append(cli("watch", watching.file))
    watching.workspace.backup(tmp_path / "backup.zip")
    postgres.start()

    assert watching.round()["problems"] == []
    assert [len(series) for series in watching.series().values()] == [40] * 4
    causes = ['relation "metrics" does not exist', "password authentication failed", "Connection refused"]
    for output, cause in zip(outputs, causes, strict=True):
        assert output.code == 1 and "[[sources]] entry 1" in output.err and cause in output.err
    stored = zipfile.ZipFile(tmp_path / "backup.zip").read("cases.duckdb").decode("latin-1")
    assert "Connection refused" in stored
    for text in (stored, *(output.out + output.err for output in outputs)):
        assert PASSWORD not in text and "watcher" not in text and "127.0.0.1" not in text


def test_a_query_changes_nothing_in_postgresql(watching, postgres):
    create(postgres)
    insert(postgres, portfolio(10))
    watching.write(
        SQL.replace("select * from metrics", "with gone as (delete from metrics returning *) select * from gone")
    )

    assert "refused the query" in watching.round()["problems"][0]
    assert postgres.execute("SELECT count(*) FROM metrics") == [(40,)]


def samples(start, end, step=10):
    return [(second, round(0.8 + 0.001 * (second // step % 7), 3)) for second in range(start, end, step)]


def source(server, query, more=""):
    return f'[[sources]]\nprometheus = "{server.url}"\nquery = "{query}"\nstep = "10s"\nhistory = "2d"\n{more}'


def test_prometheus_is_paged_and_a_restart_loses_nothing(watching):
    now = int(time.time()) // 10 * 10
    start, middle, end = now - 40 * 3600, now - 3 * 3600, now - 3600
    first, second = 'model_auc{model="fraud",instance="a"}', 'model_auc{model="fraud",instance="b"}'
    server = Prometheus()
    server.backfill({first: samples(start, middle), second: samples(start, start + 600)})
    watching.write(source(server, "last_over_time(model_auc[5s])"))
    with server:
        whole = {"query": "model_auc", "start": start, "end": now, "step": 10}
        assert "11,000 points" in httpx2.get(f"{server.url}/api/v1/query_range", params=whole, trust_env=False).text
        assert watching.round()["problems"] == []
        server.stop()
        down = watching.round()
        server.backfill({first: samples(middle, end)})
        server.start()
        up = watching.round()

    assert "Cannot reach Prometheus" in down["problems"][0] and up["problems"] == []
    # The second round's answer has one series only, which would not need its label to be told apart.
    assert sorted(watching.series()) == [("fraud", "model_auc", "instance=a"), ("fraud", "model_auc", "instance=b")]
    series = watching.series()["fraud", "model_auc", "instance=a"]
    np.testing.assert_array_equal(np.column_stack([series.times // clock.SECOND, series.values]), samples(start, end))


def test_prometheus_answers_that_are_empty_refused_or_unnamed(watching):
    now = int(time.time()) // 10 * 10
    server = Prometheus()
    counts = [(second, 20 * n) for n, second in enumerate(range(now - 4000, now - 3000, 10))]
    server.backfill({'model_auc{model="fraud"}': samples(now - 4000, now - 3000), 'calls_total{model="fraud"}': counts})
    elsewhere = source(server, "up").replace(server.url, f"{server.url}/wrong")
    mean = source(server, "avg(model_auc)", 'name = "all models"\nmetric = "mean_auc"')
    watching.write(
        source(server, "no_such_metric"), source(server, "avg(("), elsewhere, mean, source(server, "calls_total")
    )
    with server:
        done = watching.round()

    assert [each["health"] for each in done["sources"]] == ["working", "failing", "failing", "working", "working"]
    assert "entry 2 (Prometheus: avg((): Prometheus refused the query" in done["problems"][0]
    assert "entry 3" in done["problems"][1] and "HTTP 404" in done["problems"][1]
    assert sorted(watching.series()) == [("all models", "mean_auc", "all"), ("fraud", "calls_total per second", "all")]
    assert watching.series()["fraud", "calls_total per second", "all"].values[0] == 2
