import numpy as np
import pandas as pd
import pytest

from casebench.data.errors import InputError
from casebench.data.sources import ImportOptions, LooksLikeLog, Upload, find_cases, merge_world, read_files

DAYS = pd.date_range("2026-03-02", periods=30)
NOISE = np.random.default_rng(0).normal(size=30).round(3)


def rows(level=10, late="0s", days=slice(None), **columns):
    return pd.DataFrame({"time": DAYS + pd.Timedelta(late), "load": level + NOISE, **columns})[days]


def upload(*parts, name="m.csv"):
    return Upload(name, pd.concat(parts).to_csv(index=False).encode())


def read(*parts, **options):
    return read_files([upload(*parts)], options=ImportOptions(**options))


def lengths(reading):
    return {one.key.segment: len(one) for one in reading.series}


def warnings(notes):
    return " ".join(note.text for note in notes if note.level == "warning")


@pytest.mark.parametrize("late", ["0s", "7s", "12h"])
@pytest.mark.parametrize(("column", "one", "other"), [("host", "a", "b"), ("desk", "a", "b"), ("item_id", 7, 12)])
def test_a_column_that_tells_series_apart_names_segments(column, one, other, late):
    reading = read(rows(10, **{column: one}), rows(70, late, **{column: other}))
    assert {s.key[1:]: s.values.tolist() for s in reading.series} == {
        ("load", str(one)): (10 + NOISE).tolist(),
        ("load", str(other)): (70 + NOISE).tolist(),
    }
    assert (reading.layouts[0].apart, warnings(reading.notes)) == ((column,), "")


def test_hosts_are_told_apart_also_at_one_level_at_one_time_and_when_one_is_new():
    assert lengths(read(*(rows(10, f"{n}s", desk=f"d{n}") for n in range(10)))) == {f"d{n}": 30 for n in range(10)}
    assert lengths(read(rows(10, days=slice(1), desk="a"), rows(70, days=slice(1), desk="b"))) == {"a": 1, "b": 1}
    assert lengths(read(rows(10, host="a"), rows(70, days=slice(29, 30), host="b"))) == {"a": 30, "b": 1}


