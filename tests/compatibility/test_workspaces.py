"""A workspace or a backup that a release wrote opens whole, and its work goes on."""

import hashlib

import duckdb
import pytest

from casebench import InputError, Prompt, Workspace
from casebench.core.runs.replay import _same
from casebench.core.store.runs import list_runs
from casebench.core.store.workspace import open_store, unopened_store
from casebench.data.mechanisms import MECHANISMS
from support.releases import FIRST, FIXTURES, RELEASES, outputs, unpacked
from support.surface import printed
from support.workspaces import metrics_csv

KEPT = {
    "workspace-format-1.zip": "936f7d1ee20195e5",
    "release-72c4672/alerts.csv": "63431df2eb63322e",
    "release-72c4672/backup.zip": "97618a4f47bb9f43",
    "release-72c4672/contract.toml": "18a07aa518cfbb97",
    "release-72c4672/grid.toml": "0149885ba9f3f919",
    "release-72c4672/outputs.json.xz": "8427ad2824899bd8",
    "release-72c4672/risk.csv": "cd6c7fc0554007bb",
    "release-72c4672/surface.json": "ed8ed6c46c3387cf",
    "release-72c4672/workspace.tar.xz": "479c7f78870b2c86",
}
"""A released fixture is never made again, so its checksum never changes."""


@pytest.fixture
def folder(tmp_path):
    return unpacked(FIRST, tmp_path / "old")


@pytest.fixture
def old(folder):
    return Workspace(folder)


def as_then(now, then):
    """`now`, without the keys that were added since."""
    if isinstance(now, dict) and isinstance(then, dict):
        return {key: as_then(now[key], then[key]) for key in then if key in now}
    if isinstance(now, list) and isinstance(then, list) and len(now) == len(then):
        return list(map(as_then, now, then))
    return now


def layout(store):
    return {
        table: database.rows(f"DESCRIBE {table}")
        for database in (store.work, store.record)
        for (table,) in database.rows("SHOW TABLES")
    }


def test_no_released_fixture_was_made_again():
    files = [FIXTURES / "workspace-format-1.zip", *(file for release in RELEASES for file in release.iterdir())]
    found = {
        file.relative_to(FIXTURES).as_posix(): hashlib.sha256(file.read_bytes()).hexdigest()[:16] for file in files
    }
    assert found == KEPT


@pytest.mark.parametrize("release", RELEASES, ids=lambda release: release.name)
@pytest.mark.parametrize("kept_as", ["workspace", "backup"])
def test_it_opens_whole_and_exports_every_old_key_and_value(release, kept_as, tmp_path, store):
    folder, then = tmp_path / "old", outputs(release)
    if kept_as == "backup":
        workspace = Workspace.restore(release / "backup.zip", folder)
    else:
        workspace = Workspace(unpacked(release, folder))

    assert layout(open_store(folder)) == layout(store)
    checked = workspace.verify(then["verify"]["head"])
    assert checked["ok"] and checked["entries"] >= then["verify"]["entries"] > 0
    exports = {line: rows for line, (_, rows) in then["commands"].items() if line.startswith("export")}
    assert {line.split()[1] for line, rows in exports.items() if rows} >= {"findings", "decisions", "observations"}
    for line, rows in exports.items():
        code, now = printed(folder, *line.split())
        assert (code, as_then(now, rows)) == (0, rows), line


def test_the_record_goes_on_from_its_old_head(old):
    then = outputs(FIRST)["verify"]
    head = old.decide("triage", old.cases("triage").case_id[3], "approve", reviewer="Model Risk")

    assert old.verify(then["head"]) == {"ok": True, "entries": then["entries"] + 1, "head": head, "problem": None}


def test_saving_an_old_decision_again_stores_nothing(old):
    last = old.decisions().iloc[-1]

    assert old.decide(last.run, last.case_id, last.action, reviewer=last.reviewer, note=last.note) == last.hash


def test_triage_on_a_longer_file_goes_on_with_the_same_queue(old, tmp_path):
    cases, findings, decisions = old.cases("triage"), old.findings("triage"), old.decisions()
    longer, alerts = tmp_path / "risk.csv", tmp_path / "alerts.csv"
    longer.write_text(metrics_csv(90, changed={35: 0.2, 45: 0.06, 85: 0.5}))
    alerts.write_text((FIRST / "alerts.csv").read_text() + "2026-03-27\n")

    attention = old.triage(longer, alerts=alerts)

    *same, new = old.cases("triage").case_id
    assert same == list(cases.case_id)
    assert set(attention.case_id) == {same[3], new}
    assert old.findings("triage").iloc[:4].equals(findings)
    assert old.decisions().equals(decisions)


