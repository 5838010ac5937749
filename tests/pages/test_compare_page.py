import pytest

from casebench.core.agents.offline.provider import OfflineProvider
from casebench.core.domain.spec import RunSpec
from casebench.core.evaluation.comparison import compare_report
from casebench.core.review.reveals import has_revealed
from casebench.core.runs.runner import execute_run
from casebench.core.store.run_totals import spent
from casebench.core.store.workspace import open_store
from casebench.core.workflows import demo as demo_module
from casebench.core.workflows.bundled import RECORDED_RUNS
from casebench.core.workflows.datasets import generate_dataset
from casebench.core.workflows.recordings import open_runs, save_runs
from casebench.data.wording import counted
from casebench.pages.shell import first_start
from support.fake_models import MODEL, FakeModels
from support.workbench import DEMO_RUN, button, import_and_run, text_of, visit
from support.workspaces import require_blind


def on_tab(app, title):
    app.session_state["compare-tab"] = title
    assert not app.run().exception
    return text_of(app)


def test_an_empty_workspace_gets_the_demo_and_then_its_later_runs(empty, monkeypatch):
    monkeypatch.setattr(demo_module, "DEMO_CASES", 15)
    monkeypatch.setattr(first_start, "build_demo", lambda store, progress: demo_module.build_demo(store, cases=15))
    app = visit("compare")
    first_start._builds[empty].join(60)
    app.run()
    first_start._later[empty].join(60)
    later = ["demo-faults", "demo-single-shot", "demo-two-calls"]
    assert sorted(app.run().selectbox("url-with").options) == later
    assert set(app.selectbox("run-box").options) == {DEMO_RUN, "demo-lender", *later, *RECORDED_RUNS}
    assert "share one decision policy" in text_of(app)
    assert app.query_params["run"] == DEMO_RUN
    assert app.query_params["with"] in ("demo-single-shot", "demo-two-calls", "demo-faults")


def test_a_flipped_case_gives_its_label_away_only_on_request_and_on_the_record(demo):
    execute_run(demo, "starved", "demo", RunSpec(tool_budget=0, limit=20))
    report = compare_report(demo, DEMO_RUN, "starved")
    case_id = next(flip["case_id"] for flip in report["flipped"] if flip["change"] == "loss")
    app = visit("compare", run=DEMO_RUN, flip=case_id, view="pair", **{"with": "starved"})
    assert report["answer"] in text_of(app)
    assert "Holm" in text_of(app)
    assert "95th percentile" in on_tab(app, "Cost and tool use")
    assert "No other finished run" in on_tab(app, "History")
    button(app, f"See the {counted(report['flipped_cases'], 'flipped case')}, trace beside trace").click().run()
    assert app.toggle[0].disabled
    assert f"case={case_id}&trial=1" in app.page_link[0].proto.query_string
    app.sidebar.text_input[0].set_value("Audit")
    text = text_of(app.run())
    assert (text.count("Trace of"), "did better" in text) == (2, False)
    assert not has_revealed(demo, "Audit", case_id)
    app.toggle[0].set_value(True)
    assert f'"{DEMO_RUN}" did better' in text_of(app.run())
    assert has_revealed(demo, "Audit", case_id)
    require_blind(demo, "Audit", [case_id])
    assert "Trace of" not in text_of(app.run())


def test_unlabelled_data_needs_a_second_run_and_then_shows_what_can_be_known(empty):
    import_and_run(empty)
    app = visit("compare")
    assert "only one run" in text_of(app)
    execute_run(empty, "second", "mine", RunSpec(architecture="single-shot"))
    assert "Without labels, neither run can be called better" in text_of(app.run())
    assert "Sent to a person" in text_of(app)
    app.query_params["with"] = "gone"
    assert 'There is no run "gone"' in text_of(app.run())