def test_several_columns_and_plain_numbers_join_the_segment_but_no_needless_one():
    parts = [
        rows(n, segment="eu", lane=n % 2, desk="ab"[n // 2], ticket=[f"t{n}-{k}" for k in range(30)]) for n in range(4)
    ]
    assert lengths(read(*parts)) == {f"eu, desk={desk}, lane={lane}": 30 for desk in "ab" for lane in (0, 1)}
    rollout = [rows(n, host=host, version=["v1"] * n + ["v2"] * (30 - n)) for n, host in ((9, "a"), (20, "b"))]
    assert lengths(read(*rollout)) == {"a": 30, "b": 30}


@pytest.mark.parametrize(
    "columns",
    [
        {"run_id": [f"r{n}" for n in range(30)]},
        {"comment": [f"note {n}" if n % 3 else "" for n in range(30)]},
        {"version": np.repeat(["v1", "v2", "v3"], 10)},
        {"status": np.where(NOISE > 0.8, "high", "fine")},
        {"host": np.random.default_rng(1).choice(["a", "b", "c"], 30)},
        {"analyst": ["Ann", "Bo"] * 15},
        {"when": DAYS.day_name()},
    ],
    ids=lambda columns: next(iter(columns)),
)
def test_a_column_that_only_describes_rows_splits_nothing(columns):
    assert lengths(read(rows(**columns))) == {"all": 30}


def test_office_hours_are_one_series_and_hosts_that_take_turns_are_two():
    hours = pd.date_range("2026-03-02", periods=30, freq="bh")
    assert lengths(read(rows(half=hours.strftime("%p"), slot=hours.strftime("h%H")).assign(time=hours))) == {"all": 30}
    assert lengths(read(rows(host=["a", "b"] * 15))) == {"a": 15, "b": 15}


def test_a_handover_or_a_rerun_is_averaged_and_its_column_named():
    handover = read(rows(10, days=slice(16), version="v1"), rows(12, days=slice(14, 30), version="v2"))
    assert lengths(handover) == {"all": 30}
    assert 'differ in "version"' in warnings(handover.notes) and "Averaged" in warnings(handover.notes)
    runs = [rows(n, host=host, run_id=[f"r{k}" for k in range(30)]) for n, host in enumerate("ab")]
    assert lengths(read(*runs, rows(5, days=slice(1), host="a", run_id="again"))) == {"a": 30, "b": 30}
    assert lengths(read(rows(10, version="v1"), rows(12, version="v2"))) == {"v1": 30, "v2": 30}


def test_a_metric_of_whole_numbers_is_not_taken_for_a_name():
    counts = np.random.default_rng(2).integers(0, 6, (2, 30))
    reading = read(rows(10, faults=counts[0]), rows(12, faults=counts[1]))
    assert [one.key[1:] for one in reading.series] == [("faults", "all"), ("load", "all")]


def test_mlflow_runs_with_one_value_each_are_one_series():
    runs = pd.DataFrame({"run_id": [f"r{n}" for n in range(30)], "key": "auc", "step": 0, "timestamp": DAYS})
    assert lengths(read(runs.assign(value=NOISE))) == {"all": 30}
    assert lengths(read(runs.assign(value=NOISE, run_id=np.repeat(["a", "b"], 15)))) == {"a": 15, "b": 15}


def test_a_column_that_separates_only_by_chance_or_into_too_many_is_refused_by_name():
    labels = np.random.default_rng(3).choice(["x", "y"], (2, 30))
    with pytest.raises(InputError, match='differ in "mood", but that does not sort them into series'):
        read(rows(10, mood=labels[0]), rows(12, mood=labels[1]))
    items = pd.DataFrame({"time": DAYS[:2].repeat(1001), "sku": [*range(1001)] * 2, "load": np.arange(2002) / 7})
    with pytest.raises(InputError, match=r'1,001 segments; .* pass --dimension "sku"'):
        read(items)


def test_each_host_has_its_own_repeated_hour_and_unit():
    text = "time,host,value\n" + "".join(
        f"2025-10-26 {clock},{host},{n}{unit}\n"
        for n, clock in enumerate(["00:30", "01:30", "02:30", "02:30", "03:30"], 1)
        for host, unit in (("a", " ms"), ("b", " kB"))
    )
    reading = read_files([Upload("m.csv", text.encode())], options=ImportOptions(timezone="Europe/Berlin"))
    assert [one.values.tolist() for one in reading.series] == [[1, 2, 3, 4, 5], [1000, 2000, 3000, 4000, 5000]]


def test_files_with_one_host_each_name_their_segments_alike():
    def together(*files, **more):
        return lengths(read_files(files, options=ImportOptions(monitored="m"), **more))

    a, b = upload(rows(10, host="a")), upload(rows(70, "7s", host="b"))
    assert together(a, b) == {"a": 30, "b": 30}
    assert together(a, upload(rows(70, host="b"), rows(40, host="c"))) == {"a": 30, "b": 30, "c": 30}
    assert together(a, usual_apart=["Host"]) == {"a": 30}
    exports = upload(rows(days=slice(20), export="first")), upload(rows(days=slice(5, 30), export="second"))
    assert together(*exports) == {"all": 30}


def test_a_control_byte_is_refused_by_its_row_only_where_it_matters():
    assert lengths(read(rows(comment=["bell\x07", *["fine"] * 29]))) == {"all": 30}
    with pytest.raises(InputError, match=r'row 4: "a b" in column "model" has a control byte'):
        read(rows(model=["ab", "ab", "a\x01b", *["ab"] * 27]))


RANDOM = np.random.default_rng(4)
LOG = pd.DataFrame(
    {
        "day": DAYS[:3].repeat(100),
        "loan_id": range(300),
        "score": RANDOM.random(300),
        "late": RANDOM.integers(0, 2, 300),
        "region": RANDOM.choice(["north", "south"], 300),
    }
)
MOMENTS = pd.date_range("2026-03-02", periods=300, freq="min")
ON_DEMAND = MOMENTS[0] + pd.to_timedelta(RANDOM.integers(0, 10**6, 300), "s")
LOGS = {
    "whole": LOG,
    "no times": LOG.drop(columns="day"),
    "a time for each row": LOG.assign(day=MOMENTS),
    "no ID": LOG.assign(day=MOMENTS).drop(columns="loan_id").rename(columns={"late": "y"}),
    "other names": LOG.rename(columns={"score": "risk"}),
    "one day": LOG.rename(columns={"score": "risk"})[:100],
    "of amounts": LOG.assign(day=ON_DEMAND).rename(columns={"score": "predicted_price", "late": "rooms"}),
}


@pytest.mark.parametrize("form", LOGS)
def test_a_log_of_predictions_is_refused(form):
    with pytest.raises(LooksLikeLog, match="casebench import-predictions"):
        read(LOGS[form])


def test_a_log_is_averaged_on_request_and_a_daily_score_is_no_log():
    assert lengths(read(LOG.drop(columns="region"), columns={"value": "score"})) == {"all": 3}
    daily = rows(run_id=[f"r{n}" for n in range(30)], score=NOISE, passed=[0, 1] * 15, target=0.8)
    assert {one.key.metric for one in read(daily).series} == {"load", "score", "passed", "target"}


def test_predictions_on_a_schedule_are_metrics():
    times = MOMENTS + pd.to_timedelta(RANDOM.integers(0, 5, 300), "s")
    loads = pd.DataFrame({"id": range(300), "time": times, "predicted_load": LOG.score, "load": LOG.score})
    assert {one.key.metric for one in read(loads).series} == {"predicted_load", "load"}


def opened(metrics, alerts, *, stored=False):
    alerts = Upload("alerts.csv", alerts.encode())
    world = merge_world("d", None, read(*metrics))[0]
    reading = read_files([] if stored else [upload(*metrics)], alerts=alerts)
    cases, notes = find_cases("d", world, reading, "detect")
    return sorted(tuple(case.key) for case in cases), warnings(notes)


@pytest.mark.parametrize("stored", [False, True])
def test_a_column_of_alerts_that_names_models_or_segments_narrows_them(stored):
    alerts = "Time,Host,Severity\n2026-03-09,WEB1,high\n2026-03-10,db7,high\n2026-03-11,db8,high\n"
    models = [rows(n, model=f"web{n}") for n in (1, 2)]
    keys, warned = opened(models, alerts, stored=stored)
    assert keys == [("web1", "load", "all")]
    assert "2 alerts matching no series (db7, db8)" in warned and 'Did not use "Severity"' in warned
    cells = [rows(n + len(band), host=f"web{n}", band=band) for n in (1, 2) for band in ("high", "low")]
    keys, _ = opened(cells, alerts, stored=stored)
    assert [key[2] for key in keys] == ["band=high, host=web1", "band=low, host=web1"]


def test_an_alert_with_a_blank_or_with_prose_in_such_a_column_is_not_narrowed():
    models = [rows(n, model=f"web{n}") for n in (1, 2)]
    assert len(opened(models, "Time,Host\n2026-03-09,web1\n2026-03-10,\n")[0]) == 3
    assert len(opened(models, "Time,Remark\n2026-03-09,web1\n2026-03-10,very slow\n2026-03-11,down again\n")[0]) == 6


def test_an_alert_on_a_total_that_the_file_lacks_names_the_remedy():
    with pytest.raises(InputError, match="names no segment is about a total, which --dimension derives"):
        opened([rows(1, host="a"), rows(2, host="b")], "Time\n2026-03-09\n")
