from casebench.core.domain.entries import BlindRequired
from casebench.core.domain.spec import RunSpec
from casebench.core.review.settings import is_on
from casebench.core.runs.runner import execute_run
from casebench.core.store.record import list_entries
from support.workbench import DEMO_RUN, listed, text_of, visit
from support.workspaces import import_days


def opened(run, reviewer):
    app = visit("release", run=run, view="certificate")
    app.session_state["reviewer"] = reviewer
    return app.run()


def test_a_named_person_issues_a_certificate_and_switches_dismissal_off(demo):
    app = opened(DEMO_RUN, "")
    assert "more labelled anomalies" in text_of(app)
    app.selectbox(key="certificate-alpha").set_value(0.2).run()
    assert "Not saved" in text_of(app.button(key="certificate-issue").click().run())
    app.session_state["reviewer"] = "Risk"
    assert "issued by Risk" in text_of(app.button(key="certificate-issue").click().run())
    assert "no run uses it yet" in text_of(app)
    assert "is off, so the certificate dismisses nothing" in text_of(app.button(key="auto-dismissal-off").click().run())
    assert not is_on(demo, "auto_dismissal")
    case_id = next(row.case_id for row in listed(demo) if row.reopened)
    assert "Auto-dismissal is off" in text_of(visit("case", run=DEMO_RUN, case=case_id))
    trail = text_of(visit("decisions"))
    assert f"Certified run {DEMO_RUN}" in trail
    assert "Switched auto-dismissal off" in trail


def test_unlabelled_data_is_offered_a_random_sample(empty):
    import_days(empty)
    execute_run(empty, "first", "risk", RunSpec())
    app = opened("first", "Risk")
    assert "59 more labelled anomalies" in text_of(app)
    assert "yet to settle 2 of" in text_of(app.button(key="certificate-queue").click().run())
    assert len(list_entries(empty, BlindRequired)) == 2
