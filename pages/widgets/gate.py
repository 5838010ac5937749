"""The gate view of the Release page: a contract, how the run came out, and the sign-off."""

import json

import streamlit as st

from casebench.core.cli.terminal import inert
from casebench.core.release import report
from casebench.core.release.contract import (
    BUNDLED,
    Contract,
    bundled_text,
    load_contract,
    parse_contract,
    register,
    registered_at,
)
from casebench.core.release.criteria import Criterion, Result
from casebench.core.release.gate import ATTEMPT_RULE, Gate, evaluate
from casebench.core.release.sign_off import SignOff, sign_off, sign_offs
from casebench.core.store.runs import Run
from casebench.core.store.workspace import Store
from casebench.data.errors import CasebenchError
from casebench.data.wording import counted, plain
from casebench.pages.widgets.context import reviewer
from casebench.pages.widgets.links import from_url, link, to_url
from casebench.pages.widgets.text import (
    Content,
    Tone,
    badge,
    bullets,
    headline,
    muted,
    notice,
    section,
    show,
    table,
    tag,
)

_OWN = "own"
_CONTRACTS = {name: f"Contract: {name}" for name in BUNDLED} | {_OWN: "Your own contract"}
_TONES: dict[Result, Tone] = {"fail": "red", "not enough evidence": "amber", "pass": "green"}
_LINKED_CASES = 12
"""For each criterion. The downloads list them all."""
_REFUSAL = "gate-refusal"


def gate_panel(store: Store, run: Run) -> None:
    top = st.container()
    bar = st.container(horizontal=True, vertical_alignment="center")
    with bar:
        chosen = st.session_state["url-contract"] = from_url("contract", list(_CONTRACTS)) or BUNDLED[0]
        st.selectbox(
            "Contract",
            list(_CONTRACTS),
            format_func=_CONTRACTS.__getitem__,
            key="url-contract",
            on_change=to_url("contract"),
            label_visibility="collapsed",
            width=270,
        )
    contract = _uploaded() if chosen == _OWN else load_contract(chosen)
    if contract is None:
        with top:
            headline("Upload a contract to judge this run.", "It says what the agent must show before it is used.")
        return
    gate = evaluate(store, run.name, contract)
    signed = sign_offs(store, gate)
    with top:
        headline(report.summary(gate), f"{contract.scope} Owner: {contract.owner}.")
    with bar:
        _actions(store, gate, signed)
    if refusal := st.session_state.pop(_REFUSAL, None):
        notice(refusal, tone="red")
    for each in signed:
        notice(each.words, tone="amber" if each.changes else "green")
    if run.dataset != contract.representative.dataset:
        notice("This contract is for another dataset. Choose another run, or upload your own contract.")
    _criteria(gate)
    _small_print(store, gate)


def _uploaded() -> Contract | None:
    file = st.file_uploader("Contract (TOML)", type="toml", max_upload_size=1)
    if file is None:
        st.download_button("Download an example", bundled_text(BUNDLED[0]), "contract.toml", on_click="ignore")
        return None
    try:
        return parse_contract(file.getvalue(), file.name)
    except CasebenchError as error:
        notice(str(error), tone="red")
        return None


def _actions(store: Store, gate: Gate, signed: list[SignOff]) -> None:
    st.button(
        "Sign off",
        type="secondary" if signed else "primary",
        icon=":material/approval:",
        disabled=gate.result != "pass",
        help="Puts your name, the versions and the limits in the record. Only a pass can be signed.",
        on_click=_sign,
        args=(store, gate),
    )
    st.space("stretch")
    downloads = {
        "Text": ("\n".join(map(inert, report.as_lines(gate, signed))) + "\n", "gate.txt"),
        "JSON": (json.dumps(report.as_data(gate, signed), indent=2), "gate.json"),
        "JUnit": (report.as_junit(gate), "gate.xml"),
    }
    for label, (content, name) in downloads.items():
        data = content.encode(errors="backslashreplace")
        st.download_button(label, data, name, icon=":material/download:", on_click="ignore")


def _sign(store: Store, gate: Gate) -> None:
    if not (name := reviewer()):
        st.session_state[_REFUSAL] = "Enter your name in the sidebar, then sign off."
        return
    try:
        sign_off(store, gate.run.name, gate.contract, name)
    except CasebenchError as error:
        st.session_state[_REFUSAL] = str(error)


def _register(store: Store, contract: Contract) -> None:
    try:
        register(store, contract, reviewer())
    except CasebenchError as error:
        st.session_state[_REFUSAL] = str(error)


def _criteria(gate: Gate) -> None:
    ordered = sorted(gate.criteria, key=lambda each: list(_TONES).index(each.result))
    rows: list[list[Content]] = [
        [badge(each.result.capitalize(), _TONES[each.result]), plain(each.name), plain(each.group), each.reason]
        for each in ordered
    ]
    show(table(["Result", "Criterion", "Judged on", "Why"], rows))
    for each in ordered:
        if each.cases and each.run:
            _cases(each, each.run)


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
        facts = bullets([*map(report.set_words, gate.sets), ATTEMPT_RULE, gate.registration])
        show(section("What this rests on", facts))
        if registered_at(store, gate.contract) is None:
            st.button("Register for later runs", on_click=_register, args=(store, gate.contract))
        with st.expander("Pinned versions"):
            pinned = {"contract": gate.contract.hash[:16], **gate.versions}
            show(table([], [[plain(part), tag("code", value)] for part, value in pinned.items()]))
    with limits:
        stated = bullets(limit for limit in gate.limits if limit != gate.registration)
        show(section("Limits", stated), section("What could not be pinned", bullets(gate.unpinned)))
