"""`save` and `open`."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from casebench.core.cli.options import WorkspaceOption
from casebench.core.cli.terminal import say, say_table, tell
from casebench.data.errors import InputError
from casebench.data.wording import counted


def save_command(
    runs: Annotated[list[str], Argument(metavar="RUN...", help="Runs of one dataset.")],
    output: Annotated[Path, Option(metavar="FILE", help="The file to write, such as runs.json.xz.")],
    about: Annotated[
        str | None, Option(metavar="TEXT", help="What wrote the findings, in place of the model's name.")
    ] = None,
    workspace: WorkspaceOption = None,
) -> None:
    """Save runs to one file, to open in another workspace.

    It holds their cases, series, evidence, labels, prompts, results and transcripts. The record of decisions,
    certificates and server addresses stay here.
    """
    from casebench.core.workflows.recordings import save_runs
    from casebench.core.workflows.workspace import existing_store

    saved = save_runs(existing_store(workspace), runs, output, about=about)
    say(f'Saved {counted(len(saved.runs), "run")} on {counted(saved.cases, "case")} of "{saved.dataset}" to {output}.')
    tell(*saved.notes)


def open_command(
    file: Annotated[Path | None, Argument(metavar="FILE", help="A file that `save` wrote.")] = None,
    sample: Annotated[bool, Option("--sample", help="Open the bundled recording of a language model.")] = False,
    dataset: Annotated[str | None, Option(metavar="NAME", help="Another name for its dataset.")] = None,
    prefix: Annotated[str, Option(metavar="TEXT", help="Goes before the name of each of its runs.")] = "",
    workspace: WorkspaceOption = None,
) -> None:
    """Open saved runs, to read, compare and replay them.

    They are recordings, which cannot be continued. Nothing in the file is run, and nothing here is overwritten.
    """
    from casebench.core.workflows.bundled import FILE
    from casebench.core.workflows.recordings import open_runs
    from casebench.core.workflows.workspace import get_run, open_store

    if sample == (file is not None):
        raise InputError("Name either a file that `save` wrote, or --sample for the bundled recording.")
    store, named = open_store(workspace), file or FILE.name
    opened = open_runs(store, file or FILE, dataset=dataset, prefix=prefix)
    held = (
        f'the dataset "{opened.dataset}", with {counted(opened.cases, "case")} and {counted(len(opened.runs), "run")}'
    )
    say(f"Opened {named} as {held}." if opened.new else f"{named} is already open, as {held}. Nothing changed.")
    if opened.runs:
        say_table(["Run", "Findings by"], [[name, get_run(store, name).producer] for name in opened.runs])
    if not opened.new and (dataset not in (None, opened.dataset) or prefix or not opened.runs):
        tell("To open it afresh, first delete those with `casebench delete`.")
