"""`export` and `case-file`."""

import io
import sys
from pathlib import Path
from typing import Annotated, Literal

from typer import Argument, Option

from casebench.core.cli.options import WorkspaceOption
from casebench.core.cli.terminal import say, tell
from casebench.data.errors import InputError
from casebench.data.wording import counted

_Kind = Literal[
    "cases", "observations", "evidence", "truth", "incidents", "findings", "transcripts", "attempts", "decisions"
]


def export_command(
    kind: Annotated[_Kind, Argument(metavar="KIND", help="What to write.")],
    name: Annotated[
        str | None,
        Argument(
            metavar="NAME",
            help="The dataset; for findings, transcripts and attempts, the run; for decisions, a run or none.",
        ),
    ] = None,
    file_format: Annotated[
        Literal["csv", "jsonl", "parquet"] | None,
        Option("--format", help="Default: what the ending of --output says, else csv."),
    ] = None,
    output: Annotated[Path | None, Option(metavar="FILE", help="Default: standard output.")] = None,
    workspace: WorkspaceOption = None,
) -> None:
    """Write cases, evidence, incidents, findings or decisions to a file.

    Times are in UTC. In CSV and Parquet, nested values are JSON text. In CSV, text that a spreadsheet would run as a
    formula gets a leading apostrophe.
    """
    from casebench.core.render.exports import open_export
    from casebench.core.support import formats
    from casebench.core.workflows.workspace import existing_store, refuse_database

    store = existing_store(workspace)
    table = open_export(store, kind, name)
    if output is not None:
        refuse_database(store, output)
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


def case_file_command(
    run: Annotated[str, Argument(metavar="RUN", help="The run whose finding to show.")],
    case_id: Annotated[str, Argument(metavar="CASE_ID", help="As `triage` and `export findings` print it.")],
    trial: Annotated[int, Option(metavar="N", help="Which trial's finding.")] = 1,
    output: Annotated[Path | None, Option(metavar="FILE", help="Default: standard output.")] = None,
    workspace: WorkspaceOption = None,
) -> None:
    """Write a case as one printable HTML file.

    It holds the chart, the finding, its checks and evidence, and every decision with its hash. It needs no network.
    """
    from casebench.core.render.case_file import case_file_html
    from casebench.core.review.dossier import open_dossier
    from casebench.core.support.atomic import write_whole
    from casebench.core.workflows.workspace import open_store, refuse_database

    store = open_store(workspace)
    document = case_file_html(store, open_dossier(store, run, case_id, trial))
    if output is not None:
        refuse_database(store, output)
        write_whole(output, lambda sink: sink.write(document.encode()))
        tell(f"Wrote the case file to {output}.")
    elif sys.stdout.isatty():
        raise InputError("A case file is HTML, for a browser. Give --output FILE.html.")
    else:
        sys.stdout.buffer.write(document.encode())
