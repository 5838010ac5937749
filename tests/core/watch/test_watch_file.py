"""A mistake in the watch file is named by its entry, before anything is fetched."""

import pytest

from casebench import InputError
from casebench.core.watch.file import read_watch
from casebench.data import clock
from casebench.data.sources.live.secrets import without_secrets
from support.watching import NOTIFY, SQL

PROMETHEUS = '[[sources]]\nprometheus = "http://127.0.0.1:9090"\nquery = "model_auc"\nstep = "5m"\n'


def read(tmp_path, text):
    (tmp_path / "watch.toml").write_text(text)
    return read_watch(tmp_path / "watch.toml")


def test_every_kind_of_entry_is_read(tmp_path):
    files = '[[sources]]\nfiles = "exports/*.csv"\nday_first = true\ncolumns = { timestamp = "Week" }\n'
    notify = f'{NOTIFY}owner = "Card Risk"\ndigest = "1d"\n{NOTIFY}digest = false\n'

    watch = read(tmp_path, f'dataset = "risk"\nevery = "15m"\n{SQL}{PROMETHEUS}{files}{notify}')

    assert watch.every == 15 * clock.MINUTE
    labels = ["SQL on RISK_DB: select * from metrics", "Prometheus: model_auc", "Files exports/*.csv"]
    assert [each.label for each in watch.sources] == labels
    assert watch.sources[2].source.reading.columns == {"timestamp": "Week"}
    assert [(each.owner, each.digest) for each in watch.destinations] == [("Card Risk", clock.DAY), (None, None)]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "nothing to do"),
        ("[[sources]\n", "not valid TOML"),
        (f"every = 15\n{SQL}", 'every: write a length of time in quotes, such as "30s"'),
        (f'every = "0m"\n{SQL}', "every: write a length of time"),
        (f'{SQL}[[sources]]\nsql = "select 1"', r"sources\]\] entry 2: url_env is missing"),
        (f'{SQL}overlapp = "1d"', 'entry 1: there is no key "overlapp". Did you mean overlap?'),
        (f'{SQL}files = "*.csv"', "entry 1: a source has either"),
        (f'{SQL}decimal = ";"', "entry 1, decimal: input should be"),
        (SQL + SQL, "entry 2 repeats entry 1"),
        (f'{NOTIFY}severity = "urgent"', r"notify\]\] entry 1, severity: input should be 'low'"),
        (f'consent = {{ model = "m" }}\n{SQL}', "consent.max_cost is missing"),
        (PROMETHEUS.replace("http://", ""), "entry 1: prometheus begins with http"),
        (PROMETHEUS.replace("//", "//me:hunter2@"), "belongs in a variable; name it in prometheus_env"),
        (SQL.replace("RISK_DB", "postgresql://me:hunter2@127.0.0.1/x"), "url_env: write the name of an environment"),
        ('[[notify]]\nurl = "json://me:hunter2@127.0.0.1/"', 'there is no key "url". Did you mean url_env?'),
        (f'link = "https://me:hunter2@127.0.0.1"\n{SQL}', "link: write the workbench's address"),
    ],
)
def test_a_mistake_is_named_without_repeating_a_password(tmp_path, text, message):
    with pytest.raises(InputError, match=message) as refused:
        read(tmp_path, f'dataset = "risk"\n{text}')

    assert "hunter2" not in str(refused.value)


def test_no_piece_of_an_address_survives_but_words_that_contain_one_do():
    address = "postgresql://risk:p%40ss/w0rd@db.internal:5433/prod?sslkey=K3Y-file"
    said = 'at "DB.internal", port 5433: user "risk", p@ss/w0rd, K3Y-file; no table risk_metrics in postgresql'

    assert without_secrets(said, [address]) == (
        'at "[hidden]", port [hidden]: user "[hidden]", [hidden], [hidden]; no table risk_metrics in postgresql'
    )
