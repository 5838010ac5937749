from casebench.core.domain.entries import Reveal, SignOff
from casebench.core.store.record import list_entries
from casebench.core.workflows.datasets import generate_dataset
from support.workbench import button, import_and_run, text_of, visit

CONTRACT = """name = "pilot"
scope = "Sort <b>alerts</b>."
owner = "Risk desk"
representative = { dataset = "%s", thresholds.accuracy = { at_least = 0.5 } }
"""


def upload(app, text):
    return app.file_uploader[0].set_value(("pilot.toml", text.encode(), "text/plain")).run()


def test_a_failing_contract_cannot_be_signed_and_lists_its_cases_only_on_the_record(demo):
    app = visit("release", contract="demo-unattended")
    assert 'Fail: "demo-tool-using" breaks' in text_of(app)
    assert "It must be at most 5%." in text_of(app)
    assert button(app, "Sign off").disabled
    assert button(app, "Reveal the cases").disabled
    assert not app.page_link
    app.sidebar.text_input[0].input("Audit").run()
    linked = {link.label.removeprefix("Case ") for link in button(app, "Reveal the cases").click().run().page_link}
    assert linked == {case for each in list_entries(demo, Reveal, "audit") for case in each.case_ids} != set()


def test_an_uploaded_contract_is_checked_judged_and_signed_by_name(demo):
    app = visit("release", contract="own")
    assert "scope is missing" in text_of(upload(app, 'name = "pilot"'))
    assert "Sort <b>alerts</b>." in text_of(upload(app, CONTRACT % "demo"))
    assert "give your name" in text_of(button(app, "Sign off").click().run())
    app.sidebar.text_input[0].input("Risk desk")
    assert "It is up to date." in text_of(button(app, "Sign off").click().run())
    assert [entry.actor for entry in list_entries(demo, SignOff)] == ["Risk desk"]


def test_unlabelled_data_is_not_enough_evidence(empty):
    import_and_run(empty)
    assert "This contract is for another dataset" in text_of(visit("release"))
    text = text_of(upload(visit("release", contract="own"), CONTRACT % "mine"))
    assert 'Not enough evidence: "first"' in text
    assert "too few with labels" in text


def test_a_workspace_without_a_run_leads_to_the_next_step(empty):
    generate_dataset(empty, "exam", cases=3)
    assert "casebench run --dataset=exam" in text_of(visit("release"))
