import csv
import io
import re
from dataclasses import replace

import pytest

from casebench.core.domain.decisions import Ruling
from casebench.core.domain.record import EntryFilter
from casebench.core.domain.spec import RunSpec
from casebench.core.render.case_file import case_file_html, decision_file_html
from casebench.core.render.exports import export_bytes
from casebench.core.review.blind import commit_verdict
from casebench.core.review.consensus import overrides_by_disposition, overrides_by_reviewer, rater_pairs
from casebench.core.review.decisions import decide
from casebench.core.review.dossier import open_dossier
from casebench.core.review.reveals import record_reveal
from casebench.core.runs.runner import execute_run
from casebench.core.store.record_search import entries_page, opinions
from casebench.data.errors import InputError
from support.workspaces import case_ids, day, import_days

HOSTILE = '=1+1 <script>alert(1)</script><img src="x"> {{ 7*7 }} \x1b[31m'


def dossier(store, place):
    return open_dossier(store, "first", case_ids(store)[place])


def rule(store, place, action="approve", reviewer="Risk desk", note="Seen."):
    return decide(store, dossier(store, place), Ruling(action, reviewer, note))


def found(store, page=1, size=20, **wanted):
    return [row.entry.seq for row in entries_page(store, EntryFilter(**wanted), page, size)[0]]


def test_the_record_is_searched_filtered_and_paged(reviewed):
    rule(reviewed, 0, note="100% a 'holiday'")
    rule(reviewed, 1)
    rule(reviewed, 1, "reject", "Audit")
    record_reveal(reviewed, "Audit", case_ids(reviewed))
    assert found(reviewed) == [4, 3, 2, 1]
    assert found(reviewed, search="FRAUD 'holiday'") == found(reviewed, search="%") == [1]
    assert found(reviewed, actor="Audit", kind="decision") == found(reviewed, action="reject") == [3]
    assert (found(reviewed, mark="superseded"), found(reviewed, mark="overrides")) == ([2], [3])
    assert found(reviewed, page=99, size=3) == [1]


def test_a_decision_is_marked_when_its_evidence_changes_and_its_case_file_keeps_the_old(reviewed):
    rule(reviewed, 0)
    decision, before = rule(reviewed, 1), dossier(reviewed, 1).result
    import_days(reviewed, changed={55: 0.5})
    execute_run(reviewed, "first", "risk", RunSpec(), "update")
    assert found(reviewed, mark="evidence_changed") == [decision.seq]
    rows = csv.DictReader(io.StringIO(export_bytes(reviewed, "decisions").decode()))
    assert [(row["evidence_changed"], row["blind"]) for row in rows] == [("false", "false"), ("true", "false")]
    then, now = decision_file_html(reviewed, decision.seq), case_file_html(reviewed, dossier(reviewed, 1))
    assert before.evidence_version in then
    assert "The data has changed" in then
    assert "<td>0.5</td>" in now
    assert "<td>0.5</td>" not in then
    assert "Made on other evidence" in now


def test_overrides_and_agreement_count_a_reviewers_last_word_and_leave_out_revealed_answers(reviewed):
    commit_verdict(reviewed, dossier(reviewed, 1), "Risk desk", False)
    rule(reviewed, 0, "reject", "risk  DESK")
    rule(reviewed, 0)
    rule(reviewed, 1)
    rule(reviewed, 0, "reject", "Audit")
    record_reveal(reviewed, "Audit", case_ids(reviewed)[1:])
    rule(reviewed, 1, "approve", "Audit")
    said = opinions(reviewed)
    rates = {name: own.overruled.value for name, own in overrides_by_reviewer(said).items()}
    assert rates == {"Audit": 0.5, "Risk desk": 0}
    assert sum(own.corrected.n for own in overrides_by_disposition(said).values()) == 2
    pairs = {(p.first, p.second, p.blind): (p.agreement.percent.value, p.agreement.kappa.n) for p in rater_pairs(said)}
    assert pairs == {
        ("Audit", None, False): (0, 1),
        ("Risk desk", None, False): (1, 2),
        ("Risk desk", None, True): (0, 1),
        ("Audit", "Risk desk", False): (0, 1),
    }


def test_a_case_file_is_whole_and_hostile_text_stays_text_in_it(reviewed):
    decision, shown = rule(reviewed, 1, note=HOSTILE), dossier(reviewed, 1)
    finding = shown.result.finding.model_copy(update={"summary": HOSTILE + "\ud800"})
    document = case_file_html(reviewed, replace(shown, result=replace(shown.result, finding=finding)))
    assert document.encode().count(b"&lt;script&gt;alert(1)") == 2
    assert not re.search(r"<(script|img|link|a)\b|url\(|@import", document)
    expected = [decision.hash, "<svg", "not a language model", *(item.evidence_id for item in shown.evidence)]
    assert all(part in document for part in expected)
    assert document.count("Passed.") == len(shown.result.checks)
    [row] = csv.DictReader(io.StringIO(export_bytes(reviewed, "decisions").decode()))
    assert row["note"] == "'" + HOSTILE


def test_a_case_file_has_the_words_and_the_chart_of_the_screen(reviewed):
    import_days(reviewed, extras={"events": f"timestamp,model,metric,text\n{day(40)},fraud,volume,New feed."})
    document = case_file_html(reviewed, dossier(reviewed, 1))
    assert "Numbers match the evidence" in document
    assert "Latest value, distance from expected" in document
    assert document.count('class="event"') == 1


def test_a_case_file_is_the_same_whatever_the_labels_say(reviewed):
    def body():
        return case_file_html(reviewed, dossier(reviewed, 1)).partition("<footer>")[0]

    unlabelled = body()
    assert import_days(reviewed, extras={"labels": "start,end\n2026-02-20,2026-03-01"}).dataset.labelled
    assert body() == unlabelled


def test_a_changed_entry_gives_no_case_file(reviewed):
    rule(reviewed, 1)
    with reviewed.record.write() as cursor:
        cursor.execute("UPDATE entries SET snapshot = replace(snapshot, 'fraud', 'other')")
    with pytest.raises(InputError, match="Entry 1 was changed"):
        decision_file_html(reviewed, 1)


def test_the_command_writes_a_case_file_but_not_over_the_record_or_to_a_terminal(reviewed, cli, tmp_path, monkeypatch):
    decision = rule(reviewed, 1, note=HOSTILE)
    command = ("case-file", "first", decision.case_id)
    assert cli(*command, "--output", "case.html").code == 0
    assert decision.hash in (tmp_path / "case.html").read_text(encoding="utf-8")
    assert cli(*command).out.startswith("<!doctype html>")
    assert cli(*command, "--output", reviewed.record.path).code == cli("case-file", "first", "nope").code == 2
    monkeypatch.setattr("sys.stdout.isatty", lambda: True)
    refused = cli(*command)
    assert (refused.code, refused.out) == (2, "")
