import pytest
from playwright.sync_api import expect

from casebench.core.cli import main
from casebench.core.domain.decisions import Ruling
from casebench.core.review.blind import commit_verdict
from casebench.core.review.decisions import decide, list_decisions
from casebench.core.review.dossier import open_dossier
from casebench.core.review.record import verify_record
from casebench.core.runs.certificates import issued_for
from casebench.core.scoring.certification import REVOKE_AT, wealth
from casebench.core.store.queue import status_counts
from casebench.core.store.record import walk
from support.browser import BOUNCE, press, settle, upload
from support.workbench import listed

CONTRACT = """
name = "pilot"
scope = "Sort the exam's alerts for reviewers."
owner = "Model risk team"
registered_before_run = true
prohibited = ["denied_read", "duplicate_result"]

[representative]
dataset = "exam"
thresholds.accuracy = { at_least = 0.6 }
"""
NAME, NOTE = "Risk desk", "The owner confirmed a fault."


@pytest.fixture
def command(store):
    return lambda *arguments: main([*map(str, arguments), "--workspace", str(store.folder)])


def audit_all_but_the_last(store, run, certificate):
    """Auditors find one anomaly after another among the dismissals. Returns the case that will be one too many."""
    drawn = [row.case_id for row in listed(store, run) if row.blind]
    enough = wealth([True] * len(drawn), certificate.terms.tolerated_share) >= REVOKE_AT
    assert enough.any()
    *earlier, last = drawn[: enough.argmax() + 1]
    for case_id in earlier:
        dossier = open_dossier(store, run, case_id)
        commit_verdict(store, dossier, "Audit", True)
        decide(store, dossier, Ruling("reject", "Audit", NOTE))
    return last


@pytest.mark.slow
def test_an_agent_goes_from_the_gate_to_a_sign_off_to_a_certificate_that_audits_revoke(
    store, command, tmp_path, page, serve
):
    contract = tmp_path / "pilot.toml"
    contract.write_text(CONTRACT)
    assert command("contract", contract) == 0
    for dataset, cases, seed in (("exam", 70, 1), ("later", 160, 2)):
        assert command("generate", "--dataset", dataset, "--cases", cases, "--seed", seed) == 0
    assert command("run", "--dataset", "exam", "--name", "candidate") == 0

    url = serve(store)

    def choose(role, name, then):
        press(page, page.get_by_role(role, name=name, exact=role != "button").first, then)
        settle(page)

    page.context.add_cookies([{"name": "casebench_reviewer", "value": NAME.replace(" ", "%20"), "url": url}])
    page.goto(f"{url}/release?run=candidate&contract=own")
    upload(page, "Contract (TOML)", contract)
    expect(page.locator("h1")).to_contain_text(['Pass: "candidate"'])
    choose("button", "Sign off", f'{NAME} signed off "candidate"')

    choose("radio", "Certificate", "cannot be certified at 5%")
    page.get_by_role("combobox", name="Share of real anomalies").click()
    choose("option", "20%", "This run can be certified")
    choose("button", "Issue the certificate", f"issued by {NAME}")

    certified = ("--dataset", "later", "--name", "live", "--certificate", "candidate", "--audit-share", 0.6)
    assert command("run", *certified) == 0
    last = audit_all_but_the_last(store, "live", issued_for(store, "candidate"))
    dismissed = {row.case_id for row in listed(store, "live", "auto_dismissed")}
    waiting = status_counts(store, "live")["escalated"]
    assert dismissed

    page.goto(f"{url}/case?run=live&case={last}")
    expect(page.locator("h1")).to_contain_text(["Is this an anomaly?"])
    settle(page)
    assert issued_for(store, "candidate").revocation is None
    page.locator(f".st-key-own-True-{last} button:visible").click()
    expect(page.get_by_text("The agent disagrees")).to_be_visible()
    settle(page)
    page.get_by_label("Note", exact=True).fill(NOTE)
    page.wait_for_timeout(BOUNCE)
    choose("button", "Reject", "Saved as entry")

    page.goto(f"{url}/release?run=live&view=certificate")
    expect(page.locator("h1")).to_contain_text(["revoked"])
    page.get_by_role("link", name="Open its queue").click()
    expect(page.get_by_role("radio", name="Auto-dismissed · 0")).to_be_visible()
    expect(page.locator("h1")).to_have_text([f"{waiting - 1 + len(dismissed)} cases need a person."])
    expect(page.get_by_test_id("stException")).to_have_count(0)

    assert status_counts(store, "live")["auto_dismissed"] == 0
    assert {row.case_id for row in listed(store, "live") if row.reopened == "revoked"} == dismissed
    decision = list_decisions(store)[-1]
    assert (decision.case_id, decision.ruling.reviewer, decision.blind, decision.anomaly) == (last, NAME, True, True)
    assert verify_record(store).ok
    steps = [(entry.kind, entry.actor) for entry in walk(store)]
    assert steps[:5] == [
        ("contract", "Model risk team"),
        ("sign_off", NAME),
        ("certificate", NAME),
        ("certificate_used", "Casebench"),
        ("blind_sample", "Casebench"),
    ]
    assert steps[-3:] == [("blind_verdict", NAME), ("revocation", "Casebench"), ("decision", NAME)]
    assert command("run", "--dataset", "later", "--name", "again", "--certificate", "candidate") == 2
