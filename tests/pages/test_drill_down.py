import json
import shutil
from base64 import b64decode
from dataclasses import replace
from io import BytesIO

import pytest
from PIL import Image as Pillow

from casebench import Workspace
from casebench.core.cli import main
from casebench.core.domain.decisions import Ruling
from casebench.core.domain.result import Transcript
from casebench.core.providers.protocol import Image, Prompt, ToolResult
from casebench.core.render.case_file import case_file_html, decision_file_html
from casebench.core.render.exports import export_bytes
from casebench.core.render.images import safe_png
from casebench.core.render.questions import question_words
from casebench.core.render.slices import unsaid_location, whereabouts_sentence
from casebench.core.review import drilling
from casebench.core.review.decisions import decide
from casebench.core.review.dossier import open_dossier
from casebench.core.review.drilling import Drill, Whereabouts, broken_down, slice_view
from casebench.core.store.results import result_row, save_results
from casebench.core.store.series import load_world
from casebench.core.store.workspace import open_store
from casebench.data import clock
from casebench.evidence.drilling.driller import FromData
from casebench.evidence.drilling.reach import Reach
from casebench.evidence.tools.executor import ToolExecutor
from casebench.pages.setup.transcript import conversation
from support.sliced import MARKUP, WHERE, triage_slices
from support.workbench import DEMO_RUN, button, listed, text_of, visit
from support.workspaces import require_blind

SLICE = "region north, sales_Channel web"
QUESTIONS = [
    ("break_down", {"dimension": "region"}),
    ("break_down", {"dimension": "sales_Channel", "where": {"region": MARKUP}}),
    ("break_down", {"dimension": "region"}),
    ("locate", {"without": [WHERE]}),
    ("get_series", {"where": WHERE, "start": "2026-02-01"}),
    ("find_movers", {}),
    ("search_notes", {"words": "north"}),
    ("break_down", {"dimension": {"not": ["text"]}}),
]


@pytest.fixture(scope="module")
def built(tmp_path_factory):
    folder = tmp_path_factory.mktemp("shop")
    return folder, triage_slices(Workspace(folder))


@pytest.fixture
def shop(built, tmp_path, monkeypatch):
    monkeypatch.setenv("CASEBENCH_WORKSPACE", str(shutil.copytree(built[0], tmp_path / "shown")))
    return open_store()


@pytest.fixture
def dossier(shop, built):
    return open_dossier(shop, "shop", built[1])


@pytest.fixture
def inquisitive(shop, dossier):
    """The case, after an analyst has asked every kind of question."""
    world = load_world(shop, "shop", "shop", cubes=True)
    executor = ToolExecutor((), driller=FromData(Reach(world, dossier.case.case)))
    for name, arguments in QUESTIONS:
        executor.call(name, arguments)
    drilled = {item.evidence_id: item for item in dossier.result.drilled} | executor.drilled
    return stored_instead(shop, dossier, calls=tuple(executor.log), drilled=tuple(drilled.values()))


def stored_instead(store, dossier, **changes):
    save_results(store, [result_row("shop", dossier.case, replace(dossier.result, **changes), Transcript((), ()))])
    return open_dossier(store, "shop", dossier.result.case_id)


def opened(dossier, **parameters):
    return visit("case", run="shop", case=dossier.result.case_id, **parameters)


def box(app, label):
    return next(each for each in app.selectbox if each.label == label)


def png(size):
    Pillow.new("RGB", size).save(file := BytesIO(), "PNG")
    return file.getvalue()


def test_it_starts_at_the_findings_slice_and_goes_up_and_down(dossier):
    app = opened(dossier)
    assert f"Where it moved The finding puts it in {SLICE}, which carries" in text_of(app)
    assert "By sales_Channel, within region north." in text_of(app) and f"The series of {SLICE}" in text_of(app)
    assert "region=" not in text_of(app)

    button(app, "Back up").click().run()
    button(app, "Back up").click().run()
    assert "By region." in text_of(app) and "The series of" not in text_of(app) and button(app, "Back up").disabled

    box(app, "Narrow to").select(MARKUP).run()
    box(app, "Break down by").select("sales_Channel").run()
    assert f"By sales_Channel, within region {MARKUP}." in text_of(app)
    assert not any(MARKUP in each.value for each in app.html)

    assert f"The series of {SLICE}" in text_of(button(app, "The finding's slice").click().run())


def test_drilling_sees_nothing_after_the_case(shop, dossier):
    assert "later" in load_world(shop, "shop", "shop", cubes=True).cubes[0].labels["region"]
    shown = broken_down(shop, dossier.case, Drill.at({"region": "later"}))
    assert (shown.drill, sorted(shown.values)) == (Drill((), "region"), [MARKUP, "north", "south"])
    assert slice_view(shop, dossier.case, Drill.at(WHERE), None).world.series[0].times[-1] == dossier.case.case.as_of


def test_a_blind_review_drills_without_the_finding(shop, dossier):
    answer = next(item for item in dossier.evidence if item.kind == "location")
    require_blind(shop, "Risk desk", [dossier.result.case_id])
    for app in (opened(dossier, evidence=answer.evidence_id), visit("incident", run="shop")):
        assert "By region." in text_of(app) and box(app, "Narrow to").value is None
        assert "web" not in text_of(app) and answer.evidence_id not in text_of(app)
        assert not [each for each in app.button if each.label in ("The finding's slice", answer.title)]
    assert SLICE not in text_of(visit("queue", run="shop"))


