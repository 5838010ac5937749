"""`import`, `undo-import`, `generate` and `datasets`."""

from collections.abc import Iterable
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option

from casebench.core.cli.options import WorkspaceOption, command_line, open_workspace
from casebench.core.cli.sources import CasesOption, SourceOptions, with_roles
from casebench.core.cli.terminal import progress_bars, say, say_table, tell
from casebench.core.support.names import checked_name
from casebench.data import clock
from casebench.data.wording import counted

if TYPE_CHECKING:
    from casebench.core.workflows.datasets import CaseMode, Imported
    from casebench.data.sources import Note, Reading

ForgetOption = Annotated[
    list[str] | None,
    Option(
        metavar="NAME", help="Clear what the dataset remembers of an option, of a column's role, or all. Repeatable."
    ),
]
DryRunOption = Annotated[bool, Option("--dry-run", help="Say what would be new, changed and unmatched. Store nothing.")]


def import_command(
    files: Annotated[list[Path], Argument(metavar="FILE", help="Metrics files, long or wide.")],
    dataset: Annotated[str, Option(metavar="NAME", help="The dataset to create or extend.")],
    cases: CasesOption = "detect",
    *,
    sources: SourceOptions,
    forget: ForgetOption = None,
    dry_run: DryRunOption = False,
    workspace: WorkspaceOption = None,
) -> None:
    """Import metric histories, and open cases on them.

    A long file has the columns timestamp and value, and may have model, metric, segment, sample_size and missing_rate.
    A wide one has a time column and one column per metric. An import is all or nothing. Importing again adds what is
    new, and cases keep their IDs and decisions. The dataset remembers how its files were read.
    """
    from casebench.core.workflows.datasets import read_import
    from casebench.core.workflows.workspace import dataset_if_any

    dataset = checked_name("dataset", dataset)
    reading = read_import(files, with_roles(sources) | {"forget": forget}, dataset_if_any(workspace, dataset))
    (preview_and_report if dry_run else import_and_report)(workspace, dataset, reading, cases)


def import_and_report(workspace: Path | None, dataset: str, reading: "Reading", cases: "CaseMode") -> None:
    from casebench.core.workflows.datasets import import_reading

    with progress_bars() as progress:
        imported = import_reading(open_workspace(workspace), dataset, reading, cases, progress)
    report_notes(imported.notes)
    report_counts(imported)
    if imported.new_cases or imported.changed_cases:
        tell(f"Next: {command_line(workspace, 'run', '--dataset', dataset, '--name', dataset, '--new')}")


def preview_and_report(workspace: Path | None, dataset: str, reading: "Reading", cases: "CaseMode") -> None:
    from casebench.core.workflows.dry_run import preview_import, store_if_any

    preview = preview_import(store_if_any(workspace), dataset, reading, cases)
    report_notes(preview.notes)
    say(f'Nothing was stored. The import would {"add to" if preview.exists else "make"} the dataset "{dataset}".')
    say(*(f"{label}: {text}" for label, text in preview.lines.items()))


def undo_import_command(
    dataset: Annotated[str, Argument(metavar="DATASET")],
    yes: Annotated[bool, Option("--yes", help="Go ahead even if results of a live agent would be deleted.")] = False,
    workspace: WorkspaceOption = None,
) -> None:
    """Undo a dataset's latest import, unless the record refers to what it brought.

    Its values, cases and their results go, and the dataset and its runs are as they were before. Undoing a first import
    removes the dataset and its standing run.
    """
    from casebench.core.workflows.undoing import undo_import, undo_words
    from casebench.core.workflows.workspace import existing_store

    say(undo_words(undo_import(existing_store(workspace), dataset, confirm=yes), done=True))


def generate_command(
    dataset: Annotated[str, Option(metavar="NAME", help="The dataset to create.")],
    cases: Annotated[int, Option(metavar="N", help="How many cases.")] = 600,
    seed: Annotated[int | None, Option(metavar="N", help="The same seed gives the same data. Default: 0.")] = None,
    fresh: Annotated[bool, Option("--fresh", help="Draw a seed that is recorded nowhere, for an unseen exam.")] = False,
    challenge: Annotated[bool, Option("--challenge", help="Make the challenge set, which is scored apart.")] = False,
    deep: Annotated[
        bool, Option("--deep", help="Make the deep set, with dimensions, features and hundreds of notes per case.")
    ] = False,
    workspace: WorkspaceOption = None,
) -> None:
    """Generate synthetic cases whose truth is known."""
    from casebench.core.workflows.datasets import generate_dataset

    store = open_workspace(workspace)
    with progress_bars() as progress:
        made = generate_dataset(
            store, dataset, cases=cases, seed=seed, fresh=fresh, challenge=challenge, deep=deep, progress=progress
        )
    say(f'The dataset "{made.name}" has {counted(made.cases, "synthetic case")}.')
    tell(f"Next: {command_line(workspace, 'run', '--dataset', made.name, '--name', made.name)}")


def datasets_command(workspace: WorkspaceOption = None) -> None:
    """List the datasets."""
    from casebench.core.workflows.workspace import list_datasets

    rows = [
        [one.name, one.source, f"{one.cases:,}", f"{one.labelled:,}", f"{one.uses:,}", clock.readable(one.updated_at)]
        for one in list_datasets(open_workspace(workspace))
    ]
    if rows:
        say_table(["Dataset", "Source", "Cases", "Labelled", "Times used", "Updated (UTC)"], rows)
    else:
        tell("There are no datasets yet. Make one with `casebench import` or `casebench generate`.")


def report_notes(notes: Iterable["Note"], *, brief: bool = False) -> None:
    """A `brief` report has what was assumed or needs checking, but not what each file held."""
    for note in notes:
        if not (brief and note.level == "read"):
            tell({"read": "", "assumed": "Assumed: ", "warning": "Warning: "}[note.level] + note.text)


def report_counts(imported: "Imported") -> None:
    dataset = imported.dataset
    changed = f", {imported.changed_cases:,} with changed evidence" if imported.changed_cases else ""
    say(f'The dataset "{dataset.name}" has {counted(dataset.cases, "case")} ({imported.new_cases:,} new{changed}).')
