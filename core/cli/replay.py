"""`replay`."""

import json
from typing import Annotated

import typer
from typer import Argument

from casebench.core.cli.options import JsonOption, WorkspaceOption
from casebench.core.cli.terminal import progress_bars, say


def replay_command(
    run: Annotated[str, Argument(metavar="RUN")],
    as_json: JsonOption = False,
    workspace: WorkspaceOption = None,
) -> None:
    """Reproduce a run from its transcripts, with no model.

    The recorded turns go through the real tools, checks and policy. Exits 1, naming each case, if a transcript, the
    evidence or a result was altered. Nothing is sent or stored.
    """
    from casebench.core.runs.replay import WHOLE_RUN, replay_report, replay_run
    from casebench.core.workflows.workspace import open_store

    with progress_bars() as progress:
        replay = replay_run(open_store(workspace), run, progress)
    if as_json:
        say(json.dumps(replay_report(replay)))
    else:
        for line in (replay.answer, *replay.notes):
            say(line)
        for mismatch in replay.mismatches:
            trial = "" if mismatch.case_id == WHOLE_RUN else f", trial {mismatch.trial}"
            say(f"  {mismatch.case_id}{trial}: {mismatch.reason}")
    if replay.mismatches:
        raise typer.Exit(1)
