from support.workbench import import_and_run, listed, text_of, visit


def test_the_thresholds_start_as_run_and_a_stricter_one_adds_work(demo):
    as_run = f"People would see {len(listed(demo))} of 60 cases"
    assert as_run in text_of(visit("calibration"))
    assert "People would see 60 of 60 cases" in text_of(visit("calibration", dismiss="100", confirm="100"))


def test_without_labels_the_page_shows_what_needs_none(empty):
    import_and_run(empty)
    assert "What needs no labels" in text_of(visit("calibration"))