def test_two_live_runs_are_compared_on_what_their_server_billed(empty, priced):
    generate_dataset(empty, "exam", cases=4)
    with FakeModels() as server:
        for name, architecture, fault in (("tools", "tool-using", None), ("shot", "single-shot", "no_usage")):
            server.always = fault
            spec = RunSpec(
                provider="anthropic", model=MODEL, base_url=server.url("anthropic"), architecture=architecture
            )
            execute_run(empty, name, "exam", spec, confirm=True)
    app = visit("compare", run="tools", **{"with": "shot"})
    assert f"the language model {MODEL}" in text_of(app) and "one decision policy" not in text_of(app)
    shown, report = on_tab(app, "Cost and tool use"), compare_report(empty, "tools", "shot")
    for side in (report["first"], report["second"]):
        assert side["cost"]["total"] == pytest.approx(spent(empty, side["run"]).cost) != 0
        assert f"{side['cost']['total']:,.4f}" in shown
    assert (report["first"]["estimated"], report["second"]["estimated"]) == (False, True)
    assert shown.count("Cost, US dollars (estimated)") == 1
    app = visit("compare", run="tools", view="all")
    assert "Cost per case, US dollars (some estimated)" in app.get("plotly_chart")[0].proto.spec
    assert "US dollars per case" in text_of(app)


def test_it_opens_on_a_pair_that_differs_and_says_where_tools_pay(with_mixed_runs, empty):
    with_mixed_runs.copy_to(empty)
    generate_dataset(empty, "newer", cases=2)
    execute_run(empty, "newest", "newer", RunSpec())
    app = visit("compare")
    assert (app.query_params["run"], app.query_params["with"]) == ("digest", "drilling")
    assert app.sidebar.selectbox[0].value == "digest"
    for words in ("deep cases", "ordinary cases", "Location exactly right"):
        assert words in text_of(app)
    assert visit("compare", run="drilling").query_params["with"] == "digest"
    assert visit("compare", run="fixed", **{"with": "digest"}).query_params["with"] == "digest"


def test_a_step_opens_its_evidence_and_the_truth_waits_to_be_asked_for(with_mixed_runs, empty):
    with_mixed_runs.copy_to(empty)
    app = visit("compare", run="digest", view="flips", **{"with": "drilling"})
    text = text_of(app)
    assert "Given in the digest" in text and "Find where it moved" in text
    assert "as observed at" not in text and "Truth" not in text
    assert text_of(button(app, "Where it moved").click().run()).count("as observed at") == 1
    assert "as observed at" not in text_of(button(app, "Where it moved").click().run())
    app.sidebar.text_input[0].set_value("Audit").run()
    text = text_of(app.toggle[0].set_value(True).run())
    assert "Truth digest drilling Verdict" in text and "Right" in text and "Wrong" in text


def test_recordings_show_no_cost_or_latency_that_was_not_measured(empty, tmp_path):
    origin = open_store(tmp_path / "origin")
    generate_dataset(origin, "deep", cases=2, deep=True)
    for name in ("tool-using", "single-shot"):
        spec = RunSpec(provider="openai", model="m", architecture=name)
        execute_run(origin, name, "deep", spec, provider=OfflineProvider())
    save_runs(origin, ["tool-using", "single-shot"], tmp_path / "runs.xz", about="a model", unmeasured=True)
    open_runs(empty, tmp_path / "runs.xz")
    usage = on_tab(visit("compare", run="single-shot"), "Cost and tool use")
    assert "estimated tokens" in usage and "US dollars" not in usage and "Latency, seconds" not in usage
    text = text_of(visit("compare", run="single-shot", view="all"))
    assert "a recording of a model" in text and "Drill-down tools" in text and "US dollars" not in text


def test_all_runs_are_shown_by_tokens_and_lead_to_a_pair(with_mixed_runs, empty):
    with_mixed_runs.copy_to(empty)
    app = visit("compare", view="all")
    text, chart = text_of(app), app.get("plotly_chart")[0].proto.spec
    assert text.partition("Tokens per case")[2].count("not a language model") == 4 and "US dollars" not in text
    assert "Tokens per case (estimated)" in chart and "drill-down tools" in chart and "fixed tools" in chart
    app.main.selectbox[0].select("fixed").run()
    app.main.selectbox[1].select("drilling").run()
    button(app, "Compare these two").click().run()
    assert [app.query_params[name] for name in ("run", "with", "view")] == ["fixed", "drilling", "pair"]
    assert "Accuracy differs by" in text_of(app)
