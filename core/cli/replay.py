"""`replay`."""

from typing import Annotated

from typer import Argument, Exit

from casebench.core.cli.options import JsonOption, WorkspaceOption, open_workspace
from casebench.core.cli.terminal import progress_bars, said_as_json, say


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

    with progress_bars() as progress:
        replay = replay_run(open_workspace(workspace), run, progress)
    if not said_as_json(replay_report(replay), as_json):
        say(replay.answer, *replay.notes)
        for mismatch in replay.mismatches:
            trial = "" if mismatch.case_id == WHOLE_RUN else f", trial {mismatch.trial}"
            say(f"  {mismatch.case_id}{trial}: {mismatch.reason}")
    if replay.mismatches:
        raise Exit(1)
