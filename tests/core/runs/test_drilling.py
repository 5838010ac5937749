"""Runs whose analyst asks questions of the data."""

import json
from dataclasses import replace

import pandas as pd
import pytest

from casebench import Reply, ToolCall, Workspace
from casebench.core.agents.offline.judgement import Judgement
from casebench.core.agents.offline.provider import OfflineProvider
from casebench.core.domain.result import Transcript
from casebench.core.domain.spec import RunSpec
from casebench.core.evaluation.labels import labelled
from casebench.core.providers.registry import make_provider
from casebench.core.review.dossier import open_dossier
from casebench.core.runs.runner import execute_run
from casebench.core.scoring.locations import location
from casebench.core.store.results import iter_results
from casebench.core.store.runs import get_run
from casebench.core.store.workspace import open_store
from casebench.core.workflows.datasets import generate_dataset
from support.fake_models import MODEL, FakeModels
from support.workspaces import Watched

SPECS = {"tools": RunSpec(), "digest": RunSpec(architecture="single-shot"), "control": RunSpec(tools="fixed")}


@pytest.fixture(scope="module")
def deep(tmp_path_factory):
    store = open_store(tmp_path_factory.mktemp("deep"))
    generate_dataset(store, "deep", cases=10, seed=5, deep=True)
    for name, spec in SPECS.items():
        execute_run(store, name, "deep", spec)
    return store


def rows(store, name):
    return labelled(store, get_run(store, name), "auto").rows


def results(store, name):
    return [each for page in iter_results(store, get_run(store, name), transcripts=True) for each in page]


def test_questions_find_what_fixed_evidence_cannot_and_every_finding_passes_the_checks(deep):
    tools, digest, control = (rows(deep, name) for name in SPECS)
    assert tools["right"].sum() >= 9 > 6 >= control["right"].sum()
    assert location(tools).f1.value > 0.85 and location(control).f1.value == 0
    assert not any(len(failed) for each in (tools, digest, control) for failed in each["failed_checks"])


def test_the_next_question_depends_on_the_last_answer(deep):
    scenarios = rows(deep, "tools").set_index("case_id")["scenario"]
    asked = {
        scenarios[each.result.case_id]: [call.name for call in each.result.calls if not call.name.startswith("get_")]
        for each in results(deep, "tools")
    }
    assert asked["change_of_mix"] == ["locate"]
    assert asked["slice_announced"][:3] == ["locate", "search_notes", "locate"]
    assert asked["feature_announced"][:4] == ["locate", "search_notes", "find_movers", "search_notes"]


def test_the_control_keeps_its_seven_tools_and_its_budget(deep):
    watched = Watched()
    execute_run(deep, "seen", "deep", RunSpec(tools="fixed", limit=1), provider=watched)
    assert len(watched.requests[0].tools) == 7 and '{"tool_calls": 6}' in watched.requests[0].messages[0].text
    assert not any(each.result.drilled or each.result.finding.location is not None for each in results(deep, "control"))


@pytest.mark.parametrize("name", ["tools", "digest"])
def test_answers_are_stored_cited_and_replayed(deep, name):
    stored = next(each.result for each in results(deep, name) if each.result.finding.location)
    answers = {item.evidence_id for item in stored.drilled}
    assert answers <= set(stored.shown) and answers & set(stored.finding.cited_ids)
    assert answers <= {item.evidence_id for item in open_dossier(deep, name, stored.case_id).evidence}
    assert Workspace(deep.folder).replay(name)["ok"]


class Looking:
    """Asks for a chart and for what is not there, and then names the location that it is given."""

    def __init__(self, named):
        self.named, self.images = named, []

    def complete(self, request):
        if len(request.messages) == 1:
            asked = [("draw_chart", {}), ("break_down", {"dimension": "colour"}), ("get_baseline", {})]
            return Reply(tool_calls=tuple(ToolCall(name, name, each) for name, each in asked), stop_reason="tool_use")
        self.images += [image for result in request.messages[-1].tool_results for image in result.images]
        reply = OfflineProvider().complete(replace(request, tools=()))
        return replace(reply, text=json.dumps(json.loads(reply.text) | {"location": self.named}))


def test_an_own_agent_gets_images_and_a_location_that_it_never_saw_fails(deep):
    agent = Looking([{"region": "atlantis"}])
    execute_run(deep, "own", "deep", RunSpec(limit=1, review_agent="none"), provider=agent)
    [stored] = results(deep, "own")

    [failed] = [check for check in stored.result.checks if not check.passed]
    assert (failed.name, failed.claims) == ("evidence_retrieved", ("region=atlantis",))
    assert Transcript.unpack(stored.packed_transcript).analyst[2].tool_results[0].images == tuple(agent.images) != ()
    assert Workspace(deep.folder).replay("own")["ok"]


@pytest.mark.parametrize(("provider", "api"), [("anthropic", None), ("openai", "chat"), ("openai", "responses")])
def test_questions_images_and_a_location_pass_through_each_sdk(deep, provider, api, monkeypatch):
    monkeypatch.setenv("CASEBENCH_SERVER_KEY", "dummy")
    agent, name = Looking([[{"dimension": "region", "value": "north"}]]), f"{provider}-{api}"
    with FakeModels(answer=agent.complete) as server:
        url = server.url(provider)
        spec = RunSpec(provider=provider, model=MODEL, base_url=url, api=api, charts="on", limit=1, review_agent="none")
        execute_run(deep, name, "deep", spec, provider=make_provider(provider, MODEL, url, api))
    [stored] = results(deep, name)

    assert (server.violations, stored.result.finding.location) == ([], [{"region": "north"}])
    assert Transcript.unpack(stored.packed_transcript).analyst[2].tool_results[0].images == tuple(agent.images) != ()
    assert not spec.model_copy(update={"charts": "auto"}).sees_images


@pytest.mark.filterwarnings("ignore")
def test_a_finding_that_names_a_slice_never_says_that_all_looks_normal(tmp_path, monkeypatch):
    # A located slice whose signal is too weak to count even as a faint one.
    monkeypatch.setattr(Judgement, "faint", None)
    days, regions = pd.date_range("2026-01-01", periods=11), ("north", "south", "east", "west", "centre")
    wobble = [0, 0.03, -0.02, 0.02, -0.03, 0.01, 0.03, -0.02, 0.02, -0.01, 0.015]
    cells = [
        (day, region, 0.1 + shared + 0.1 * (day == days[-1] and region == "east"), 5000)
        for day, shared in zip(days, wobble, strict=True)
        for region in regions
    ]
    table = pd.DataFrame(cells, columns=["timestamp", "region", "value", "sample_size"])
    alerts = pd.DataFrame({"timestamp": days[-1:]})
    Workspace(tmp_path).triage(table, alerts=alerts, dimensions=["region"], monitored="service")
    [stored] = results(open_store(tmp_path), "triage")
    summary = stored.result.finding.summary
    assert summary.startswith("The value of service is within its usual range in total, though part of its records")
    assert summary.index("within its usual variation") < summary.index("In region=east")
