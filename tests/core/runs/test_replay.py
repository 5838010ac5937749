import json
import shutil
import subprocess
import sys
import zlib
from dataclasses import replace

import pytest

from casebench import Workspace
from casebench.core.domain.spec import RunSpec
from casebench.core.providers.protocol import TOOL_USE, ProviderFailure, Reply, ToolCall, Usage
from casebench.core.runs import replay as replay_module
from casebench.core.runs.inputs import case_input
from casebench.core.runs.pipeline import make_pipeline
from casebench.core.runs.replay import WHOLE_RUN, replay_run
from casebench.core.runs.runner import execute_run
from casebench.core.store import results
from casebench.core.store.cases import list_cases, load_evidence
from casebench.core.store.workspace import open_store
from casebench.data.errors import RunStopped
from support.workspaces import Watched, case_ids, import_days


@pytest.fixture(scope="module")
def original(tmp_path_factory):
    store = open_store(tmp_path_factory.mktemp("replay") / "workspace")
    import_days(store)
    execute_run(store, "first", "risk", RunSpec())
    return store


@pytest.fixture
def copy(original, tmp_path):
    return open_store(shutil.copytree(original.folder, tmp_path / "workspace"))


def alter(store, statement, *parameters):
    with store.work.write() as cursor:
        cursor.execute(statement, parameters)


def reasons(store, run="first"):
    return {mismatch.case_id: mismatch.reason for mismatch in replay_run(store, run).mismatches}


class Troubled(Watched):
    """Fails on the first trial, and makes odd tool calls on the second."""

    def complete(self, request):
        if request.trial == 1:
            raise ProviderFailure("Overloaded.", Usage(10, 0, cost=0.25), ("HTTP 529", "HTTP 529"))
        if len(request.messages) == 1 and request.job == "analyst":
            calls = (ToolCall("a", "no_such_tool", {"x": float("nan")}), ToolCall("b", "get_metrics", "\ud83d{"))
            return Reply(tool_calls=calls, stop_reason=TOOL_USE, blocks=[{"type": "thinking"}])
        if request.job == "reviewer":
            raise KeyError("a bug")
        return Reply("not JSON") if request.trial == 2 else super().complete(request)


@pytest.mark.parametrize(
    ("spec", "provider"),
    [
        (RunSpec(architecture="single-shot", review_agent="none", dismissal_confidence=1), None),
        (RunSpec(faults=1, trials=6, tool_budget=4, review_agent="offline"), None),
        (RunSpec(provider="agents.mine:make", trials=3), Troubled()),
        (RunSpec(provider="anthropic", model="some-model", review_model="another"), Watched()),
    ],
)
def test_plain_faulty_and_failed_results_are_reproduced(copy, monkeypatch, spec, provider):
    execute_run(copy, "other", "risk", spec, provider=provider)
    monkeypatch.setattr("casebench.core.runs.pipeline.make_provider", lambda *_: pytest.fail("A provider was built."))
    replay = replay_run(copy, "other")
    assert (replay.cases, replay.mismatches, replay.consistency) == (2, [], 1)


def test_a_second_attempt_that_hit_the_deadline_is_reproduced(copy):
    pipeline = make_pipeline(RunSpec())
    late = replace(pipeline, analyst=replace(pipeline.analyst, deadline_seconds=0))
    case = list_cases(copy, "risk")[0]
    result, transcript = late.process(case_input(case, load_evidence(copy, [case.evidence_key])[case.evidence_key], 1))
    results.save_results(copy, [results.result_row("first", case, result, transcript)])
    assert "within 0 seconds" in result.failure
    assert reasons(copy) == {}


def test_replay_imports_no_sdk(original):
    code = (
        "import sys; from casebench.core.cli import main; code = main(['replay', 'first', '--workspace', sys.argv[1]]);"
        "print(code, [m for m in sys.modules if any(p in m for p in ('anthropic', 'openai', 'providers.live'))])"
    )
    done = subprocess.run([sys.executable, "-c", code, original.folder], capture_output=True, text=True)
    assert done.stdout.splitlines() == [
        "The replay matches the record. Replay consistency: 2 of 2 cases (100%).",
        "0 []",
    ]


