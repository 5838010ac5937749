import json
import lzma
import shutil

import numpy as np
import pytest

from casebench import InputError, Workspace
from casebench.core.agents.offline.provider import OfflineProvider
from casebench.core.domain.spec import RunSpec
from casebench.core.lab.counterfactuals import counterfactual_report
from casebench.core.providers.protocol import ProviderFailure, Reply, Usage
from casebench.core.review.dossier import open_dossier, view_of
from casebench.core.runs.runner import execute_run
from casebench.core.store.cases import list_cases
from casebench.core.store.datasets import get_dataset, list_datasets
from casebench.core.store.runs import get_run, list_runs
from casebench.core.store.series import load_world
from casebench.core.store.workspace import open_store
from casebench.core.workflows import recording_file
from casebench.core.workflows.examining import prepare_exam
from casebench.core.workflows.recordings import open_runs, save_runs
from casebench.data import clock
from support.portfolio import alerts, portfolio
from support.workspaces import day

ADDRESS = "127.0.0.1:9"
MODEL = RunSpec(provider="openai", model="small", base_url=f"http://{ADDRESS}/v1", charts="on")
RUNS = ("tools", "single", "model")


class Billed:
    """The offline analyst's answers, with a language model's bill."""

    def complete(self, request):
        reply = OfflineProvider().complete(request)
        return Reply(reply.text, reply.tool_calls, reply.stop_reason, Usage(7, 3, 1, 0.25))


@pytest.fixture(scope="module")
def origin(tmp_path_factory):
    store = open_store(tmp_path_factory.mktemp("origin"))
    Workspace(store.folder).generate("deep", cases=4, seed=1, deep=True)
    execute_run(store, "tools", "deep", RunSpec())
    execute_run(store, "single", "deep", RunSpec(architecture="single-shot", trials=2, limit=3, faults=0.5))
    execute_run(store, "model", "deep", MODEL, provider=Billed())
    return store


@pytest.fixture(scope="module")
def saved(origin, tmp_path_factory):
    file = tmp_path_factory.mktemp("saved") / "runs.json.xz"
    Workspace(origin.folder).save(*RUNS, output=file)
    return file


@pytest.fixture(scope="module")
def _opened(template, saved):
    built = template()
    built.workspace.open_runs(saved)
    return built


@pytest.fixture
def opened(_opened, store, workspace):
    _opened.copy_to(store)
    return workspace


def content_of(file):
    return json.loads(lzma.decompress(file.read_bytes()))


def altered(saved, folder, changes):
    """Each change is a dotted path and the value to put there."""
    content = content_of(saved)
    for path, value in changes.items():
        *steps, last = (int(step) if step.isdigit() else step for step in path.split("."))
        part = content
        for step in steps:
            part = part[step]
        part[last] = value
    (folder / "altered.xz").write_bytes(lzma.compress(json.dumps(content).encode(), preset=0))
    return folder / "altered.xz"


def holds_nothing(store):
    tables = ("datasets", "runs", "results", "plans", "evidence", "case_rows", "series", "cubes", "worlds")
    return not any(store.work.rows(f"SELECT 1 FROM {table}") for table in tables)


def test_opened_runs_replay_score_and_compare_as_they_did(origin, opened, store):
    there = Workspace(origin.folder)
    for run in RUNS:
        assert opened.replay(run) == there.replay(run)
        assert opened.replay(run)["ok"]
        assert opened.findings(run).drop(columns="producer").equals(there.findings(run).drop(columns="producer"))
        for figure in ("accuracy", "usage"):
            assert opened.score(run)[figure] == there.score(run)[figure]
    assert opened.compare("single", "model")["difference"] == there.compare("single", "model")["difference"]
    assert opened.report(*RUNS)["datasets"][0]["runs"][2]["producer"].startswith("a recording of")

    stored = list_cases(store, "deep")[0]
    assert open_dossier(store, "tools", stored.case.case_id).result.drilled
    ours, theirs = (load_world(each, "deep", stored.case.world, cubes=True) for each in (store, origin))
    assert len(ours.cubes) == 1 < len(theirs.cubes)
    assert (ours.events, ours.rules) == (theirs.events, theirs.rules)
    np.testing.assert_array_equal(ours.cube_for(stored.case.key).values, theirs.cube_for(stored.case.key).values)
    assert view_of(store, stored).analysis


