"""`contract`, `gate` and `sign-off`."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Exit, Option

from casebench.core.cli.options import JsonOption, WorkspaceOption, open_workspace
from casebench.core.cli.terminal import said_as_json, say
from casebench.data.errors import InputError

_CONTRACT = "A TOML contract, or a bundled one: demo-assisted, demo-unattended."
_Run = Annotated[str, Argument(metavar="RUN", help="The run on the contract's representative dataset.")]
_Spec = Annotated[str, Option(metavar="FILE", help=_CONTRACT)]
_Challenge = Annotated[
    str | None,
    Option(metavar="RUN", help="The run on the challenge dataset. Default: the latest with the same settings."),
]


def contract_command(
    spec: Annotated[str, Argument(metavar="FILE", help=_CONTRACT)],
    reviewer: Annotated[str | None, Option(metavar="NAME", help="Who registers it. Default: its owner.")] = None,
    workspace: WorkspaceOption = None,
) -> None:
    """Check a release contract and fix it in the record. Do this before the run."""
    from casebench.core.release.contract import load_contract, register
    from casebench.data import clock

    contract = load_contract(spec)
    entry = register(open_workspace(workspace), contract, reviewer)
    say(f'The contract "{contract.name}" is registered since {clock.readable(entry.recorded_at)}: {contract.hash}')


def gate_command(
    run: _Run,
    spec: _Spec,
    challenge: _Challenge = None,
    as_json: JsonOption = False,
    junit: Annotated[Path | None, Option(metavar="FILE", help="Also write JUnit XML.")] = None,
    workspace: WorkspaceOption = None,
) -> None:
    """Judge a run against a release contract: pass, fail or not enough evidence. Only a pass exits 0."""
    from casebench.core.release.contract import load_contract
    from casebench.core.release.gate import evaluate
    from casebench.core.release.sign_off import sign_offs
    from casebench.core.render.gate import gate_data, gate_junit, gate_text
    from casebench.core.support.atomic import write_whole
    from casebench.core.workflows.workspace import refuse_database

    contract, store = load_contract(spec), open_workspace(workspace)
    gate = evaluate(store, run, contract, challenge)
    if junit is not None:
        refuse_database(store, junit, "junit")
        if junit.resolve() == Path(spec).resolve():
            raise InputError(f"--junit would overwrite {junit}, which the gate reads. Choose another file.")
        write_whole(junit, lambda sink: sink.write(gate_junit(gate).encode()), "junit")
    signed = sign_offs(store, gate)
    if not said_as_json(gate_data(gate, signed), as_json):
        say(*gate_text(gate, signed).splitlines())
    if gate.result != "pass":
        raise Exit(1)


def sign_off_command(
    run: _Run,
    spec: _Spec,
    reviewer: Annotated[str, Option(metavar="NAME", help="Who answers for the release.")],
    challenge: _Challenge = None,
    workspace: WorkspaceOption = None,
) -> None:
    """Judge a run again and, only if it passes, sign its release into the record."""
    from casebench.core.release.contract import load_contract
    from casebench.core.release.sign_off import sign_off
    from casebench.core.render.gate import limit_lines

    contract = load_contract(spec)
    entry = sign_off(open_workspace(workspace), run, contract, reviewer, challenge)
    say(f'{entry.actor} signed off "{run}" under "{contract.name}": entry {entry.seq}, {entry.hash}')
    say(*limit_lines(entry.limits, entry.unpinned))
