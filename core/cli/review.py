"""`decide`, `settings`, `auto-dismissal` and `record verify`."""

import re
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

from typer import Argument, Exit, Option

from casebench.core.cli.options import WorkspaceOption, open_workspace
from casebench.core.cli.terminal import say
from casebench.data.errors import InputError
from casebench.data.mechanisms import Mechanism, Severity
from casebench.data.wording import counted

if TYPE_CHECKING:
    from casebench.core.domain.entries import SettingName

_ANOMALY = ("anomaly", "anomalous", "true", "yes", "1")
_NO_ANOMALY = ("noanomaly", "notanomaly", "notananomaly", "nonanomaly", "notanomalous", "normal", "false", "no", "0")
_HELD = {True: "an anomaly", False: "not an anomaly", None: "left open"}


def decide_command(
    run: Annotated[str, Argument(metavar="RUN", help="The run whose finding you judge.")],
    case_id: Annotated[str, Argument(metavar="CASE_ID", help="As `triage` and `export findings` print it.")],
    action: Annotated[Literal["approve", "reject", "revise", "uncertain"], Option(help="Your view of the finding.")],
    reviewer: Annotated[str, Option(metavar="NAME", help="Who decides.")],
    note: Annotated[str, Option(metavar="TEXT", help="Why. Needed to reject or revise.")] = "",
    verdict: Annotated[str | None, Option(metavar="anomaly|no-anomaly", help="With revise: the right verdict.")] = None,
    severity: Annotated[Severity | None, Option(help="With revise: the right severity.")] = None,
    mechanism: Annotated[
        Mechanism | None, Option(metavar="NAME", help="With revise: the right mechanism, such as level_shift.")
    ] = None,
    trial: Annotated[int, Option(metavar="N", help="Which trial's finding.")] = 1,
    workspace: WorkspaceOption = None,
) -> None:
    """Record a decision on a finding.

    The record is append-only. A change of mind is a new entry, and the same decision twice in a row is stored once.
    """
    from casebench.core.domain.decisions import Ruling
    from casebench.core.review.decisions import decide
    from casebench.core.review.dossier import open_dossier

    ruling = Ruling(action, reviewer, note, None if verdict is None else _is_anomaly(verdict), severity, mechanism)
    store = open_workspace(workspace)
    decision = decide(store, open_dossier(store, run, case_id, trial), ruling)
    held = "waiting for a second person to dismiss it" if decision.awaiting_second else _HELD[decision.anomaly]
    say(f"Entry {decision.seq}: {action}, by {decision.ruling.reviewer}. Case {case_id} is {held}.")
    say(f"Hash: {decision.hash}")


def settings_command(
    second_person: Annotated[
        Literal["on", "off"] | None,
        Option(help="Make the dismissal of a high-severity finding wait for a second person."),
    ] = None,
    reviewer: Annotated[str | None, Option(metavar="NAME", help="Who makes the change.")] = None,
    workspace: WorkspaceOption = None,
) -> None:
    """Show or change the workspace's rules for deciding.

    A change is an entry in the record.
    """
    if _switched(workspace, "second_person", second_person, reviewer):
        say("Second person: on. The dismissal of a high-severity finding waits for a second person.")
    else:
        say("Second person: off. One person can dismiss any finding.")


def auto_dismissal_command(
    state: Annotated[Literal["on", "off"] | None, Argument(help="Leave it out to see which it is.")] = None,
    reviewer: Annotated[str | None, Option(metavar="NAME", help="Who makes the change.")] = None,
    workspace: WorkspaceOption = None,
) -> None:
    """Switch auto-dismissal off or on, for every run.

    While it is off, undecided dismissals go to people. A change is an entry in the record.
    """
    if _switched(workspace, "auto_dismissal", state, reviewer):
        say("Auto-dismissal is on, except in runs whose certificate was revoked.")
    else:
        say("Auto-dismissal is off. Every undecided dismissal goes to a person.")


def verify_command(
    head: Annotated[
        str | None, Option(metavar="HASH", help="A head that was printed earlier. It must still be in the record.")
    ] = None,
    workspace: WorkspaceOption = None,
) -> None:
    """Check that no decision was changed, removed or reordered.

    Exits 1 if one was. A record that was cut short or rewritten whole still holds together, so keep the head that this
    prints somewhere else, and pass it as --head next time.
    """
    from casebench.core.review.record import verify_record
    from casebench.core.workflows.workspace import existing_store

    store = existing_store(workspace)
    checked = verify_record(store, head)
    if not checked.ok:
        say(f"The record in {store.folder} does not verify. {checked.problem}")
        raise Exit(1)
    say(f"The record in {store.folder} is intact: {counted(checked.entries, 'entry')}.")
    say(f"Head: {checked.head}")


def _switched(workspace: Path | None, name: "SettingName", state: str | None, reviewer: str | None) -> bool:
    """Put a setting in `state`, if one is given. Returns whether it is on."""
    from casebench.core.review.settings import is_on, switch

    if state and not reviewer:
        raise InputError("A change of settings goes on the record under a name. Add --reviewer NAME.")
    store = open_workspace(workspace)
    if state and reviewer:
        switch(store, name, state == "on", reviewer)
    return is_on(store, name)


def _is_anomaly(verdict: str) -> bool:
    plain = re.sub(r"[\s_-]", "", verdict.lower())
    if plain not in _ANOMALY + _NO_ANOMALY:
        raise InputError(f'--verdict cannot be "{verdict}". Choose anomaly or no-anomaly.')
    return plain in _ANOMALY
