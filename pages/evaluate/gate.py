"""The gate view of the Release page: a contract, how the run came out, and the sign-off."""

import json
from functools import partial

import streamlit as st

from casebench.core.domain.runs import Run
from casebench.core.release import contract as contracts
from casebench.core.release.criteria import Criterion, GateResult
from casebench.core.release.gate import ATTEMPT_RULE, Gate, evaluate
from casebench.core.release.sign_off import Signed, sign_off, sign_offs
from casebench.core.render.gate import (
    gate_data,
    gate_junit,
    gate_summary,
    gate_text,
    revocation_words,
    set_words,
    unsigned_words,
)
from casebench.core.render.titles import case_titles
from casebench.core.review.reveals import record_reveal
from casebench.core.workflows.workspace import Store
from casebench.data.errors import CasebenchError
from casebench.data.wording import counted, plain
from casebench.pages.shell.links import case_link, url_choice
from casebench.pages.shell.recording import agreed_to_reveal, report, show_report, write
from casebench.pages.shell.text import Content, Tone, badge, bullets, headline, muted, notice, section, show, table, tag

_CONTRACT, _OWN, _FILE, _UPLOADED = "contract", "own", "contract-file", "contracts-uploaded"
_EXAMPLE = """name = "pilot"
scope = "Sort the alerts for reviewers."
owner = "Model risk team"

[representative]
dataset = {dataset}
thresholds.accuracy = {{ at_least = 0.8 }}
thresholds.silent_miss = {{ at_most = 0.05 }}
"""
_TONES: dict[GateResult, Tone] = {"fail": "red", "not enough evidence": "amber", "pass": "green"}
_LINKED_CASES = 12
"""For each criterion. The downloads list them all."""
_PLACE = "gate"


def gate_panel(store: Store, run: Run) -> None:
    top = st.container()
    bar = st.container(horizontal=True, vertical_alignment="center")
    known = _known_contracts(store)
    fitting = (key for key, (contract, _) in known.items() if contract.representative.dataset == run.dataset)
    with bar:
        names = {key: name for key, (_, name) in known.items()} | {_OWN: "Upload a contract"}
        chosen = url_choice(_CONTRACT, "Contract", names, next(fitting, _OWN), width=320)
    if chosen == _OWN:
        with top:
            headline("Upload a contract to judge this run.", "It says what the agent must show before it is used.")
        _uploader(run)
        return
    contract = known[chosen][0]
    gate = evaluate(store, run.name, contract)
    signed = sign_offs(store, gate)
    with top:
        headline(gate_summary(gate), f"{contract.scope} Owner: {contract.owner}.")
    with bar:
        _actions(store, gate, signed)
    show_report(_PLACE)
    if gate.revocation:
        notice(revocation_words(gate.revocation), tone="red")
    for each in signed:
        notice(each.words, tone="amber" if each.changes else "green")
    if not signed:
        show(muted(unsigned_words(gate)))
    if run.dataset != contract.representative.dataset:
        notice("This contract is for another dataset. Choose another run, or upload your own contract.")
    _criteria(store, gate)
    _small_print(store, gate)


def _known_contracts(store: Store) -> dict[str, tuple[contracts.Contract, str]]:
    """By what stands for each in the URL, with its name in the list. A user's own come first, the latest on top."""
    bundled = {name: contracts.load_contract(name) for name in contracts.BUNDLED}
    recorded = [each for each in contracts.contracts_on_record(store) if each not in bundled.values()]
    uploaded = [each for each in st.session_state.get(_UPLOADED, ()) if each not in recorded]
    known = {_key(each): (each, f"{each.name} (not on the record)") for each in uploaded}
    for place, each in enumerate(recorded):
        versions = [other for other in recorded if other.name == each.name]
        version = f", version {sum(other in versions for other in recorded[place:])}" if versions[1:] else ""
        known[_key(each)] = each, f"{each.name}{version} (on the record)"
    return known | {name: (each, f"{name} (example)") for name, each in bundled.items()}


def _key(contract: contracts.Contract) -> str:
    return contract.hash[:16]


def _uploader(run: Run) -> None:
    def take() -> None:
        if (file := st.session_state[_FILE]) is None:
            return
        try:
            contract = contracts.parse_contract(file.getvalue(), file.name)
        except CasebenchError as error:
            report(_PLACE, str(error), tone="red")
            return
        st.session_state[_UPLOADED] = [contract, *st.session_state.get(_UPLOADED, ())]
        st.query_params[_CONTRACT] = _key(contract)

    st.file_uploader("Contract (TOML)", type="toml", max_upload_size=1, key=_FILE, on_change=take)
    show_report(_PLACE)
    example = _EXAMPLE.format(dataset=json.dumps(run.dataset, ensure_ascii=False))
    st.download_button("Download one to fill in", example, "contract.toml", on_click="ignore")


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
            _cases(store, criterion, run)


def _cases(store: Store, criterion: Criterion, run: str) -> None:
    cases = criterion.cases
    with st.expander(f"{plain(criterion.name)}, {criterion.group} set: {counted(len(cases), 'case')}"):
        with st.container(gap=None):
            for case_id, title in case_titles(store, cases[:_LINKED_CASES]).items():
                case_link(title, run, case_id, f"{criterion.group} {criterion.name}")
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
