"""The gate view of the Release page: a contract, how the run came out, and the sign-off."""

import json
from functools import partial

import streamlit as st

from casebench.core.domain.runs import Run
from casebench.core.release import contract as contracts
from casebench.core.release.criteria import Criterion, GateResult
from casebench.core.release.gate import ATTEMPT_RULE, Gate, evaluate
from casebench.core.release.sign_off import Signed, sign_off, sign_offs
from casebench.core.render.gate import gate_data, gate_junit, gate_summary, gate_text, set_words
from casebench.core.review.reveals import record_reveal
from casebench.core.workflows.workspace import Store
from casebench.data.errors import CasebenchError
from casebench.data.wording import counted, plain
from casebench.pages.shell.links import link, url_choice
from casebench.pages.shell.recording import agreed_to_reveal, show_report, write
from casebench.pages.shell.text import Content, Tone, badge, bullets, headline, muted, notice, section, show, table, tag

_OWN = "own"
_CONTRACTS = {name: f"Contract: {name}" for name in contracts.BUNDLED} | {_OWN: "Your own contract"}
_TONES: dict[GateResult, Tone] = {"fail": "red", "not enough evidence": "amber", "pass": "green"}
_LINKED_CASES = 12
"""For each criterion. The downloads list them all."""
_PLACE = "gate"


def gate_panel(store: Store, run: Run) -> None:
    top = st.container()
    bar = st.container(horizontal=True, vertical_alignment="center")
    with bar:
        chosen = url_choice("contract", "Contract", _CONTRACTS, width=270)
    contract = _uploaded() if chosen == _OWN else contracts.load_contract(chosen)
    if contract is None:
        with top:
            headline("Upload a contract to judge this run.", "It says what the agent must show before it is used.")
        return
    gate = evaluate(store, run.name, contract)
    signed = sign_offs(store, gate)
    with top:
        headline(gate_summary(gate), f"{contract.scope} Owner: {contract.owner}.")
    with bar:
        _actions(store, gate, signed)
    show_report(_PLACE)
    for each in signed:
        notice(each.words, tone="amber" if each.changes else "green")
    if run.dataset != contract.representative.dataset:
        notice("This contract is for another dataset. Choose another run, or upload your own contract.")
    _criteria(store, gate)
    _small_print(store, gate)


def _uploaded() -> contracts.Contract | None:
    file = st.file_uploader("Contract (TOML)", type="toml", max_upload_size=1)
    if file is None:
        example = contracts.BUNDLED_TEXTS[contracts.BUNDLED[0]]
        st.download_button("Download an example", example, "contract.toml", on_click="ignore")
        return None
    try:
        return contracts.parse_contract(file.getvalue(), file.name)
    except CasebenchError as error:
        notice(str(error), tone="red")
        return None


def _actions(store: Store, gate: Gate, signed: list[Signed]) -> None:
    st.button(
        "Sign off",
        type="secondary" if signed else "primary",
        icon=":material/approval:",
        disabled=gate.result != "pass",
        help="Puts your name, the versions and the limits in the record. Only a pass can be signed.",
        on_click=write,
        args=(_PLACE, partial(sign_off, store, gate.run.name, gate.contract)),
    )
    st.space("stretch")
    downloads = {
        "Text": (gate_text(gate, signed), "gate.txt"),
        "JSON": (json.dumps(gate_data(gate, signed), indent=2), "gate.json"),
        "JUnit": (gate_junit(gate), "gate.xml"),
    }
    for label, (content, name) in downloads.items():
        data = content.encode(errors="backslashreplace")
        st.download_button(label, data, name, icon=":material/download:", on_click="ignore")


def _criteria(store: Store, gate: Gate) -> None:
    ordered = sorted(gate.criteria, key=lambda each: list(_TONES).index(each.result))
    rows: list[list[Content]] = [
        [badge(each.result.capitalize(), _TONES[each.result]), plain(each.name), plain(each.group), each.reason]
        for each in ordered
    ]
    show(table(["Result", "Criterion", "Judged on", "Why"], rows))
    against = [(each, each.run) for each in ordered if each.cases and each.run]
    warning = "Listing the cases that count against a criterion can show their truth."
    if against and (name := agreed_to_reveal("Reveal the cases", warning, f"{gate.contract.hash} {gate.run.name}")):
        record_reveal(store, name, [case for each, _ in against for case in each.cases[:_LINKED_CASES]])
        for criterion, run in against:
            _cases(criterion, run)


def _cases(criterion: Criterion, run: str) -> None:
    cases = criterion.cases
    with st.expander(f"{plain(criterion.name)}, {criterion.group} set: {counted(len(cases), 'case')}"):
        with st.container(horizontal=True):
            for case in cases[:_LINKED_CASES]:
                # A case's ID is a hash that the product made.
                link("case", f"Case {case}", run=run, case=case)
        if len(cases) > _LINKED_CASES:
            show(muted(f"The JSON and JUnit downloads list all {len(cases):,}."))


def _small_print(store: Store, gate: Gate) -> None:
    basis, limits = st.columns(2, gap="large")
    with basis:
        facts = bullets([*map(set_words, gate.sets), ATTEMPT_RULE, gate.registration])
        show(section("What this rests on", facts))
        if contracts.registered_at(store, gate.contract) is None:
            register = partial(contracts.register, store, gate.contract)
            st.button("Register for later runs", on_click=write, args=(_PLACE, register))
        with st.expander("Pinned versions"):
            pinned = {"contract": gate.contract.hash[:16], **gate.versions}
            show(table([], [[plain(part), tag("code", value)] for part, value in pinned.items()]))
    with limits:
        stated = bullets(limit for limit in gate.limits if limit != gate.registration)
        show(section("Limits", stated), section("What could not be pinned", bullets(gate.unpinned)))
