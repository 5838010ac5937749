import io

import pandas as pd
import pytest

from casebench.core.store.datasets import get_dataset
from casebench.core.store.series import load_world
from casebench.core.workflows.datasets import import_reading, read_import
from casebench.core.workflows.dry_run import preview_import
from casebench.core.workflows.logs import read_log
from casebench.core.workflows.workspace import find_dataset
from casebench.data.errors import InputError
from casebench.data.series import named
from casebench.data.sources import LooksLikeLog, Upload, read_files
from support.logs import log_csv
from support.workspaces import day, metrics_csv


def week(name, days, header="date,area,rate", areas=("north", "south"), encoding="utf-8"):
    lines = (f"{day(n)},{area},{place + n % 3}" for n in days for place, area in enumerate(areas))
    return Upload(name, "\n".join([header, *lines]).encode(encoding))


def imported(store, *files, **options):
    notes = import_reading(store, "d", read_import(files, options, find_dataset(store, "d"))).notes
    return " ".join(note.text for note in notes)


def series(store):
    return {named(one.key): len(one) for one in load_world(store, "d", "d").series}


def test_a_correction_holds_for_next_weeks_file_and_the_model_only_for_files_of_that_name(store):
    imported(store, week("export_2026-01-07.csv", range(7)), columns={"metric": "area"}, monitored="loans")
    notes = imported(store, week("export_2026-01-14.csv", range(7, 14)), week("cards.csv", range(3), "date,kpi,n1"))
    assert 'As in an earlier import: --monitored "loans", metric from "area"' in notes
    assert series(store) == {"loans / north": 14, "loans / south": 14, "cards / north": 3, "cards / south": 3}
    with pytest.raises(InputError, match=r'other values for the same times.* --monitored "loans"'):
        imported(store, week("export (1).csv", range(14), areas=("south", "north")))


def test_a_given_option_replaces_the_remembered_one_and_forget_clears_it(store):
    def remembered():
        return get_dataset(store, "d").remembered.options

    file = week("m.csv", range(2))
    imported(store, file, columns={"segment": "area", "value": "rate"}, timezone="Asia/Tokyo", day_first=True)
    imported(store, file, columns={"metric": "area"}, timezone="UTC", forget=["day-first"])
    assert remembered() == {"timezone": "UTC", "columns": {"value": "rate", "metric": "area"}}
    import_reading(store, "d", read_files([file]))
    imported(
        store, events=Upload("notes.csv", b"date,what\n2026-01-01,Hi"), columns={"events.text": "what"}, decimal=","
    )
    assert remembered() == {"timezone": "UTC", "columns": {"value": "rate", "metric": "area", "events.text": "what"}}
    assert 'events\' text from "what"' in imported(store, events=Upload("notes.csv", b"date,what\n2026-01-02,Ho"))
    with pytest.raises(InputError, match='"colour" is not remembered'):
        imported(store, file, forget=["colour"])
    imported(store, file, forget="all")
    assert remembered() == {}


def test_a_remembered_encoding_or_sheet_is_used_only_where_it_suits(store):
    def czech(days, encoding):
        return week("m.csv", days, "date,segment,rate", ("Plzeň",), encoding)

    def workbook(days, *sheets):
        with pd.ExcelWriter(content := io.BytesIO()) as book:
            for sheet in sheets:
                pd.DataFrame({"date": map(day, days), sheet: 1.0}).to_excel(book, sheet_name=sheet, index=False)
        return Upload("b.xlsx", content.getvalue())

    imported(store, czech([0], "cp1250"), workbook([0], "old", "new"), encoding="cp1250", sheet="new")
    imported(store, czech([1], "utf-8"), workbook([1], "old", "new"))
    notes = Upload("notes.csv", "date,text\n2026-01-01,Plzeň".encode())
    assert "no workbook" not in imported(store, czech([2], "cp1250"), workbook([2], "other"), events=notes)
    assert series(store) == {"m / rate / Plzeň": 3, "b / new": 2, "b / other": 1}
    assert load_world(store, "d", "d").events[0].text == "Plzeň"


def test_a_column_that_told_series_apart_does_so_in_a_file_with_one_of_its_values(store):
    imported(store, week("m.csv", range(7), "date,host,rate"))
    imported(store, week("m.csv", range(7, 14), "date,host,rate", ("north",)))
    assert sorted(series(store).values()) == [7, 14]


