import json

import pytest

from casebench.evidence.kinds import KINDS
from casebench.evidence.tools import TOOLS
from casebench.evidence.tools.executor import ToolExecutor
from support.findings import INVENTED, evidence_of, noise, remembered, series

EVIDENCE = evidence_of(series(noise()))


def test_five_calls_fetch_every_kind_once():
    executor = ToolExecutor((*EVIDENCE, remembered(EVIDENCE, "dismissed")))
    items = [item for tool in TOOLS if tool.kinds for item in json.loads(executor.call(tool.name, {})[0])]
    assert (
        sorted(item["kind"] for item in items) == sorted(name for name, kind in KINDS.items() if not kind.asked)
        and len(executor.log) == 5
    )


def test_the_list_shows_no_values_and_an_id_from_it_fetches_one_item():
    executor = ToolExecutor(EVIDENCE)
    first = json.loads(executor.call("list_evidence", {})[0])[0]
    content, is_error, _ = executor.call("get_evidence", {"evidence_id": first["evidence_id"], "testing": ["spike"]})
    assert set(first) == {"evidence_id", "kind", "title"}
    assert not is_error and json.loads(content)[0]["values"] == EVIDENCE[0].values
    assert [(call.shown, call.testing) for call in executor.log] == [((), ()), ((first["evidence_id"],), ("spike",))]


@pytest.mark.parametrize(
    ("name", "arguments", "status"),
    [
        ("get_truth", {}, "invalid"),
        ("get_metrics", None, "invalid"),
        ("get_metrics", "{", "invalid"),
        ("get_metrics", {"case_id": "another"}, "invalid"),
        ("get_metrics", {"testing": "spike"}, "invalid"),
        ("get_metrics", {"testing": [{}, "gremlins"]}, "invalid"),
        ("get_evidence", {}, "invalid"),
        ("get_evidence", {"evidence_id": ["EV-1"]}, "invalid"),
        ("get_evidence", {"evidence_id": INVENTED}, "denied"),
    ],
)
def test_a_bad_call_gets_an_error_shows_nothing_and_uses_the_budget(name, arguments, status):
    executor = ToolExecutor(EVIDENCE, budget=1)
    content, is_error, _ = executor.call(name, arguments)
    executor.call("get_metrics", {})
    assert is_error and json.loads(content)["error"]
    assert [(call.status, call.shown) for call in executor.log] == [(status, ()), ("over_budget", ())]


def test_the_seventh_call_is_refused_even_within_one_turn():
    executor = ToolExecutor(EVIDENCE)
    assert [executor.call("get_metrics", {}, turn=1)[1] for _ in range(7)] == [False] * 6 + [True]
    assert executor.log[-1].status == "over_budget"
