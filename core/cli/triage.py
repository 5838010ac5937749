"""`triage`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Literal

from typer import Argument, Exit, Option

from casebench.core.cli.consent import YesOption
from casebench.core.cli.datasets import ForgetOption, report_counts, report_notes
from casebench.core.cli.incidents import describe
from casebench.core.cli.options import JsonOption, WorkspaceOption, command_line, open_workspace, run_options
from casebench.core.cli.runs import report_run
from casebench.core.cli.sources import CasesOption, SourceOptions, with_roles
from casebench.core.cli.terminal import progress_bars, said_as_json, say, say_wrapped

if TYPE_CHECKING:
    from casebench.core.workflows.triage import Triage
    from casebench.core.workflows.workspace import Store

_MOST_FILES_LISTED = 5
"""A line for each of more files would bury the warnings."""


def triage_command(
    files: Annotated[list[Path] | None, Argument(metavar="FILE", help="Metrics files, long or wide.")] = None,
    sample: Annotated[bool, Option("--sample", help="Use the bundled fictional sample in place of files.")] = False,
    dataset: Annotated[
        str | None, Option(metavar="NAME", help="The dataset, and its run. Default: triage, or sample with --sample.")
    ] = None,
    top: Annotated[int, Option(metavar="N", min=0, help="How many incidents to print.")] = 10,
    as_json: JsonOption = False,
    fail_on: Annotated[
        Literal["low", "medium", "high"] | None,
        Option(help="Exit 1 if an incident of this severity or above needs attention."),
    ] = None,
    cases: CasesOption = "detect",
    *,
    sources: SourceOptions,
    forget: ForgetOption = None,
    yes: YesOption = False,
    options: Annotated[dict[str, Any], run_options("max_cost", "learning")],
    workspace: WorkspaceOption = None,
) -> None:
    """Import files, and print the incidents that need attention.

    Repeat it as the files grow: only new cases and changed evidence are investigated, and an incident that a person has
    decided is listed again only if it gets worse. The files are those of `casebench import`. Events, rules, labels and
    alerts can come without a metrics file. `casebench configure` chooses the agent and its thresholds.
    --no-learning holds for later imports too, until --learning.
    """
    from casebench.core.workflows.triage import choose_input, triage, triage_report
    from casebench.data.mechanisms import SEVERITIES

    name, reading = choose_input(files or (), with_roles(sources) | {"forget": forget}, sample, dataset, workspace)
    store = open_workspace(workspace)
    with progress_bars() as progress:
        done = triage(store, name, reading, cases, progress, confirm=yes, **options)
    report_notes(done.imported.notes, brief=len(reading.layouts) > _MOST_FILES_LISTED)
    if not (as_json and said_as_json(triage_report(done), as_json)):
        _in_words(store, done, top)
        onward = "See the evidence and decide" if done.attention else "Open the workbench"
        say(f"{onward}: {command_line(workspace, 'app')}")
    if fail_on and any(each.severity in SEVERITIES[SEVERITIES.index(fail_on) :] for each in done.attention):
        raise Exit(1)


def _in_words(store: "Store", done: "Triage", top: int) -> None:
    from casebench.core.render.incidents import attention_sentence
    from casebench.core.render.slices import unsaid_location
    from casebench.core.review.drilling import lead_locations

    report_counts(done.imported)
    report_run(done.run, done.counts)
    shown = done.attention[:top]
    cut = f" These are the first {len(shown)}; --top N shows more." if 0 < len(shown) < len(done.attention) else ""
    say("", attention_sentence(done.attention) + cut, "")
    dataset = done.imported.dataset
    located = lead_locations(store, done.run.name, dataset, shown)
    for number, incident in enumerate(shown, 1):
        describe(incident, dataset, label := f"{number:>3}. ")
        if where := unsaid_location(incident.lead.summary, located.get(incident.incident_id, ()), dataset):
            say_wrapped(where, indent=" " * len(label))
        say()