def test_next_weeks_log_needs_only_its_file_and_the_reference(store):
    def log(name, number, **options):
        files = Upload(name, log_csv([number])), Upload("reference.csv", log_csv([0]))
        return import_reading(store, "d", read_log(*files, options, find_dataset(store, "d")))

    log("scored_2026W03.csv", 1, score="score", target="defaulted", time="scored_at", every="day", segment="region")
    assert '--prediction "score"' in log("scored_2026W04.csv", 2, forget=["segment"]).notes[0].text
    assert (series(store)["scored_2026W03 / auc"], series(store)["scored_2026W03 / psi / north"] < 15) == (21, True)
    with pytest.raises(InputError, match='repeats the values of "scored_2026W03"'):
        log("latest.csv", 3)
    log("latest.csv", 3, monitored="scored_2026W03")
    log("latest.csv", 4)
    assert series(store)["scored_2026W03 / auc"] == 35


def test_a_dry_run_says_what_the_import_then_does_and_stores_nothing(cli, tmp_path):
    (tmp_path / "a.csv").write_text(metrics_csv(45) + metrics_csv(3, "old").partition("\n")[2])
    (tmp_path / "b.csv").write_text(metrics_csv(changed={40: 0.051}))
    (tmp_path / "rules.csv").write_text("metric,owner\neror,Risk\n")
    first = cli("import", "a.csv", "--dataset", "d", "--dry-run")
    assert "1 of 2 series will have under 8 values, which is too short to examine (old / error)" in first.err
    assert not (tmp_path / "workspace").exists()
    cli("import", "a.csv", "--dataset", "d")
    arguments = "import", "b.csv", "--dataset", "d", "--rules", "rules.csv"
    preview = cli(*arguments, "--dry-run")
    assert preview.out.splitlines()[1:] == [
        "New: 15 values, which extend 1 stored series; 1 rule; 1 case.",
        "Changed: 1 stored value.",
        'Unmatched: 1 stored model that the files lack ("old").',
    ]
    assert "rules for eror match no series" in preview.err
    done = cli(*arguments)
    assert "15 new observations" in done.err and "(1 new)" in done.out


def test_a_dry_run_in_python_names_the_series_that_a_file_lacks(store, workspace):
    workspace.import_files(week("m.csv", range(9), "date,segment,rate", ("a", "b", "c")), dataset="d")
    file = week("m.csv", range(8, 11), "date,segment,rate", ("a",))
    report = workspace.import_files(file, dataset="d", dry_run=True)
    assert (report["new_values"], report["changed"]) == (2, "nothing.")
    assert report["unmatched"] == "2 stored series that the files lack (m / rate / b, m / rate / c)."
    assert set(series(store).values()) == {9}


def test_a_remembered_value_column_lets_only_logs_of_that_name_be_averaged(store):
    imported(store, Upload("mean_2026W02.csv", log_csv([0])), columns={"value": "score"})
    assert 'value from "score"' in imported(store, Upload("mean_2026W03.csv", log_csv([1])))
    with pytest.raises(LooksLikeLog):
        imported(store, Upload("scored.csv", log_csv([2])))


def test_the_command_for_logs_remembers_and_previews_too(cli, tmp_path):
    for name, number in (("reference", 0), ("log_2026W03", 1), ("log_2026W04", 2)):
        (tmp_path / f"{name}.csv").write_bytes(log_csv([number]))
    command = "import-predictions", "--dataset", "d", "--reference", "reference.csv"
    cli(*command, "log_2026W03.csv", "--score", "score", "--time", "scored_at", "--every", "day")
    preview = cli(*command, "log_2026W04.csv", "--dry-run")
    assert "which extend" in preview.out and 'continues the model "log_2026W03"' in preview.err
    assert "--prediction COLUMN" in cli(*command, "log_2026W04.csv", "--forget", "all").err


def test_the_preview_refuses_what_the_import_would(store):
    imported(store, week("loans.csv", range(9)))
    with pytest.raises(InputError, match="would be a new model"):
        preview_import(store, "d", read_files([week("latest.csv", range(12))]))