def test_a_recording_says_what_it_is_of_and_names_no_server(opened, store, saved):
    tools, single, model = (get_run(store, run).spec for run in RUNS)
    assert tools.producer == "a recording of the offline analyst (statistics, not a language model)"
    assert tools.review_producer == "a recording of the offline reviewer (rules, not a language model)"
    assert "simulated faults in 50%" in single.producer
    assert model.producer == model.review_producer == "a recording of the language model small (on a server of its own)"
    assert ADDRESS not in json.dumps(content_of(saved))


def test_a_failure_that_quotes_the_server_loses_its_address_and_still_replays(workspace, store, tmp_path):
    class Failing:
        def complete(self, request):
            raise ProviderFailure(f"No model at {MODEL.base_url} \ud83d.", retried=(f"{ADDRESS} was busy.",))

    workspace.generate("exam", cases=1)
    execute_run(store, "failed", "exam", MODEL, provider=Failing())
    workspace.save("failed", output=tmp_path / "failed.xz")
    assert ADDRESS not in json.dumps(content_of(tmp_path / "failed.xz"))
    other = Workspace(tmp_path / "other")
    other.open_runs(tmp_path / "failed.xz")
    assert other.replay("failed")["ok"]


def test_about_and_unmeasured_leave_offline_runs_alone(origin, workspace, store, tmp_path):
    save_runs(origin, RUNS, tmp_path / "relayed.xz", about="a model, relayed through files", unmeasured=True)
    open_runs(store, tmp_path / "relayed.xz")
    assert get_run(store, "model").producer == "a recording of a model, relayed through files"
    assert "not a language model" in get_run(store, "tools").producer
    relayed, offline = workspace.score("model")["usage"], workspace.score("tools")["usage"]
    assert relayed["latency"]["total"]["value"] is relayed["cost"]["total"]["value"] is None
    assert relayed["tokens_estimated"]
    assert relayed["tokens"] == offline["tokens"]
    assert offline["latency"]["total"]["value"] > 0
    assert workspace.replay("model")["ok"]
    assert workspace.compare("tools", "model")["second"]["latency"]["mean"] is None
    workspace.report(*RUNS, output=tmp_path / "report.html")


def test_a_recording_can_be_saved_again(opened, store, tmp_path):
    opened.save("model", output=tmp_path / "again.xz")
    other = open_store(tmp_path / "other")
    open_runs(other, tmp_path / "again.xz")
    assert get_run(other, "model").spec == get_run(store, "model").spec


def test_nothing_can_be_asked_of_a_recording(opened, store):
    attempts = [
        *(lambda way=way: opened.run("deep", "model", **{way: True}) for way in ("resume", "new", "retry_failed")),
        lambda: opened.run("deep", "tools"),
        lambda: execute_run(store, "tools", "deep", get_run(store, "tools").spec, "resume"),
        lambda: opened.certify("tools"),
        lambda: prepare_exam(store, "model", cases=1),
        lambda: counterfactual_report(store, "tools"),
        lambda: opened.configure("deep", reviewer="Risk", like="tools"),
        lambda: opened.run("deep", "mine", provider="recorded", confirm=True),
        lambda: opened.run("deep", "mine", tools="drill-down"),
        lambda: opened.import_files(portfolio(30), dataset="deep"),
    ]
    opened.import_files(portfolio(30), dataset="own")
    for attempt in [*attempts, lambda: opened.configure("own", reviewer="Risk", like="model")]:
        with pytest.raises(InputError, match="opened from a file"):
            attempt()
    assert [run.name for run in list_runs(store)] == list(RUNS)


def test_a_new_run_on_a_recorded_dataset_uses_its_stored_evidence(opened, store):
    opened.run("deep", "mine")
    results = [open_dossier(store, "mine", each.case.case_id).result for each in list_cases(store, "deep")]
    assert not any(each.drilled or each.added for each in results)
    assert opened.compare("mine", "model")["cases"] == 4