def test_the_incident_and_its_row_say_where(shop):
    assert f"The finding puts it in {SLICE}" in text_of(visit("incident", run="shop"))
    assert f"In {SLICE}" in text_of(visit("queue", run="shop"))


def test_a_location_that_the_data_lacks_is_said_to_be_so(shop, dossier):
    finding = dossier.result.finding.model_copy(update={"location": [{"planet": "Mars"}, {"region": "south"}, WHERE]})
    app = opened(stored_instead(shop, dossier, finding=finding))
    assert "planet Mars, which has no records" in text_of(app) and "The series of region south" in text_of(app)
    assert f"The series of {SLICE}" in text_of(box(app, "The finding's slices").select(1).run())


def test_a_movement_in_no_slice_is_put_in_words(dossier):
    mix = {"pattern": "mix", "slices": ["region=north"], "record_shares_before": [0.2], "record_shares_now": [0.45]}
    searches = (mix, {"pattern": "everywhere"}, {})
    assert [whereabouts_sentence(Whereabouts((), each, None), dossier.dataset) for each in searches] == [
        "The mix changed, not the slices: region north went from 20% to 45% of the records.",
        "It moved everywhere: no slice stands out.",
        "The finding names no slice.",
    ]


def test_a_case_without_dimensions_loads_nothing_more(demo, monkeypatch):
    monkeypatch.delattr(drilling, "get_case")
    assert "Where it moved" not in text_of(visit("case", run=DEMO_RUN, case=listed(demo)[0].case_id))


def test_every_answer_opens_from_its_url(inquisitive):
    app = opened(inquisitive)
    for item in inquisitive.result.drilled:
        app.query_params["evidence"] = item.evidence_id
        assert f"{item.evidence_id}, as observed at" in text_of(app.run())
        assert "region=" not in text_of(app) and not any(MARKUP in each.value for each in app.html)
    app.query_params["evidence"] = "EV-none"
    assert "as observed at" not in text_of(app.run()) and "evidence" not in app.query_params


def test_the_trace_puts_questions_in_words_and_leads_to_their_answers(inquisitive):
    app, tabs = opened(inquisitive), f"details-{inquisitive.result.case_id}"
    app.session_state[tabs] = "Tool trace"
    for said in (f"Find where it moved leaving out {SLICE}", f"Get the values within {SLICE} from 2026-02-01"):
        assert said in text_of(app.run())
        app.session_state[tabs] = "Tool trace"
    [answer] = inquisitive.result.calls[2].shown
    app.button(key=f"trace-3-{answer}").click()
    assert f"{answer}, as observed at" in text_of(app.run()) and "Invalid call" in text_of(app)


def test_a_question_with_any_arguments_can_be_put_in_words():
    assert question_words("locate", [1], None) == "Find where it moved"
    assert question_words("locate", {"where": {"a": {"b": 1}}, "since": 7.5}, None).startswith("Find where it moved")


def test_the_case_file_and_a_decisions_copy_hold_the_answers(shop, inquisitive):
    decision = decide(shop, inquisitive, Ruling("uncertain", "Risk desk"))
    for document in (case_file_html(shop, inquisitive), decision_file_html(shop, decision.seq)):
        assert f"Where it moved:</strong> {SLICE}." in document and "Break it down by region" in document
        assert all(document.count(f'id="{item.evidence_id}"') == 1 for item in inquisitive.evidence)
        assert MARKUP not in document


def test_the_findings_export_has_the_location(shop):
    assert list(Workspace(shop.folder).findings("shop")["location"]) == [[WHERE]]
    assert json.loads(export_bytes(shop, "findings", "shop", "jsonl"))["location"] == [WHERE]
    assert all(export_bytes(shop, kind, "shop", "parquet") for kind in ("findings", "transcripts", "attempts"))


def test_triage_says_where_if_the_summary_does_not(shop, dossier, capsys):
    stored_instead(shop, dossier, finding=dossier.result.finding.model_copy(update={"summary": "It rose."}))
    alerts = shop.folder / "alerts.csv"
    alerts.write_text(f"timestamp,model\n{clock.to_iso(dossier.case.case.as_of)},checkout\n")
    assert main(["triage", "--dataset", "shop", "--alerts", str(alerts)]) == 0
    assert f"Where: {SLICE}." in capsys.readouterr().out


def test_where_is_added_only_to_a_summary_that_does_not_say_it(dossier):
    assert unsaid_location("In region=north, sales_Channel=web it rose.", [WHERE], dossier.dataset) is None
    assert unsaid_location("It rose in region=northwest.", [{"region": "north"}], dossier.dataset) == (
        "Where: region north."
    )


def test_a_transcript_shows_only_a_small_png():
    small = png((20, 10))
    shown = safe_png(Image.png(small + b"<script>"))
    assert Pillow.open(BytesIO(b64decode(shown))).size == (20, 10) and b"<script>" not in b64decode(shown)
    refused = [Image.png(each) for each in (b"<svg/>", small[:45], png((3000, 1)), small + bytes(400_000))]
    refused += [Image("image/svg+xml", shown), Image("image/png", '"><b>'), Image("image/png", None)]
    sent = Prompt("", (ToolResult("1", "[]", images=(Image.png(small), *refused)),))
    markup = conversation("Analyst", "a model", [sent]).markup
    assert (markup.count("<img "), markup.count("not a small PNG")) == (1, len(refused))
