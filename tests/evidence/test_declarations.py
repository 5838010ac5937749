"""A kind's declaration covers what it builds, and one file with one entry is all that a new one needs."""

import json
from typing import Annotated

import pytest
from pydantic import Field as Bounds

from casebench.core.agents.finding import Review
from casebench.core.agents.prompts import load_prompts
from casebench.core.checks import suite
from casebench.core.checks.submission import Fault, Submission, finding_check
from casebench.core.domain.spec import RunSpec, make_spec
from casebench.core.render.case_file import case_file_html
from casebench.core.review.dossier import open_dossier
from casebench.core.runs.runner import execute_run
from casebench.evidence import items
from casebench.evidence.drilling.driller import QUESTIONS
from casebench.evidence.kinds import KINDS
from casebench.evidence.kinds.kind import EvidenceKind, Field
from casebench.evidence.tools import TOOLS, executor
from casebench.evidence.tools.tool import tool
from support import findings, golden
from support.releases import FIRST, unpacked
from support.workspaces import case_ids, import_days

TYPES = {"flag": bool, "count": int} | dict.fromkeys(("time", "word", "name", "series", "prose"), str)
SLOPE = EvidenceKind(
    "slope",
    "Steepness",
    lambda view: {"steepness": 4.25},
    {"steepness": Field("sigma", "How steep it is", "Per week")},
    tool="get_baseline",
)


def test_the_declared_fields_are_exactly_those_that_are_built_and_have_their_units_type(tmp_path):
    built, decided = set(), findings.remembered(findings.evidence_of(findings.series(findings.noise())), "confirmed")
    for rendered, _ in golden.evidence(unpacked(FIRST, tmp_path)).values():
        for item in (*items.parse(rendered), decided):
            kind = KINDS[item.kind]
            for name, value in item.values.items():
                built.add((item.kind, name))
                wanted = TYPES.get(kind.field(name).unit, int | float) | None
                assert all(isinstance(each, wanted) for each in (value if isinstance(value, list) else [value])), name
            if items.UNAVAILABLE not in item.values and (chart := kind.chart(item.values)):
                assert len(chart.labels) == len(chart.values) > 0

    declared = {(kind.name, name) for kind in KINDS.values() if not kind.asked for name in kind.fields}
    assert {pair for pair in built if pair[1] != items.UNAVAILABLE} == declared


@pytest.mark.parametrize("kind", KINDS.values(), ids=KINDS)
def test_a_kind_has_a_tool_and_keeps_to_what_the_bundled_prompts_say_of_names(kind):
    assert kind.tool in [each.name for each in (QUESTIONS if kind.asked else TOOLS)] or kind.name == "contents"
    for name, field in kind.fields.items():
        assert field.label and field.meaning
        assert name.endswith("_z") == (field.unit in ("sigma", "score"))


def test_a_field_is_set_against_declared_fields_only():
    fields = [field for kind in KINDS.values() for field in kind.fields.values()]
    against = {name for field in fields for name in field.against}

    assert against and against <= {name for kind in KINDS.values() for name in kind.fields}


def test_a_new_kind_is_built_fetched_withheld_shown_and_defined(store, monkeypatch):
    monkeypatch.setitem(KINDS, SLOPE.name, SLOPE)
    import_days(store)
    execute_run(store, "first", "risk", RunSpec())
    dossier = open_dossier(store, "first", case_ids(store)[0])

    assert dossier.evidence[-1].evidence_id in dossier.result.shown
    assert "<th>How steep it is</th><td>4.25σ</td>" in case_file_html(store, dossier)
    assert make_spec(withheld=["slope"]).withheld == ("slope",)
    assert "- steepness (sigma): How steep it is. Per week." in load_prompts().analyst


@pytest.mark.parametrize(
    ("written", "sound"),
    [("climbs 4.25 standard deviations", True), ("climbs 425%", False), ("falls 4.25 standard deviations", False)],
)
def test_the_number_check_takes_a_new_fields_unit_and_direction_from_its_declaration(written, sound, monkeypatch):
    monkeypatch.setitem(KINDS, SLOPE.name, SLOPE)
    item = items.EvidenceItem("EV-abcdef", "slope", SLOPE.title, {"steepness": 4.25}, "series", "2026-03-02")
    cited = {"evidence_ids": [item.evidence_id], "supporting_evidence": [], "hypotheses": []}
    said = findings.finding(summary=f"It {written}.", observations=[], possible_explanations=[], **cited)

    results = suite.run_checks(Submission(findings.QUESTION, (item,), frozenset([item.evidence_id]), said))

    assert all(result.passed for result in results) == sound


def test_a_new_check_runs_and_the_reviewer_is_held_to_it(monkeypatch):
    brief = finding_check("brief", "Short summary")(lambda _, finding: ([Fault("Too long.")], "It is short."))
    monkeypatch.setattr(suite, "CHECKS", (*suite.CHECKS, brief))
    shown, approval = frozenset(findings.IDS.values()), Review(decision="approve", reasons=[])

    results = suite.run_checks(
        Submission(findings.QUESTION, findings.EVIDENCE, shown, findings.finding(), review=approval)
    )

    assert [result.name for result in results if not result.passed] == ["reviewer_compatibility", "brief"]


def test_a_new_tool_gets_its_schema_and_validation_from_its_signature(monkeypatch):
    @tool("The first items.")
    def first(evidence, most: Annotated[int, Bounds(ge=1, le=3)] = 1):
        return evidence[:most]

    monkeypatch.setattr(executor, "TOOLS", (*TOOLS, first))
    calls = executor.ToolExecutor(findings.EVIDENCE)

    assert first.input_schema["properties"]["most"] == {"type": "integer", "minimum": 1, "maximum": 3, "default": 1}
    assert len(json.loads(calls.call("first", {"most": 2})[0])) == 2
    assert "less than or equal to 3" in calls.call("first", {"most": 9})[0]
    assert "valid integer" in calls.call("first", {"most": "2"})[0]
    assert "not an evidence item" in calls.call("get_evidence", {"evidence_id": "\ud800"})[0]
    assert [call.status for call in calls.log] == ["ok", "invalid", "invalid", "denied"]
