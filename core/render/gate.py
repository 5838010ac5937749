"""A gate's result as plain data, as text and as JUnit XML."""

import json
import re
from collections.abc import Sequence
from dataclasses import asdict
from typing import Any
from xml.etree import ElementTree

from casebench.core.domain.entries import Revocation
from casebench.core.release.criteria import UNPROVEN
from casebench.core.release.gate import ATTEMPT_RULE, Gate, JudgedSet
from casebench.core.release.sign_off import Signed
from casebench.data.wording import counted, inert, listed

_LISTED_CASES = 10
"""In text. JSON and JUnit list them all."""
_NOT_XML = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\x7f-\x9f\ud800-\udfff\ufffe\uffff]")


def gate_summary(gate: Gate) -> str:
    results = [each.result for each in gate.criteria]
    asked = f'{len(results)} criteria of "{gate.contract.name}"'
    if gate.result == "pass":
        return f'Pass: "{gate.run.name}" meets all {asked}.'
    if gate.result == "fail":
        return f'Fail: "{gate.run.name}" breaks {results.count("fail")} of the {asked}.'
    return f'Not enough evidence: "{gate.run.name}" leaves {results.count(UNPROVEN)} of the {asked} open.'


def revocation_words(found: Revocation) -> str:
    return (
        f'The certificate of "{found.of}" was revoked in entry {found.seq}: people found an anomaly in '
        f"{found.misses:,} of {counted(found.audited, 'audited dismissal')}, where {found.tolerated_share:.1%} were "
        "tolerated. The undecided dismissals of the runs that use it go to people."
    )


def unsigned_words(gate: Gate) -> str:
    return f'Nobody has signed off "{gate.run.name}" under this contract.'


def set_words(judged: JudgedSet) -> str:
    return (
        f"{judged.group.capitalize()} set: {counted(judged.cases, 'distinct case')} of the {judged.source} dataset "
        f'"{judged.dataset}", {counted(judged.trials, "trial")} each, in the run "{judged.run}". '
        f"Retried: {counted(len(judged.retried_cases), 'case')}."
    )


def gate_data(gate: Gate, signed: Sequence[Signed]) -> dict[str, Any]:
    """What `casebench gate --json` prints."""
    report = {
        "result": gate.result,
        "answer": gate_summary(gate),
        "run": gate.run.name,
        "producer": gate.run.producer,
        "contract": gate.contract.model_dump(mode="json"),
        "contract_hash": gate.contract.hash,
        "registered_before_run": gate.registered_before_run,
        "sets": [asdict(each) for each in gate.sets],
        "attempt_rule": ATTEMPT_RULE,
        "criteria": [asdict(each) for each in gate.criteria],
        "versions": gate.versions,
        "unpinned": gate.unpinned,
        "limits": gate.limits,
        "revocation": revocation_words(gate.revocation) if gate.revocation else None,
        "sign_offs": [asdict(each) | {"out_of_date": bool(each.changes)} for each in signed],
    }
    return dict(json.loads(json.dumps(report, allow_nan=False)))


def gate_text(gate: Gate, signed: Sequence[Signed]) -> str:
    """Safe to show in a terminal."""
    signatures = [each.words for each in signed] or [unsigned_words(gate)]
    return "".join(inert(line) + "\n" for line in [*_lines(gate), "", *signatures])


def limit_lines(limits: Sequence[str], unpinned: Sequence[str]) -> list[str]:
    return ["Limits:", *(f"  {each}" for each in limits), "Not pinned:", *(f"  {each}" for each in unpinned)]


def _lines(gate: Gate) -> list[str]:
    lines = [gate_summary(gate), f"Findings are by {gate.run.producer}."]
    lines += [revocation_words(gate.revocation)] if gate.revocation else []
    lines += [f"Scope: {gate.contract.scope}", f"Owner: {gate.contract.owner}", gate.registration, ""]
    for each in gate.criteria:
        lines += [f"{each.result.upper()}: {each.name.replace('_', ' ')} ({each.group})", f"  {each.reason}"]
        if each.cases:
            lines.append(f"  Cases: {listed(each.cases, _LISTED_CASES)}")
    lines += ["", *map(set_words, gate.sets), ATTEMPT_RULE]
    return [*lines, "", *limit_lines([limit for limit in gate.limits if limit != gate.registration], gate.unpinned)]


def gate_junit(gate: Gate) -> str:
    """A lack of evidence is an error, not a skip, since build servers show a skip as green."""
    results = [each.result for each in gate.criteria]
    totals = {"tests": len(results), "failures": results.count("fail"), "errors": results.count(UNPROVEN)}
    root = ElementTree.Element("testsuites")
    suite = _child(root, "testsuite", name=f"{gate.contract.name}: {gate.run.name}", **totals)
    properties = _child(suite, "properties")
    for name, value in {"result": gate.result, "contract_hash": gate.contract.hash, **gate.versions}.items():
        _child(properties, "property", name=name, value=value)
    for each in gate.criteria:
        case = _child(suite, "testcase", classname=each.group, name=each.name)
        if each.result != "pass":
            kind = "failure" if each.result == "fail" else "error"
            _child(case, kind, type=each.result, message=each.reason).text = _legal("\n".join(each.cases))
        _child(case, "system-out").text = _legal(each.reason)
    _child(suite, "system-out").text = _legal("\n".join(_lines(gate)))
    ElementTree.indent(root)
    return f'<?xml version="1.0" encoding="utf-8"?>\n{ElementTree.tostring(root, encoding="unicode")}\n'


def _child(parent: ElementTree.Element, tag: str, **attributes: object) -> ElementTree.Element:
    return ElementTree.SubElement(parent, tag, {name: _legal(str(value)) for name, value in attributes.items()})


def _legal(text: str) -> str:
    """XML has no way to write these characters, so they are spelled out."""
    return _NOT_XML.sub(lambda found: ascii(found[0])[1:-1], text)