def test_opening_twice_changes_nothing_and_deleting_makes_room(opened, store, saved):
    before = list_datasets(store), list_runs(store)
    assert opened.open_runs(saved) == {"dataset": "deep", "runs": list(RUNS), "cases": 4, "new": False}
    assert (list_datasets(store), list_runs(store)) == before
    for run in RUNS:
        opened.delete_run(run, confirm=True)
    opened.delete_dataset("deep", confirm=True)
    assert holds_nothing(store)
    assert opened.open_runs(saved)["new"]


def test_names_in_use_are_refused_with_the_options_that_help(cli, workspace, saved):
    workspace.generate("deep", cases=1)
    workspace.run("deep", "tools")
    refused = cli("open", saved)
    assert refused.code == 2
    assert "--dataset" in refused.err
    assert "--prefix" in refused.err
    assert "a recording of" in cli("open", saved, "--dataset", "theirs", "--prefix", "their ").out
    assert cli("replay", "their tools").code == 0
    assert cli("save", "tools", "their tools", "--output", "mixed.xz").code == 2
    assert cli("save", "tools", "--output", "mine.xz", "--about", "two\nlines").code == 2
    assert 'Saved 1 run on 1 case of "deep"' in cli("save", "tools", "--output", "mine.xz").out


def test_a_case_is_in_a_workspace_only_once(origin, workspace, store, saved, tmp_path):
    same = open_store(shutil.copytree(origin.folder, tmp_path / "same"))
    with pytest.raises(InputError, match='already in the dataset "deep"'):
        open_runs(same, saved, dataset="copy", prefix="copy ")
    assert len(list_runs(same)) == len(RUNS)

    workspace.open_runs(saved, "theirs")
    with pytest.raises(InputError, match='already in the dataset "theirs"'):
        workspace.generate("deep", cases=4, seed=1, deep=True)
    assert [each.name for each in list_datasets(store)] == ["theirs"]


def test_imported_data_is_cut_to_what_the_cases_need(workspace, store, tmp_path):
    history = portfolio(90, ("fraud", "error", 50, None, 9))
    workspace.triage(history[history.timestamp != day(45)], alerts=alerts(("fraud", "error", 52)), dataset="risk")
    workspace.run("risk", "older")
    workspace.decide("risk", workspace.cases("risk").case_id[0], "approve", reviewer="Risk desk", note="Private.")
    workspace.configure("risk", reviewer="Risk desk", architecture="single-shot")
    workspace.triage(history, alerts=alerts(("fraud", "delay", 40)), dataset="risk")
    workspace.save("risk", "older", output=tmp_path / "risk.xz")

    content = content_of(tmp_path / "risk.xz")
    assert max(len(case["evidence"]) for case in content["cases"]) == 2
    assert not any(word in json.dumps(content) for word in ("Private.", "Risk desk"))
    other = Workspace(folder := tmp_path / "other")
    other.open_runs(tmp_path / "risk.xz", "theirs")
    world = load_world(open_store(folder), "theirs", "theirs")
    assert {each.key.model for each in world.series} == {"fraud"}
    assert max(each.times[-1] for each in world.series) == clock.from_iso(day(52))
    assert other.replay("risk")["ok"]
    assert other.replay("older")["ok"]
    assert len(other.incidents("theirs"))
    with pytest.raises(InputError, match="opened from a file"):
        other.triage(history, dataset="theirs")


def test_whatever_provider_a_file_names_its_runs_are_recordings(workspace, store, saved, tmp_path, monkeypatch):
    (tmp_path / "planted.py").write_text("raise SystemExit('loaded')")
    monkeypatch.syspath_prepend(tmp_path)
    changes = {
        "runs.0.spec": {"provider": "planted:make", "prompt": str(tmp_path / "planted.py"), "certificate": "x"},
        "runs.1.spec.model": "a\x1b[2J\n" + "long " * 1000,
        "runs.2.spec": {"provider": "openai", "model": "m", "base_url": MODEL.base_url, "charts": "on"},
        "details.recorded": None,
    }
    workspace.open_runs(altered(saved, tmp_path, changes))
    assert get_dataset(store, "deep").recorded
    for run in list_runs(store):
        assert (run.spec.provider, run.spec.base_url, run.spec.certificate) == ("recorded", None, None)
        assert "/" not in run.spec.prompt
        assert run.producer.isprintable()
        assert len(run.producer) < 250
        assert workspace.replay(run.name)["ok"]


