from casebench.core.store.series import load_world
from casebench.core.workflows.datasets import import_reading, read_import
from casebench.core.workflows.workspace import find_dataset
from casebench.data.sources import Upload
from casebench.pages.data import JOB
from support.logs import log_csv
from support.workbench import button, text_of, visit
from support.workspaces import day


def week(days):
    return ("date,area,rate\n" + "".join(f"{day(n)},north,{1 + n / 100}\n" for n in days)).encode()


def stored(store, name="loans_2026-01-10.csv", **options):
    import_reading(store, "lending", read_import([Upload(name, week(range(10)))], options))


def give(app, uploader, name, content):
    file = name, content, "text/csv"
    return app.file_uploader(key=uploader).set_value([file] if uploader == "metrics" else file).run()


def box(app, label):
    return next(each for each in app.selectbox if each.label == label)


def imported(app):
    button(app, "Import and triage").click().run()
    if JOB in app.session_state:
        app.session_state[JOB].join(60)


def lengths(store, dataset="lending"):
    return {one.key[:2]: len(one) for one in load_world(store, dataset, dataset).series}


def test_next_weeks_file_finds_its_dataset_and_mapping_and_can_be_undone(empty):
    stored(empty, columns={"metric": "area"}, fiscal_year_start=4)
    app = give(visit("data"), "metrics", "loans_2026-01-17.csv", week(range(10, 17)))
    assert [box(app, label).placeholder for label in ("Metric", "Fiscal year starts in")] == [
        *("As before: area", "As before: April")
    ]
    assert "This adds to “lending”" in text_of(app) and "7 values, which extend 1 stored series" in text_of(app)
    [forget] = (each for each in app.checkbox if each.label == "Forget earlier settings")
    assert "too short to examine" in text_of(forget.check().run())
    imported(app.checkbox(key=forget.key).uncheck().run())
    assert lengths(empty) == {("loans_2026-01-10", "north"): 17}

    app = visit("data").selectbox(key="undo-dataset").select("lending").run()
    assert 'removed what it brought to "lending"' in text_of(button(app, "Undo this import").click().run())
    assert lengths(empty) == {("loans_2026-01-10", "north"): 10}


def test_a_file_in_doubt_is_asked_about_before_anything_is_stored(empty):
    stored(empty)
    app = give(visit("data"), "metrics", "latest.csv", week(range(14)))
    text = text_of(app.selectbox(key="import-name").select("lending").run())
    assert "Is this more of the model “loans_2026-01-10”?" in text and button(app, "Import and triage").disabled
    imported(button(app, "Yes, extend that model").click().run())
    assert lengths(empty) == {("loans_2026-01-10", "rate"): 14}


def test_a_further_file_alone_is_mapped_and_that_is_remembered(empty):
    stored(empty)
    app = give(visit("data"), "rules", "limits.csv", b"what,floor\nrate,1.05\n")
    text = text_of(app.selectbox(key="import-name").select("lending").run())
    assert "choose the metric column under “Columns of the rules”" in text
    box(app, "Metric").select("what")
    assert "New: 1 rule; 1 case." in text_of(box(app, "Lower limit").select("floor").run())
    imported(app)
    remembered = find_dataset(empty, "lending").remembered.options
    assert remembered == {"columns": {"rules.metric": "what", "rules.lower": "floor"}}
    text = text_of(give(give(visit("data"), "rules", "limits.csv", b"what\nrate\n"), "events", "notes.csv", b"a\nb\n"))
    assert "How limits.csv begins" in text and "How notes.csv begins" in text


def test_a_log_is_recognised_and_its_form_decides_how_it_is_read(empty):
    stored(empty)
    app = give(visit("data"), "metrics", "scored.csv", log_csv([1]))
    assert "Add a file under “Reference”" in text_of(app) and button(app, "Import and triage").disabled
    assert [box(app, label).value for label in ("Prediction", "Target", "ID")] == ["score", "defaulted", "loan_id"]
    give(app, "reference", "reference.csv", log_csv([0]))
    box(app, "Kind of model").select("regression")
    imported(box(app, "Window").select("week").run())
    assert lengths(empty, "triage")["scored", "rmse"] == 2

    app = give(visit("data"), "metrics", "scored (1).csv", log_csv([2]))
    assert [box(app, label).value for label in ("Kind of model", "Window")] == ["regression", "week"]
    assert 'Last time that was "reference"' in text_of(app)
    text = text_of(box(app, "The file holds").select("metrics").run())
    assert "with “Single predictions” under “The file holds”" in text and "--" not in text
