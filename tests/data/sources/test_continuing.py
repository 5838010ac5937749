from dataclasses import replace

import numpy as np
import pytest

from casebench.data.series import Scope
from casebench.data.sources import ImportOptions, Upload, merge_world, read_files
from casebench.data.sources.continuing import WhichModel, continued, undated
from support.workspaces import day


def file(name, days, level=0.8, seed=0):
    values = level + np.random.default_rng(seed).normal(0, 0.01, 100)
    return Upload(f"{name}.csv", ("date,auc\n" + "".join(f"{day(n)},{values[n]:.5f}\n" for n in days)).encode())


def held(*files):
    return merge_world("d", None, read_files(files))[0]


def lengths(reading):
    return {one.key.model: len(one) for one in reading.series}


@pytest.mark.parametrize(
    "name",
    [
        *("loans_2026-12-07", "loans (1)", "loans 2026W50", "Loans-2026-W50", "loans20261207", "2026-12-07_loans"),
        *("loans_2026-12", "loans_202612", "loans 07.12.2026", "loans_12-07-2026", "loans Dec 2026", "loans_7Dec2026"),
        *("loans_december", "loans_week50", "loans_2026Q4", "loans - Copy (2)", "Copy of loans", "loans_1796601600"),
        *("loans-2026-12-07 10_30_00", "loans_20261207T1030Z", "loans_2026-12-01_2026-12-07 (2)"),
    ],
)
def test_a_date_or_a_copy_mark_is_no_part_of_a_name(name):
    assert undated(name) == "loans"


def test_numbers_that_name_a_model_stay():
    names = ["model_1", "model_2", "model_1_2026-12-07", "speed_6005", "pd_2024", "cpu_825cc2", "market", "w1", "v1.2"]
    assert list(map(undated, names)) == [
        *("model 1", "model 2", "model 1", "speed 6005", "pd 2024", "cpu 825cc2", "market", "w1", "v1 2")
    ]


def test_next_weeks_file_continues_the_stored_model_with_all_that_names_it():
    stored, name = held(file("loans_2026-01-30", range(30))), "loans_2026-02-06"
    further = {
        "rules": f"model,metric,lower\n{name},auc,0.5",
        "alerts": f"model,timestamp\n{name},{day(33)}",
        "events": f"model,timestamp,text\n{name},{day(33)},Retrained",
        "labels": f"model,start,end\n{name},{day(33)},{day(34)}",
    }
    uploads = {role: Upload(f"{role}.csv", text.encode()) for role, text in further.items()}
    once = continued(stored, read_files([file(name, range(30, 37))], **uploads))
    assert lengths(once) == {"loans_2026-01-30": 7}
    records = (*once.rules, *once.alerts, *once.events, *once.incidents)
    assert [each.scope.model for each in records] == ["loans_2026-01-30"] * 4
    assert f'"{name}" continues the model "loans_2026-01-30"' in once.notes[-1].text
    assert continued(stored, once) is once
    assert once.rules[0].scope == Scope("loans_2026-01-30", "auc")


def test_files_of_one_import_continue_each_other_unless_they_disagree():
    weeks = [file("loans 2026W02", range(5, 14)), file("loans 2026W01", range(7)), file("model_1", range(7), seed=1)]
    once = continued(None, read_files([*weeks, file("model_2", range(7, 14), seed=2)]))
    assert lengths(once) == {"loans 2026W01": 14, "model_1": 7, "model_2": 7}
    assert continued(None, once) is once
    downloads = read_files([file("export", range(7)), file("export (1)", range(7), seed=1)])
    assert lengths(continued(None, downloads)) == {"export": 7, "export (1)": 7}


def test_cells_are_continued_too():
    def cells(name, number):
        return Upload(name, f"date,region,rate\n{day(number)},north,1\n{day(number)},south,3\n".encode())

    files = [cells("m_2026-01-01.csv", 0), cells("m_2026-01-02.csv", 1)]
    [cube] = continued(None, read_files(files, options=ImportOptions(dimensions=["region"]))).cubes
    assert (cube.key.model, cube.total().values.tolist()) == ("m_2026-01-01", [2, 2])


@pytest.mark.parametrize(
    ("new", "doubt"),
    [
        (file("latest", range(20, 37)), "repeats the values"),
        (file("latest", range(30, 37)), "takes up where that ends"),
        (file("loans (1)", range(20, 37), seed=1), "other values for the same times"),
    ],
)
def test_the_user_is_asked_where_name_and_data_disagree(new, doubt):
    stored = held(file("loans", range(30)))
    with pytest.raises(WhichModel, match=doubt) as asked:
        continued(stored, read_files([new]))
    for answer in (asked.value.stored, asked.value.stem):
        assert f'--monitored "{answer}"' in str(asked.value)
        assert list(lengths(continued(stored, read_files([new], options=ImportOptions(answer))))) == [answer]


@pytest.mark.parametrize(
    "new", [file("cards", range(30), seed=1), file("cards", range(33, 40)), file("cards", range(30, 37), level=0.3)]
)
def test_another_model_is_not_questioned(new):
    assert list(lengths(continued(held(file("loans", range(30))), read_files([new])))) == ["cards"]


def test_series_that_rest_at_zero_repeat_nothing():
    def quiet(name, spike):
        return Upload(name, ("date,errors\n" + "".join(f"{day(n)},{5 * (n == spike)}\n" for n in range(30))).encode())

    assert list(lengths(continued(held(quiet("a.csv", 3)), read_files([quiet("b.csv", 9)])))) == ["b"]


def test_windows_that_are_counted_afresh_never_overwrite_the_stored_ones():
    first, second = (replace(read_files([file(f"log_2026W0{n}", range(2), seed=n)]), window_rows=100) for n in (1, 2))
    with pytest.raises(WhichModel, match="counted from each file's start"):
        continued(merge_world("d", None, first)[0], second)
