"""What an evaluation page recommends, a button on it does."""

import shlex

import pytest

from casebench import Workspace
from casebench.core.cli import main
from casebench.core.domain.spec import RunSpec
from casebench.core.evaluation.regression import set_membership
from casebench.core.render.titles import case_titles
from casebench.core.runs.runner import execute_run
from casebench.core.store.runs import get_run
from casebench.core.workflows import background
from casebench.core.workflows.runs import perform
from support.workbench import DEMO_RUN, button, import_and_run, listed, text_of, visit
from support.workspaces import case_ids, day, import_days


@pytest.fixture(autouse=True)
def in_this_process(monkeypatch):
    monkeypatch.setattr(
        background, "start", lambda store, request, confirmed: perform(store, request, confirm=confirmed)
    )


def opened(page, **parameters):
    app = visit(page, **{"run": DEMO_RUN} | parameters)
    app.session_state["reviewer"] = "Audit"
    return app.run()


def test_a_certificate_is_used_audited_and_corrected_on_screen(demo, monkeypatch):
    monkeypatch.setattr("casebench.core.runs.audits.sampling_rank", lambda _, case: int(case[0], 16) / 32)
    Workspace(demo.folder).certify(DEMO_RUN, alpha=0.2)
    button(opened("release", view="certificate"), "Use this certificate").click().run()
    run = f"{DEMO_RUN}-certified"
    waiting = listed(demo, run, mark="blind")
    release = opened("release", view="certificate")
    assert "The certificate is in force." in text_of(release)
    assert f"Review the {len(waiting)} blind cases of {run}" in text_of(release)

    case = opened("case", run=run, mark="blind")
    assert "your verdict counts there at once" in text_of(case)
    assert "the blind verdict counts as a miss" in text_of(button(case, "Anomaly").click().run())
    assert f"audited 1 of {len(waiting)} sampled dismissals, and found 1 to be wrong" in text_of(release.run())
    assert "Those with a blind verdict (1) only need a decision." in text_of(release)
    case.text_area[0].set_value("The wrong key.")
    button(case, "Approve").click().run()
    text = text_of(release.run())
    assert "found 0 to be wrong" in text
    assert f"{case_titles(demo, [waiting[0].case_id])[waiting[0].case_id]} Corrected" in text
    assert "Anomaly (Audit, blind) → Not an anomaly (Audit: “The wrong key.”)" in text


def test_thresholds_are_used_again_and_again(demo):
    for name in ("thresholds", "thresholds-2"):
        button(opened("calibration", dismiss="95"), "Use these thresholds").click().run()
        assert get_run(demo, f"{DEMO_RUN}-{name}").spec == RunSpec(dismissal_confidence=0.95)


def test_the_regression_set_is_named_and_run_with_the_chosen_agent(demo):
    row = listed(demo)[0]
    set_membership(demo, "Audit", [row.case_id], member=True)
    app = opened("failures", run="demo-single-shot")
    [member] = next(box for box in app.selectbox if box.label == "Case in the set").options
    assert row.model in member
    button(app, "Run the regression set").click().run()
    run = get_run(demo, "demo-single-shot-regression")
    assert (run.cases, run.spec.architecture) == (1, "single-shot")
    record = text_of(visit("decisions"))
    assert f"Added {member.removeprefix('1. ')} to the regression set" in record
    assert row.case_id not in record


def test_a_run_that_no_page_may_start_gets_a_command_that_works(demo, tmp_path, monkeypatch):
    monkeypatch.setattr(background, "refusal", lambda spec: "Not from a page.")
    [command] = opened("calibration", dismiss="95", confirm="60").code
    monkeypatch.setenv("CASEBENCH_WORKSPACE", str(tmp_path / "another"))
    assert main(shlex.split(command.value)[1:]) == 0
    assert get_run(demo, f"{DEMO_RUN}-thresholds").spec == RunSpec(dismissal_confidence=0.95, anomaly_confidence=0.6)


def test_compare_stays_on_the_users_dataset_and_offers_the_second_run(demo):
    import_and_run(demo)
    app = visit("compare")
    assert "“mine” has only one run" in text_of(app)
    button(app, "Run the same agent single-shot").click().run()
    assert get_run(demo, "first-single-shot").dataset == "mine"
    app = visit("compare", run=DEMO_RUN)
    assert "cannot be compared" not in text_of(app.selectbox(key="run-box").set_value("first").run())


def test_with_only_escalated_cases_decided_the_misses_cannot_be_known(demo):
    row = next(row for row in listed(demo) if row.verdict)
    Workspace(demo.folder).decide(DEMO_RUN, row.case_id, "approve", reviewer="Risk")
    app = opened("calibration", labels="decisions")
    assert "Anomalies dismissed unseen Cannot be known Cannot be known" in text_of(app)
    assert "Queue a random sample to find out" in [link.label for link in app.page_link]


def test_failures_on_imported_data_are_split_by_model_and_series_and_dated(empty):
    import_days(empty, extras={"labels": f"start,end\n{day(29)},{day(31)}"})
    execute_run(empty, "first", "risk", RunSpec())
    app = button(opened("failures", run="first"), "Reveal the failed cases").click().run()
    text = text_of(app)
    assert "By model" in text
    assert "fraud / error" in text.partition("By series")[2]
    assert f"fraud · error · {day(30)}" in text
    assert [link.label for link in app.page_link].count("Open the case") == len(case_ids(empty))
    both = text_of(opened("calibration", run="first"))
    assert "Incidents with any case dismissed 1 of 1" in both
