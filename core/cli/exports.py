"""`export`."""

import io
import sys
from pathlib import Path
from typing import Annotated, Literal

from typer import Argument, Option

from casebench.core.cli.options import WorkspaceOption
from casebench.core.cli.terminal import say, tell
from casebench.data.errors import InputError


def export_command(
    kind: Annotated[
        Literal["cases", "observations", "evidence", "truth", "findings", "transcripts", "decisions"],
        Argument(metavar="KIND", help="cases, observations, evidence, truth, findings, transcripts or decisions."),
    ],
    name: Annotated[
        str | None,
        Argument(
            metavar="NAME", help="The dataset; for findings and transcripts, the run; for decisions, a run or none."
        ),
    ] = None,
    file_format: Annotated[
        Literal["csv", "jsonl", "parquet"] | None,
        Option("--format", help="Default: what the ending of --output says, else csv."),
    ] = None,
    output: Annotated[Path | None, Option(metavar="FILE", help="Default: standard output.")] = None,
    workspace: WorkspaceOption = None,
) -> None:
    """Write cases, evidence, findings or decisions to a file.

    Times are in UTC. In CSV and Parquet, nested values are JSON text. In CSV, text that a spreadsheet would run as a
    formula gets a leading apostrophe.
    """
    from casebench.core import formats
    from casebench.core.exports import open_export
    from casebench.core.store.workspace import open_store
    from casebench.data.importers.wording import counted

    store = open_store(workspace)
    table = open_export(store, kind, name)
    if output is not None:
        if output.resolve() in (store.work.path, store.record.path):
            raise InputError(f"{output} is one of the workspace's databases. Choose another --output.")
        rows = formats.save(table, file_format or formats.format_of(output), output)
        tell(f"Wrote {counted(rows, 'row')} to {output}.")
    elif not sys.stdout.isatty():
        formats.write(table, file_format or "csv", sys.stdout.buffer)
    elif file_format == "parquet":
        raise InputError("Parquet cannot be shown on a terminal. Give --output FILE.")
    else:
        for chunk in formats.text_chunks(table, file_format or "csv"):
            for line in io.StringIO(chunk, newline=None):
                say(line.removesuffix("\n"))
