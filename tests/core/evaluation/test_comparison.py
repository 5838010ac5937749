import json
from dataclasses import replace

import pytest

from casebench import Workspace
from casebench.core.agents.faults import FaultyProvider
from casebench.core.agents.offline.provider import OfflineProvider
from casebench.core.domain.spec import RunSpec
from casebench.core.evaluation.comparison import changes, compare_report
from casebench.core.evaluation.default_pair import default_pair
from casebench.core.evaluation.history import history_report
from casebench.core.runs.runner import execute_run
from casebench.core.store.datasets import get_dataset
from casebench.core.store.results import outcomes
from casebench.core.store.runs import get_run, list_runs
from casebench.core.store.workspace import open_store
from casebench.core.workflows import demo
from casebench.core.workflows.bundled import BY_A_MODEL, RECORDED_RUNS
from casebench.core.workflows.datasets import generate_dataset
from casebench.data.errors import RunStopped
from support.workspaces import Watched, import_days


@pytest.fixture(scope="module")
def lab(tmp_path_factory):
    store = open_store(tmp_path_factory.mktemp("lab"))
    generate_dataset(store, "exam", cases=40, seed=1)
    execute_run(store, "full", "exam", RunSpec())
    execute_run(store, "starved", "exam", RunSpec(tool_budget=0))
    execute_run(store, "few", "exam", RunSpec(limit=8, trials=2, faults=0.9, review_agent="none"))
    return store


def test_the_difference_is_the_second_run_less_the_first(lab, cli):
    printed = cli("compare", "starved", "full", "--json", "--workspace", lab.folder)
    report = json.loads(printed.out)
    tables = [outcomes(lab, get_run(lab, name)).dropna(subset="anomaly") for name in ("starved", "full")]
    before, after = ((table["verdict"].astype("boolean") == table["anomaly"]).fillna(False) for table in tables)
    assert report["difference"]["value"] == pytest.approx(after.mean() - before.mean())
    assert (report["wins"], report["losses"]) == ((after & ~before).sum(), (before & ~after).sum())
    assert (report["verdict"], report["difference"]["n"]) == ("better", len(before))
    assert report["mcnemar_p"] < 0.05
    assert [flip["change"] for flip in report["flipped"]].count("win") == report["wins"]
    assert sum(group["wins"] for group in report["by_scenario"]) == report["wins"]
    assert report["changes"] == [{"what": "tool_budget", "first": 0, "second": 6, "confounds": True}]
    assert report == Workspace(lab.folder).compare("starved", "full")


def test_runs_of_different_sizes_pair_on_their_common_cases_and_confounds_are_named(lab):
    report = compare_report(lab, "full", "few")
    assert (report["cases"], report["first"]["escalation_rate"]["n"], report["test"]) == (8, 8, "cluster_permutation")
    assert "mcnemar_p" not in report
    assert "on the 8 that they have in common" in report["warnings"][0]
    assert "More than one thing differs (reviewer agent, simulated faults)" in report["warnings"][1]
    assert report["flipped"]
    assert all(flip["first"]["verdict"] != flip["second"]["verdict"] for flip in report["flipped"])


def test_without_labels_agreement_and_workload_are_still_compared(reviewed, cli):
    execute_run(reviewed, "second", "risk", RunSpec(architecture="single-shot"))
    report = json.loads(cli("compare", "first", "second", "--json").out)
    assert report["difference"] == {"value": None, "low": None, "high": None, "n": 0}
    assert (report["verdict"], report["mcnemar_p"], report["agreement"]["value"]) == (None, None, 1)
    text = cli("compare", "first", "second").out
    assert "they agree on 2 of 2 verdicts" in text
    assert "share one decision policy" in text


def test_runs_without_a_common_case_and_a_wild_margin_are_refused(reviewed, cli):
    import_days(reviewed, dataset="other", model="credit")
    execute_run(reviewed, "second", "other", RunSpec())
    assert "have no case in common" in cli("compare", "first", "second").err
    for margin in ("0", "2", "nan"):
        assert "--margin is a share" in cli("compare", "first", "first", "--margin", margin).err


def test_a_run_without_results_is_compared_with_a_warning(reviewed, cli):
    with pytest.raises(RunStopped):
        execute_run(reviewed, "stopped", "risk", RunSpec(), provider=Watched(stop_at=1))
    printed = cli("compare", "first", "stopped")
    assert (printed.code, "is not finished" in printed.err) == (0, True)
    assert [run["run"] for run in history_report(reviewed, "first")["runs"]] == ["first"]
    assert history_report(reviewed, "stopped")["answer"].startswith('"stopped" is not finished')


def test_the_history_marks_the_run_in_which_a_configuration_got_worse(lab, cli):
    execute_run(lab, "broken", "exam", RunSpec(), provider=FaultyProvider(OfflineProvider(), 1))
    execute_run(lab, "mended", "exam", RunSpec(limit=10))
    runs = history_report(lab, "full")["runs"]
    assert [(run["run"], run["against"], run["regression"]) for run in runs] == [
        ("full", None, False),
        ("broken", "full", True),
        ("mended", "broken", False),
    ]
    assert 'Accuracy regressed in "broken"' in cli("history", "mended", "--workspace", lab.folder).out


def test_the_demo_opens_on_one_run_and_an_interrupted_later_one_is_finished(store, monkeypatch):
    monkeypatch.setattr(demo, "DEMO_CASES", 15)
    demo.build_demo(store, cases=15)
    assert demo.missing_demo_runs(store) == ["demo-single-shot", "demo-two-calls", "demo-faults"]
    with pytest.raises(RunStopped):
        execute_run(store, "demo-two-calls", "demo", RunSpec(tool_budget=2), provider=Watched(stop_at=9))
    assert not demo.needs_demo(store)
    demo.finish_demo(store)
    lender = {demo.LENDER: get_dataset(store, demo.LENDER).cases}
    others = lender | dict.fromkeys(RECORDED_RUNS, 48)
    assert {run.name: run.done for run in list_runs(store)} == dict.fromkeys(demo.DEMO_RUNS, 15) | others
    assert default_pair(store, "demo-tool-using") == BY_A_MODEL
    assert not demo.missing_demo_runs(store)


def test_what_follows_from_one_changed_setting_is_no_second_change(lab):
    run = get_run(lab, "full")

    def confounds(prompts=run.manifest.pins.prompts, **settings):
        manifest = replace(run.manifest, pins=replace(run.manifest.pins, prompts=prompts))
        found = changes(run, replace(run, spec=RunSpec(**settings), manifest=manifest))
        return [change["what"] for change in found if change["confounds"]]

    assert confounds("other text", prompt="mine.md", regression=True) == ["prompt"]
    assert confounds("edited text") == ["prompts"]
    assert confounds(provider="openai", model="small", base_url="http://127.0.0.1/v1") == ["provider"]
