from casebench.core.workflows.datasets import DEFAULT_CASES, import_reading, read_import
from casebench.core.workflows.workspace import find_dataset
from casebench.data.sources import Upload
from casebench.pages.data import JOB
from support.workbench import text_of, visit

CELLS = b"date,region,rate\n2026-03-02,north,1\n2026-03-02,south,3\n2026-03-03,north,1\n2026-03-03,south,3\n"


def uploaded():
    return visit("data").file_uploader(key="metrics").set_value([("m.csv", CELLS, "text/csv")]).run()


def test_dimensions_are_suggested_chosen_and_previewed(demo):
    app = uploaded()
    assert "set “Dimensions” to" in text_of(app)
    [control] = app.multiselect
    text = text_of(control.select("region").run())
    assert "Split by region (2 values)" in text
    assert "Averaged" not in text


def test_an_existing_dataset_brings_its_dimensions(demo):
    import_reading(demo, "split", read_import([Upload("m.csv", CELLS)], {"dimensions": ["region"]}))
    app = uploaded()
    assert app.selectbox(key="import-name").value == "split"
    assert app.multiselect[0].placeholder == "As before: region"
    assert "Split by region (2 values)" in text_of(app)


def test_the_deep_set_suggests_fewer_cases_and_is_generated(demo):
    app = visit("data")
    assert app.checkbox(key="deep").check().run().number_input(key="generate-cases").value == 120
    assert app.checkbox(key="deep").uncheck().run().number_input(key="generate-cases").value == DEFAULT_CASES
    app.number_input(key="generate-cases").set_value(2)
    app.checkbox(key="fresh").check()
    app.checkbox(key="deep").check().run().button(key="generate").click().run()
    if JOB in app.session_state:
        app.session_state[JOB].join(60)
    made = find_dataset(demo, "synthetic")
    assert (made.cases, made.details["deep"]) == (2, True)
    assert "Deep set" in text_of(app.run())