def test_a_harmless_change_to_a_reply_exits_1_and_names_the_case(copy, cli):
    case_id = case_ids(copy)[1]
    packed = results.get_result(copy, "first", case_id, transcript=True).packed_transcript
    transcript = json.loads(zlib.decompress(packed))
    transcript["analyst"][-1]["text"] += " "
    alter(copy, "UPDATE results SET transcript = ? WHERE position = 1", zlib.compress(json.dumps(transcript).encode()))
    outcome = cli("replay", "first")
    assert outcome.code == 1
    assert "1 of 2 cases (50%)" in outcome.out
    assert f"{case_id}, trial 1: The transcript was altered." in outcome.out
    report = json.loads(cli("replay", "first", "--json").out)
    assert report == Workspace(copy.folder).replay("first")
    assert (report["ok"], report["replay_consistency"]) == (False, 0.5)


@pytest.mark.parametrize(
    ("statement", "reason"),
    [
        ("UPDATE results SET transcript = 'junk'::BLOB WHERE position = 1", "transcript was altered"),
        ("UPDATE results SET result = '{' WHERE position = 1", "result was altered"),
        ("DELETE FROM results WHERE position = 1", "was removed"),
        ("DELETE FROM receipts WHERE position = 1", "no receipt"),
        ("INSERT INTO results SELECT * FROM results WHERE position = 1", "2 results"),
        ("UPDATE evidence SET items = items || ' ' WHERE evidence_key = (SELECT max(evidence_key) FROM plans)", "evid"),
        ("UPDATE case_rows SET metric = 'other' WHERE position = 1", "the analyst's message 1"),
    ],
)
def test_each_kind_of_damage_is_named(copy, statement, reason):
    alter(copy, statement)
    ((case_id, given),) = reasons(copy).items()
    assert case_id == case_ids(copy)[1]
    assert reason in given


def test_no_column_of_a_result_can_change_unnoticed(copy, monkeypatch):
    run = replay_module.get_run(copy, "first")
    (page,) = results.iter_raw_pages(copy, run)
    row = page.rows[1]
    for name in ("get_run", "planned_cases", "load_evidence"):
        # Read once, because opening the workspace is what takes the time.
        known = getattr(replay_module, name)(
            copy, {"get_run": "first", "planned_cases": run}.get(name, {each["evidence_key"] for each in page.rows})
        )
        monkeypatch.setattr(replay_module, name, lambda *_, known=known: known)
    for column, cell in row.items():
        other = {bool: not cell, list: ["x"], str: "x", bytes: b"x", type(None): 1}.get(type(cell), -7)
        changed = replace(page, rows=[page.rows[0], row | {column: other}])
        monkeypatch.setattr(replay_module, "iter_raw_pages", lambda *_, changed=changed: [changed])
        assert row["case_id"] in reasons(copy), column


def test_a_case_removed_from_every_table_is_missed_by_the_manifest(copy):
    for table in ("results", "receipts", "plans"):
        alter(copy, f"DELETE FROM {table} WHERE position = 1")
    assert list(reasons(copy)) == [WHOLE_RUN]


def test_policy_comes_from_the_stored_spec_and_a_changed_pin_is_named(copy):
    alter(copy, "UPDATE runs SET spec = ?", RunSpec(dismissal_confidence=1).model_dump_json())
    reason = reasons(copy)[case_ids(copy)[0]]
    assert "triggers" in reason
    assert "pins changed since the run: policy" in reason


def test_an_unfinished_run_is_not_an_altered_one(copy):
    with pytest.raises(RunStopped):
        spec = RunSpec(architecture="single-shot", review_agent="none")
        execute_run(copy, "half", "risk", spec, provider=Watched(stop_at=2))
    replay = replay_run(copy, "half")
    assert (replay.cases, replay.mismatches) == (1, [])
    assert "1 of 2 results are still to come" in replay.notes[0]


def test_a_later_import_and_update_leave_the_run_reproducible(copy):
    import_days(copy, alerts=(20, 30, 55), changed={28: 0.2})
    assert reasons(copy) == {}
    execute_run(copy, "first", "risk", RunSpec(), "update")
    replay = replay_run(copy, "first")
    assert (replay.cases, replay.mismatches) == (3, [])


def test_an_altered_system_prompt_names_every_case(copy):
    alter(copy, "UPDATE runs SET prompts = replace(prompts, 'evidence', 'Evidence')")
    assert reasons(copy) == dict.fromkeys(case_ids(copy), "The system prompts stored with the run were altered.")