def test_old_cases_form_incidents_and_the_same_files_change_nothing(old):
    cases, decisions = old.cases("triage"), old.decisions()
    assert sorted(old.incidents("triage").case_ids.sum()) == sorted(cases.case_id)
    assert set(old.incidents("triage").status) > {"open"}

    old.triage(FIRST / "risk.csv", alerts=FIRST / "alerts.csv")

    assert old.cases("triage").equals(cases)
    assert old.decisions().equals(decisions)


def test_the_unfinished_run_keeps_its_findings_and_gets_the_rest_from_todays_analyst(old):
    before = old.findings("unfinished")
    assert 0 < len(before) < 60

    old.run("exam", "unfinished", resume=True)
    old.run("exam", "today")

    after, today = (old.findings(run).drop(columns="run") for run in ("unfinished", "today"))
    assert after.summary[: len(before)].equals(before.summary)
    assert after[len(before) :].equals(today[len(before) :])
    assert "more than one version" in old.certify("unfinished", alpha=0.2)["answer"]
    assert old.replay("unfinished")["ok"]


def test_a_run_on_old_evidence_finds_what_it_would_on_new(old, tmp_path):
    cases = old.cases("exam")
    fresh = Workspace(tmp_path / "fresh")
    fresh.generate("exam", cases=60, seed=1)
    for each in (old, fresh):
        each.run("exam", "today")

    assert old.findings("today").summary.equals(fresh.findings("today").summary)
    assert old.cases("exam").equals(cases) and old.replay("today")["ok"]


@pytest.mark.parametrize("run", ["triage", "log", "single", "faulty", "clumsy", "unfinished"])
def test_old_runs_replay(old, run):
    replayed = old.replay(run)

    assert replayed["mismatches"] == [] and replayed["cases"] > 0


def test_the_old_analysts_certificate_ends_and_says_why(old):
    [then] = outputs(FIRST)["commands"]["certify base --alpha 0.2 --json"][1]

    with pytest.raises(InputError, match=r"out of date: offline analyst, .* changed since it was earned"):
        old.run("exam", "next", certificate="base")

    now = old.certify("base", alpha=0.2)
    assert not now["certified"] and "offline analyst" in now["answer"] and "has ended" in now["answer"]
    assert (now["entry"], now["revoked"], now["audit"]) == (then["entry"], False, then["audit"])


def test_the_revoked_certificate_cannot_be_used_or_earned_again(old):
    with pytest.raises(InputError, match="was revoked"):
        old.run("exam", "again", architecture="single-shot", certificate="single")

    old.run("exam", "again", architecture="single-shot")

    refused = old.certify("again", alpha=0.2)
    assert not refused["certified"] and "was revoked" in refused["answer"]


def test_the_old_sign_off_is_kept_and_names_what_has_changed(old):
    gate = old.gate("base", FIRST / "contract.toml")

    assert (gate["result"], gate["registered_before_run"]) == ("not enough evidence", True)
    [sign_off] = gate["sign_offs"]
    assert (sign_off["reviewer"], sign_off["out_of_date"]) == ("Head of Risk", True)
    assert any("model" in change for change in sign_off["changes"])


def test_a_live_run_keeps_the_token_limit_that_it_was_made_with(folder):
    with duckdb.connect(unopened_store(folder).work.path) as database:
        [(name,)] = database.sql("SELECT min(name) FROM runs").fetchall()
        live = '{"provider": "anthropic", "model": "m"}'
        database.execute("UPDATE runs SET spec = ? WHERE name = ?", [live, name])
    limits = {run.name: run.spec.max_tokens for run in list_runs(open_store(folder))}
    assert (limits.pop(name), set(limits.values())) == (8192, {16_000})


@pytest.mark.parametrize("quote", [str, repr])
def test_an_error_that_lists_a_later_mechanism_is_the_same_error_in_a_replay(quote):
    def error(without):
        return Prompt(f'"type" must be one of {", ".join(quote(name) for name in MECHANISMS if name != without)}')

    assert _same(error("mix_shift"), error(None))
    assert not _same(error("spike"), error(None))
