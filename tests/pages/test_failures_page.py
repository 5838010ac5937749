from casebench.core.review.reveals import has_revealed
from casebench.core.store.regression import regression_set
from casebench.core.workflows.datasets import generate_dataset
from support.workbench import button, import_and_run, text_of, visit
from support.workspaces import case_ids


def test_the_demo_answers_first_and_shows_cases_only_after_a_recorded_reveal(demo):
    app = visit("failures")
    assert next(each.value for each in app.html if "<h1>" in each.value).count("<h1>It is ") == 1
    assert "Root-cause accuracy" in text_of(app) and "Truth:" not in text_of(app)
    assert button(app, "Reveal the failed cases").disabled
    app.text_input(key="reviewer").set_value("Card Risk").run()
    button(app, "Reveal the failed cases").click().run()
    revealed = {case for case in case_ids(demo, "demo") if has_revealed(demo, "Card Risk", case)}
    assert text_of(app).count("Truth:") == len(revealed) > 0

    button(app, "Add to regression set").click().run()
    [added] = regression_set(demo, "demo").members
    assert added in revealed and button(app, "Run the regression set")
    button(app, "Remove from the set").click().run()
    assert not regression_set(demo, "demo").members and "no longer held out" in text_of(app)

    app.text_input(key="reviewer").set_value("Auto Finance").run()
    assert "Truth:" not in text_of(app)


def test_without_labels_it_shows_what_can_still_be_known(empty):
    import_and_run(empty)
    text = text_of(visit("failures"))
    assert "Without labels, wrong verdicts cannot be found" in text
    assert "Root-cause accuracy not defined" in text and "Provenance coverage 100.0%" in text


def test_without_a_run_it_says_what_to_do(empty):
    generate_dataset(empty, "exam", cases=2, seed=1)
    assert "casebench run --dataset=exam" in visit("failures").code[0].value
