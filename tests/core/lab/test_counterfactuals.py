import json
from dataclasses import replace
from functools import partial

import pytest

from casebench.core.agents.briefing import read_tag
from casebench.core.agents.offline.provider import OfflineProvider
from casebench.core.domain.spec import RunSpec
from casebench.core.lab import counterfactuals
from casebench.core.lab.counterfactuals import counterfactual_report
from casebench.core.runs.pipeline import make_pipeline
from casebench.core.runs.runner import execute_run
from casebench.core.store.cases import list_truth
from casebench.core.store.results import get_result
from casebench.core.store.runs import get_run
from casebench.core.store.workspace import open_store
from casebench.core.workflows.datasets import generate_dataset
from casebench.data.errors import InputError

SPEC = RunSpec(architecture="single-shot", review_agent="none")


class Decorator:
    """Always cites the first `count` items, and takes its verdict from whether it can see the last."""

    def __init__(self, count):
        self.count, self.saw = count, []

    def complete(self, request):
        evidence = read_tag("evidence", request.messages[0].text)
        self.saw.append(len(evidence))
        reply = OfflineProvider().complete(request)
        finding = json.loads(reply.text) | {
            "abstained": False,
            "anomaly_detected": any(item["kind"] == "peer_models" for item in evidence),
            "evidence_ids": [item["evidence_id"] for item in evidence[: self.count]],
            "supporting_evidence": [],
            "hypotheses": [],
        }
        return replace(reply, text=json.dumps(finding))


@pytest.fixture(scope="module")
def exam(tmp_path_factory):
    store = open_store(tmp_path_factory.mktemp("counterfactuals"))
    generate_dataset(store, "exam", cases=30)
    execute_run(store, "sound", "exam", SPEC)
    return store


def test_the_offline_analysts_citations_carry_its_verdicts(exam):
    report = counterfactual_report(exam, "sound")
    cited = report["arms"]["without_cited"]
    assert report["arms"]["unchanged"]["changed"]["value"] == 0
    assert cited["changed"]["low"] > report["arms"]["without_uncited"]["changed"]["high"]
    assert report["arms"]["without_uncited"]["abstained"]["value"] == 0
    assert cited["changed"]["value"] == pytest.approx(cited["flipped"]["value"] + cited["abstained"]["value"])
    assert report["answer"].startswith("The citations carry the verdict")
    matched = report["arms"]["without_matched_cited"]["changed"]["value"]
    assert f"verdict: it changes in {matched:.0%} of cases without some cited items" in report["answer"]


def test_decorative_citations_are_exposed_and_too_few_uncited_items_are_all_removed(exam, monkeypatch):
    execute_run(exam, "decorated", "exam", SPEC.model_copy(update={"limit": 4}), provider=Decorator(7))
    provider = Decorator(7)
    monkeypatch.setattr(counterfactuals, "make_pipeline", partial(make_pipeline, provider=provider))
    report = counterfactual_report(exam, "decorated", limit=3)
    assert provider.saw == [12, 5, 7, 7, 8] * 3
    assert report["fewer_uncited"] == report["probed"] == 3
    assert report["arms"]["without_cited"]["changed"]["value"] == 0
    assert report["arms"]["without_uncited"]["flipped"]["value"] == 1
    assert "do not show" in report["answer"]


def test_an_agent_that_always_says_anomaly_never_gets_both_twins_right(exam):
    execute_run(exam, "constant", "exam", SPEC, provider=Decorator(0))
    truths = {truth.case_id: truth for truth in list_truth(exam, "exam") if truth.anomaly is not None}
    assert get_result(exam, "constant", next(iter(truths))).result.finding.verdict is True
    report = counterfactual_report(exam, "constant")
    assert report["both_twins_right"]["n"] > 0
    assert report["both_twins_right"]["value"] == 0
    assert "nothing to remove" in report["answer"]


def test_a_live_provider_is_never_called_unasked(exam, monkeypatch):
    live = replace(get_run(exam, "sound"), spec=RunSpec(provider="live"))
    monkeypatch.setattr(counterfactuals, "get_run", lambda store, name: live)
    with pytest.raises(InputError, match="would call live again"):
        counterfactual_report(exam, "sound")


def test_the_command_works_without_labels_and_refuses_a_limit_of_zero(reviewed, cli):
    assert "All that it cited" in cli("counterfactuals", "first").out
    assert "--limit must be at least 1" in cli("counterfactuals", "first", "--limit", 0).err