def test_replay_finds_a_finding_that_its_transcript_does_not_give(workspace, saved, tmp_path):
    workspace.open_runs(altered(saved, tmp_path, {"runs.0.results.0.result.finding.summary": "All is well."}))
    assert not workspace.replay("tools")["ok"]


@pytest.mark.parametrize(
    ("path", "value", "said"),
    [
        ("format", 2, "newer Casebench"),
        ("format", "1", "no format number"),
        ("kind", "other", "not a file of saved runs"),
        ("runs", {"a": 1}, "at runs"),
        ("dataset", "x" * 121, "at dataset"),
        ("runs.0.name", "a\x1b[2J", "one printable line"),
        ("runs.0.name", "single", "twice"),
        ("runs.0.spec.trials", 10**6, "trials"),
        ("runs.0.prompts.analyst", "\ud83d", "damaged"),
        ("runs.0.plan.0.1", "other", "the file lacks"),
        ("runs.0.results.0.result.trial", 2, "did not plan"),
        ("runs.0.results.0.result.usage.input_tokens", 10**30, "out of range"),
        ("runs.0.results.0.result.latency", float("nan"), "out of range"),
        ("runs.0.results.0.analyst.0.text", [], "analyst"),
        ("runs.0.results.0.analyst.2.tool_results.0.images", [{"media_type": "text/html", "data": ""}], "PNG"),
        ("cases.0.case_id", "'; DROP TABLE runs", "case_id"),
        ("cases.0.as_of", 2**70, "as_of"),
        ("cases.0.evidence", ["[1]"], "evidence"),
        ("cases.0.world", "other", "lacks its series"),
        ("cases.0.truth.cluster", "\ud83d", "damaged"),
        ("worlds.0.timezone", "../../other", "not a time zone"),
        ("worlds.0.series.0.values", [1.0], "differ in length"),
        ("worlds.0.cubes.0.rows.0", 2**30, "differ in length"),
        ("worlds.0.cubes.0.cells.0", 10**6, "no cell"),
    ],
)
def test_a_file_with_a_wrong_part_stores_nothing(store, saved, tmp_path, path, value, said):
    with pytest.raises(InputError, match=said):
        open_runs(store, altered(saved, tmp_path, {path: value}))
    assert holds_nothing(store)


def test_a_truncated_foreign_or_oversized_file_stores_nothing(store, saved, tmp_path, monkeypatch):
    whole = saved.read_bytes()
    monkeypatch.setattr(recording_file, "MOST_BYTES", 2**23)
    monkeypatch.setattr(recording_file, "MOST_VALUES", 2**20)
    files = [
        (whole[:-40], "cut short"),
        (whole + b"more", "past its end"),
        (whole[:500] + bytes(50) + whole[550:], "cannot be unpacked"),
        (b"", "not a file of saved runs"),
        (b"timestamp,value\n", "not a file of saved runs"),
        (lzma.compress(b"[" * 100_000), "not a file of saved runs"),
        (lzma.compress(b"\xff\xfe"), "not a file of saved runs"),
        (lzma.compress(bytes(2**24), preset=0), "larger than"),
        (lzma.compress(b"[" + b"[]," * 2**20 + b"0]", preset=0), "larger than"),
    ]
    for content, said in files:
        (tmp_path / "bad.xz").write_bytes(content)
        with pytest.raises(InputError, match=said):
            open_runs(store, tmp_path / "bad.xz")
    for path, said in ((tmp_path, "not a file"), (tmp_path / "missing.xz", "Cannot read")):
        with pytest.raises(InputError, match=said):
            open_runs(store, path)
    assert holds_nothing(store)
