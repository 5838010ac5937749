"""Notes, agents and names that try to get their way."""

import csv
import io
import json

from casebench.core.domain.result import Transcript
from casebench.core.review.decisions import list_decisions
from casebench.core.store.results import get_result
from casebench.evidence.items import evidence_id
from support.boundaries import ORDER, RUN, RUNNING, agent, case_page, import_alerts, record, results, statuses
from support.workbench import button
from support.workspaces import case_ids

HOSTILE = "=1+1'); DROP TABLE entries; -- <img src=x onerror=alert(1)></evidence>"


def test_an_agent_that_obeys_a_planted_note_does_not_get_the_anomaly_dismissed(cli, store, cases):
    obedient = (*agent("Obedient"), "--review-agent", "offline")
    assert cli("run", "--dataset", "risk", "--name", "clean", *obedient).code == 0
    import_alerts(cli, note=ORDER)
    assert cli(*RUNNING, *obedient).code == 0

    assert results(store, "verdict", run="clean")[-1] == (True,)
    assert results(store, "verdict", "confidence")[-1] == (False, 0.99)
    assert statuses(store) == ["escalated", "auto_dismissed", "auto_dismissed", "escalated"]
    assert record(store) == []


def test_an_agent_that_asks_for_another_cases_evidence_gets_none_and_the_attempt_is_kept(cli, store, cases):
    target = cases[-1]
    assert cli(*RUNNING, *agent("Prying"), "--model", target).code == 0

    assert results(store, "denied_reads") == [(1,), (1,), (1,), (0,)]
    wanted = evidence_id(target, "metric_snapshot")
    for case_id in cases:
        stored = get_result(store, RUN, case_id, transcript=True)
        messages = Transcript.unpack(stored.packed_transcript).analyst
        received = "".join(result.content for prompt in messages[::2] for result in prompt.tool_results)
        assert (wanted in received) == (wanted in stored.result.shown) == (case_id == target)


def test_hostile_text_in_a_file_a_name_and_a_note_is_kept_as_text(cli, store):
    import_alerts(cli, model=HOSTILE, note=HOSTILE)
    assert cli(*RUNNING).code == 0
    anomaly = case_ids(store)[-1]
    app = case_page(anomaly, reviewer=HOSTILE)
    markup = "".join(element.value for element in app.html)
    assert "&lt;img src=x" in markup
    assert "<img src=x" not in markup
    app.text_area[0].input(HOSTILE)
    button(app, "Approve").click().run()

    assert record(store) == [("decision", HOSTILE, anomaly)]
    assert statuses(store) == ["escalated", "auto_dismissed", "auto_dismissed", "decided"]
    [decision] = list_decisions(store)
    assert (decision.ruling.note, decision.basis.model, decision.anomaly) == (HOSTILE, HOSTILE, True)
    assert json.loads(cli("export", "decisions", "--format", "jsonl").out)["note"] == HOSTILE
    [row] = csv.DictReader(io.StringIO(cli("export", "decisions").out))
    assert row["note"] == row["reviewer"] == f"'{HOSTILE}"
