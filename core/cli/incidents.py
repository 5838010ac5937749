"""`incident show`, `decide`, `split` and `merge`, and `configure`."""

from typing import TYPE_CHECKING, Annotated, Any, Literal

from typer import Argument, Option

from casebench.core.cli.options import WorkspaceOption, open_workspace, run_options
from casebench.core.cli.terminal import add_table, say, say_wrapped
from casebench.data import clock
from casebench.data.errors import InputError
from casebench.data.wording import counted, plain

if TYPE_CHECKING:
    from casebench.core.domain.datasets import Dataset
    from casebench.core.domain.incidents import Incident

_Dataset = Annotated[str, Argument(metavar="DATASET", help="An imported dataset, such as triage.")]
_Id = Annotated[str, Argument(metavar="ID", help="As `triage` and `export incidents` print it, or one of its cases'.")]
_Ids = Annotated[list[str], Argument(metavar="ID...", help="As `triage` and `export incidents` print them.")]
_Reviewer = Annotated[str, Option(metavar="NAME", help="Whose name goes on the record.")]


def show_command(dataset: _Dataset, incident_id: _Id, workspace: WorkspaceOption = None) -> None:
    """Print an incident, its cases and its history."""
    from casebench.core.domain.entries import Regrouping
    from casebench.core.render.incidents import decision_words, regrouping_words
    from casebench.core.render.words import case_time
    from casebench.core.review.incidents import get_incident
    from casebench.core.workflows.workspace import get_dataset
    from casebench.data.series import named

    store = open_workspace(workspace)
    incident, stored = get_incident(store, dataset, incident_id), get_dataset(store, dataset)
    describe(incident, stored)
    cases = [
        [case.case_id, named(case.key), case_time(stored, case.as_of), case.severity, plain(case.status or "waiting")]
        for case in incident.cases
    ]
    add_table(["Case", "Series", "Time", "Severity", "Status"], cases)
    history = [
        [
            clock.minute(each.recorded_at),
            each.actor,
            regrouping_words(each, with_ids=True) if isinstance(each, Regrouping) else decision_words(each),
        ]
        for each in incident.history
    ]
    add_table(["When", "Who", "What"], history)


def decide_command(
    dataset: _Dataset,
    incident_ids: _Ids,
    reviewer: _Reviewer,
    status: Annotated[
        Literal["acknowledged", "resolved", "dismissed", "accepted", "open"] | None,
        Option(help="Leave it out to add only a note."),
    ] = None,
    note: Annotated[str, Option(metavar="TEXT", help="The cause, to resolve; the reason, to dismiss or accept.")] = "",
    owner: Annotated[str | None, Option(metavar="NAME", help="Default, on acknowledging: the reviewer.")] = None,
    due: Annotated[str | None, Option(metavar="DATE", help="If acknowledged: it comes back after this day.")] = None,
    ticket: Annotated[str | None, Option(metavar="URL", help="Where the work is tracked.")] = None,
    until: Annotated[str | None, Option(metavar="DATE", help="If accepted. Default: as the new normal.")] = None,
    workspace: WorkspaceOption = None,
) -> None:
    """Acknowledge, resolve, dismiss, accept or reopen incidents.

    Each of their waiting cases gets a decision too. Later cases join without new work, unless it gets worse.
    """
    from casebench.core.review.incident_decisions import IncidentRuling, decide_incidents
    from casebench.core.review.incidents import incident_among, list_incidents

    store, ruling = open_workspace(workspace), IncidentRuling(status, reviewer, note, owner, due, ticket, until)
    listed = list_incidents(store, dataset)
    for entry in decide_incidents(store, [incident_among(listed, each) for each in incident_ids], ruling):
        now = (
            "waits for a second person to dismiss it"
            if entry.awaiting_second
            else f"is {status}"
            if status
            else "has the note"
        )
        say(
            f"Entry {entry.seq}: incident {entry.subject} {now}. {counted(len(entry.decided), 'case')} decided with it."
        )


def split_command(
    dataset: _Dataset,
    incident_id: _Id,
    case_ids: Annotated[list[str], Argument(metavar="CASE_ID...", help="The cases that are another problem.")],
    reviewer: _Reviewer,
    workspace: WorkspaceOption = None,
) -> None:
    """Make some of an incident's cases an incident of their own."""
    from casebench.core.review.incident_decisions import split_incident
    from casebench.core.review.incidents import get_incident

    store = open_workspace(workspace)
    say(
        f"They are now incident {split_incident(store, get_incident(store, dataset, incident_id), case_ids, reviewer)}."
    )


def merge_command(
    dataset: _Dataset, incident_ids: _Ids, reviewer: _Reviewer, workspace: WorkspaceOption = None
) -> None:
    """Merge incidents into the one that opened first."""
    from casebench.core.review.incident_decisions import merge_incidents
    from casebench.core.review.incidents import incident_among, list_incidents

    store = open_workspace(workspace)
    listed = list_incidents(store, dataset)
    merged = merge_incidents(store, [incident_among(listed, each) for each in incident_ids], reviewer)
    say(f"They are now incident {merged}.")


def configure_command(
    dataset: _Dataset,
    *,
    options: Annotated[dict[str, Any], run_options(standing=True)],
    like: Annotated[str | None, Option(metavar="RUN", help="Take the options of this run.")] = None,
    reviewer: Annotated[str | None, Option(metavar="NAME", help="Who makes the change.")] = None,
    workspace: WorkspaceOption = None,
) -> None:
    """Show or change the agent, thresholds and certificate for a dataset's new cases.

    A change goes on the record, and applies to later imports. Earlier findings and the one queue stay.
    """
    from casebench.core.domain.spec import RunSpec
    from casebench.core.render.words import standing_sentence
    from casebench.core.workflows.standing import configure, standing_run
    from casebench.core.workflows.workspace import get_dataset

    store = open_workspace(workspace)
    if like or any(value is not None for value in options.values()):
        if not reviewer:
            raise InputError("A change goes on the record under a name. Add --reviewer NAME.")
        say(*(f"{change}." for change in configure(store, dataset, reviewer, options, like) or ["Nothing changed"]))
    run = standing_run(store, get_dataset(store, dataset).name)
    say(standing_sentence(dataset, run.spec if run else RunSpec()))


def describe(incident: "Incident", dataset: "Dataset", label: str = "") -> None:
    from casebench.core.render.incidents import REASON_WORDS, incident_summary, incident_title
    from casebench.data.series import named

    severity = "" if incident.severity == "none" else f", {incident.severity} severity"
    why = "".join(f" {REASON_WORDS[reason]}." for reason in incident.reasons)
    cases = f"Incident {incident.incident_id}, {incident.status}, with {counted(len(incident.cases), 'case')}."
    say_wrapped(f"{incident_title(incident, named)}: {incident.course}{severity}", indent=label)
    lead = f"Case {incident.lead.case_id}. Owner: {incident.owner}."
    say_wrapped(incident_summary(incident, dataset), lead, cases + why, indent=" " * len(label))
